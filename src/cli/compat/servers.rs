//! The four upstream servers: `opm serve`, `opm registry serve`, `registry-server` and
//! `configmap-server`.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{bail, ensure};
use clap::{Args, Parser};
use tracing::info;

use super::common::{StandaloneFlags, cluster_access, init_logging};
use super::termination::{self, DEFAULT_TERMINATION_LOG};
use crate::cli::output::{describe, summary};
use crate::cli::serve;
use crate::load::{self, Provenance, Request};
use crate::source::{SourceSpec, fetch};
use crate::store::{FORMAT, Snapshot, cache_file_name};

/// OLM connects to this port.
const DEFAULT_PORT: u16 = 50051;
/// `registry-server` exits with this code if its database is missing.
const MISSING_DATABASE: u8 = 2;

#[derive(Args)]
struct ServerFlags {
    /// The port to listen on
    #[arg(short, long, default_value_t = DEFAULT_PORT)]
    port: u16,
    /// The address to listen on [default: every interface]
    #[arg(long, value_name = "ADDR", value_parser = serve::host)]
    host: Option<IpAddr>,
    /// Write a fatal error here too
    #[arg(short, long, value_name = "FILE", default_value = DEFAULT_TERMINATION_LOG)]
    termination_log: PathBuf,
}

impl ServerFlags {
    fn options(&self, request: Request) -> serve::Options {
        let mut options = serve::Options::new(request, self.port);
        options.host = self.host;
        options
    }

    fn exit_code(&self, outcome: anyhow::Result<ExitCode>) -> ExitCode {
        termination::exit_code(outcome, &self.termination_log)
    }
}

/// Serve a file-based catalog
#[derive(Args)]
pub struct Serve {
    pub source: PathBuf,
    /// Keep the snapshot here. opm's own cache is left alone
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// Write the cache and exit
    #[arg(long)]
    cache_only: bool,
    /// Has no effect: a stale cache is rebuilt
    #[arg(long)]
    cache_enforce_integrity: bool,
    /// Has no effect
    #[arg(long = "pprof-addr", value_name = "ADDR")]
    _pprof_addr: Option<String>,
    /// Has no effect
    #[arg(long = "pprof-capture-profiles")]
    _pprof_capture_profiles: bool,
    #[command(flatten)]
    server: ServerFlags,
}

impl Serve {
    pub fn run(&self, remote: fetch::Options) -> ExitCode {
        self.server.exit_code(self.serve(remote))
    }

    fn serve(&self, remote: fetch::Options) -> anyhow::Result<ExitCode> {
        ensure!(
            self.cache_dir.is_some() || !self.cache_enforce_integrity,
            "--cache-enforce-integrity needs --cache-dir"
        );
        let source = SourceSpec::parse(&self.source)?;
        let mut request = Request {
            remote,
            ..Request::new(vec![source])
        };
        request.remote.cache_dir.clone_from(&self.cache_dir);
        if self.cache_only {
            let catalog = load::open(&request, self.cache_dir.as_deref())?;
            // A snapshot that is itself the source needs no cache.
            if let Some(folder) = &self.cache_dir
                && catalog.provenance != Provenance::Given
            {
                check_cached(&catalog.snapshot, folder)?;
            }
            info!("loaded {}", summary(&catalog.snapshot));
            return Ok(ExitCode::SUCCESS);
        }
        serve::run(self.server.options(request))
    }
}

/// Fails unless the folder's cache holds this catalog. A load only warns if it cannot write there.
fn check_cached(snapshot: &Snapshot, folder: &Path) -> anyhow::Result<()> {
    let is_cached = Snapshot::open(&folder.join(cache_file_name(FORMAT))).is_ok_and(|cached| {
        cached.digest == snapshot.digest && cached.built_by == snapshot.built_by
    });
    ensure!(
        is_cached,
        "cannot write the cache in {}; give --cache-dir a writable folder that has room",
        folder.display()
    );
    Ok(())
}

#[derive(Args)]
struct DatabaseFlags {
    /// A legacy index.db, or a snapshot from `initializer`. It is never changed
    #[arg(short, long, value_name = "FILE", default_value = "bundles.db")]
    database: PathBuf,
    /// Has no effect: every schema version is read as it is
    #[arg(long = "skip-migrate")]
    _skip_migrate: bool,
    #[command(flatten)]
    server: ServerFlags,
}

impl DatabaseFlags {
    fn check_exists(&self) -> anyhow::Result<()> {
        ensure!(
            self.database.is_file(),
            "there is no file {}; name the database with --database",
            self.database.display()
        );
        Ok(())
    }

    fn run(&self, stop_after: Option<Duration>) -> ExitCode {
        self.server.exit_code(self.serve(stop_after))
    }

    fn serve(&self, stop_after: Option<Duration>) -> anyhow::Result<ExitCode> {
        self.check_exists()?;
        let source = SourceSpec::Path(self.database.clone());
        let mut options = self.server.options(Request::new(vec![source]));
        options.stop_after = stop_after;
        serve::run(options)
    }
}

/// Serve a catalog database
#[derive(Args)]
pub struct RegistryServe {
    #[command(flatten)]
    flags: DatabaseFlags,
    /// Stop after this many seconds
    #[arg(long, value_name = "SECONDS", default_value = "infinite", value_parser = parse_timeout)]
    timeout_seconds: Timeout,
}

/// This holds `None` for `infinite`. Clap would take a bare `Option` for an optional flag.
#[derive(Clone)]
struct Timeout(Option<Duration>);

fn parse_timeout(text: &str) -> anyhow::Result<Timeout> {
    if text == "infinite" {
        return Ok(Timeout(None));
    }
    let Ok(seconds) = text.parse::<u16>() else {
        bail!("it must be 0 to 65535, or `infinite`");
    };
    Ok(Timeout(Some(Duration::from_secs(seconds.into()))))
}

impl RegistryServe {
    pub fn run(&self) -> ExitCode {
        self.flags.run(self.timeout_seconds.0)
    }
}

/// Serve a catalog database. This is opshelf, under the name of the program that it replaces
#[derive(Parser)]
#[command(name = "registry-server")]
pub struct RegistryServer {
    #[command(flatten)]
    flags: DatabaseFlags,
    #[command(flatten)]
    common: StandaloneFlags,
}

impl RegistryServer {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        init_logging(self.common.debug);
        if let Err(error) = self.flags.check_exists() {
            termination::report(&describe(&error), &self.flags.server.termination_log);
            return Ok(ExitCode::from(MISSING_DATABASE));
        }
        Ok(self.flags.run(None))
    }
}

/// Serve the catalog in a ConfigMap. This is opshelf, under the name of the program that it
/// replaces
#[derive(Parser)]
#[command(name = "configmap-server")]
pub struct ConfigMapServer {
    /// The ConfigMap
    #[arg(
        short = 'c',
        long = "configMapName",
        default_value = "",
        hide_default_value = true
    )]
    name: String,
    /// Its namespace
    #[arg(
        short = 'n',
        long = "configMapNamespace",
        default_value = "",
        hide_default_value = true
    )]
    namespace: String,
    /// The cluster [default: the pod's own, whatever KUBECONFIG says]
    #[arg(short, long, value_name = "FILE")]
    kubeconfig: Option<String>,
    /// Has no effect
    #[arg(short = 'd', long = "database", value_name = "FILE")]
    _database: Option<String>,
    /// Leave out the packages that have errors
    #[arg(long)]
    permissive: bool,
    #[command(flatten)]
    server: ServerFlags,
    #[command(flatten)]
    common: StandaloneFlags,
}

impl ConfigMapServer {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        init_logging(self.common.debug);
        Ok(self.server.exit_code(self.serve()))
    }

    fn serve(&self) -> anyhow::Result<ExitCode> {
        ensure!(
            !self.name.is_empty() && !self.namespace.is_empty(),
            "name the ConfigMap with -c, and its namespace with -n"
        );
        let source = SourceSpec::config_map(&self.namespace, &self.name)?;
        let mut request = Request::new(vec![source]);
        request.permissive = self.permissive;
        request.remote.cluster = cluster_access(self.kubeconfig.as_deref());
        serve::run(self.server.options(request))
    }
}

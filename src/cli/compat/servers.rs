//! The four upstream servers.

use std::net::IpAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use clap::{Args, Parser};
use tracing::info;

use super::termination::{TERMINATION_LOG, fatal};
use super::{Lone, init_logging};
use crate::cli::{serve, summary};
use crate::load::{self, Request};
use crate::source::remote::cluster::Access;
use crate::source::{SourceSpec, fetch};

#[derive(Args)]
struct Listening {
    /// The port to listen on
    #[arg(short, long, default_value_t = 50051)]
    port: u16,
    /// The address to listen on [default: every interface]
    #[arg(long, value_name = "ADDR", value_parser = serve::host)]
    host: Option<IpAddr>,
    /// Write a fatal error here too
    #[arg(short, long, value_name = "FILE", default_value = TERMINATION_LOG)]
    termination_log: PathBuf,
}

impl Listening {
    fn options(&self, request: Request) -> serve::Options {
        let mut options = serve::Options::new(request, self.port);
        options.host = self.host;
        options
    }

    fn exit(&self, outcome: anyhow::Result<ExitCode>) -> ExitCode {
        outcome.unwrap_or_else(|error| fatal(&error, &self.termination_log))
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
    listening: Listening,
}

impl Serve {
    pub fn run(&self, remote: fetch::Options) -> ExitCode {
        self.listening.exit(self.serve(remote))
    }

    fn serve(&self, remote: fetch::Options) -> anyhow::Result<ExitCode> {
        ensure!(
            self.cache_dir.is_some() || !self.cache_enforce_integrity,
            "--cache-enforce-integrity needs --cache-dir"
        );
        let request = Request {
            remote,
            ..Request::new(vec![SourceSpec::parse(&self.source)?])
        };
        if self.cache_only {
            info!(
                "loaded {}",
                summary(&load::open(&request, self.cache_dir.as_deref())?)
            );
            return Ok(ExitCode::SUCCESS);
        }
        let mut options = self.listening.options(request);
        options.follow.cache_dir.clone_from(&self.cache_dir);
        serve::run(options)
    }
}

#[derive(Args)]
struct Database {
    /// A legacy index.db, or a snapshot from `initializer`. It is never changed
    #[arg(short, long, value_name = "FILE", default_value = "bundles.db")]
    database: PathBuf,
    /// Has no effect: every schema version is read as it is
    #[arg(long = "skip-migrate")]
    _skip_migrate: bool,
    #[command(flatten)]
    listening: Listening,
}

impl Database {
    fn missing(&self) -> Option<anyhow::Error> {
        let path = self.database.display();
        (!self.database.is_file())
            .then(|| anyhow!("there is no file {path}; name the database with --database"))
    }

    fn serve(&self, stop_after: Option<Duration>) -> ExitCode {
        let mut options = self
            .listening
            .options(Request::new(vec![SourceSpec::Path(self.database.clone())]));
        options.stop_after = stop_after;
        self.listening
            .exit(self.missing().map_or_else(|| serve::run(options), Err))
    }
}

/// Serve a catalog database
#[derive(Args)]
pub struct RegistryServe {
    #[command(flatten)]
    database: Database,
    /// Stop after this many seconds
    #[arg(long, value_name = "SECONDS", default_value = "infinite", value_parser = timeout)]
    timeout_seconds: Timeout,
}

#[derive(Clone)]
struct Timeout(Option<Duration>);

fn timeout(text: &str) -> Result<Timeout, &'static str> {
    match (text, text.parse::<u16>()) {
        ("infinite", _) => Ok(Timeout(None)),
        (_, Ok(seconds)) => Ok(Timeout(Some(Duration::from_secs(seconds.into())))),
        _ => Err("it must be 0 to 65535, or `infinite`"),
    }
}

impl RegistryServe {
    pub fn run(&self) -> ExitCode {
        self.database.serve(self.timeout_seconds.0)
    }
}

/// Serve a catalog database. This is opshelf, under the name of the program that it replaces
#[derive(Parser)]
#[command(name = "registry-server")]
pub struct RegistryServer {
    #[command(flatten)]
    database: Database,
    #[command(flatten)]
    lone: Lone,
}

impl RegistryServer {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        init_logging(self.lone.debug);
        if let Some(error) = self.database.missing() {
            fatal(&error, &self.database.listening.termination_log);
            return Ok(ExitCode::from(2));
        }
        Ok(self.database.serve(None))
    }
}

/// Serve the catalog in a ConfigMap. This is opshelf, under the name of the program that it replaces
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
    listening: Listening,
    #[command(flatten)]
    lone: Lone,
}

impl ConfigMapServer {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        init_logging(self.lone.debug);
        Ok(self.listening.exit(self.serve()))
    }

    fn serve(&self) -> anyhow::Result<ExitCode> {
        ensure!(
            !self.name.is_empty() && !self.namespace.is_empty(),
            "name the ConfigMap with -c, and its namespace with -n"
        );
        let mut request = Request {
            permissive: self.permissive,
            ..Request::new(vec![SourceSpec::config_map(&self.namespace, &self.name)?])
        };
        request.remote.cluster = cluster(self.kubeconfig.clone());
        serve::run(self.listening.options(request))
    }
}

pub fn cluster(kubeconfig: Option<String>) -> Access {
    kubeconfig
        .filter(|path| !path.is_empty())
        .map_or(Access::ServiceAccount, |path| {
            Access::Kubeconfig(path.into())
        })
}

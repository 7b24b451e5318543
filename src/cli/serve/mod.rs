//! `opshelf serve` and its flags.

mod catalogs;
mod options;
mod run;

use std::net::{AddrParseError, IpAddr, Ipv4Addr};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Args;

use self::catalogs::CatalogFlags;
pub use self::options::Options;
use self::options::{DEFAULT_CATALOG_NAME, DEFAULT_DRAIN_TIMEOUT, HttpAddress};
pub use self::run::run;
use super::sources::{SOURCE_HELP, SourceFlags};
use crate::load::follow::{Schedule, Settings};
use crate::model::names::is_dns_subdomain;
use crate::server::TlsFiles;

const SECONDS_IN_A_YEAR: u64 = 365 * 24 * 3600;

/// Serve a catalog to OLM over gRPC, and reload it when it changes
#[derive(Args)]
pub struct Serve {
    #[arg(
        value_name = "SOURCE",
        help = SOURCE_HELP,
        required_unless_present_any = ["named", "list_file"],
        conflicts_with_all = ["named", "list_file", "ports"]
    )]
    sources: Vec<PathBuf>,
    /// The port to listen on; 0 picks a free one
    #[arg(short, long, default_value_t = 50051)]
    port: u16,
    /// The address to listen on [default: every interface, IPv4 and IPv6]
    #[arg(long, value_name = "ADDR", value_parser = host)]
    host: Option<IpAddr>,
    /// Also serve metrics, probes, the HTTP APIs and the web page on [HOST]:PORT; the default host
    /// is that of --host
    #[arg(long, value_name = "ADDR", value_parser = parse_http_address)]
    http: Option<HttpAddress>,
    /// The NAME in /catalogs/NAME/api/v1
    #[arg(
        long,
        value_name = "NAME",
        default_value = DEFAULT_CATALOG_NAME,
        value_parser = parse_catalog_name,
        conflicts_with_all = ["named", "list_file"]
    )]
    catalog_name: String,
    /// Reload only on SIGHUP
    #[arg(long)]
    no_watch: bool,
    /// Seconds between checks for changes [default: 2 for files, which are also watched; 30 for
    /// other sources, and for every source with --catalog or --catalogs]
    #[arg(long, value_name = "SECONDS", value_parser = parse_interval, conflicts_with = "no_watch")]
    poll: Option<Duration>,
    /// Seconds to let in-flight calls finish after SIGTERM [default: 0.6]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    drain: Option<Duration>,
    /// Serve TLS on both ports, with this PEM certificate chain. OLM v0 cannot connect over TLS
    #[arg(long, value_name = "FILE", requires = "tls_key", help_heading = "TLS")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM key
    #[arg(long, value_name = "FILE", requires = "tls_cert", help_heading = "TLS")]
    tls_key: Option<PathBuf>,
    /// Require a client certificate signed by a CA in this PEM file
    #[arg(long, value_name = "FILE", requires = "tls_cert", help_heading = "TLS")]
    tls_client_ca: Option<PathBuf>,
    #[command(flatten)]
    catalogs: CatalogFlags,
    #[command(flatten)]
    source_flags: SourceFlags,
}

impl Serve {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let list = self.catalogs.to_list()?;
        run(Options {
            tls: self.tls_files(),
            follow: Settings {
                request: self.source_flags.to_request(&self.sources)?,
                schedule: self.schedule(list.is_some()),
            },
            list,
            host: self.host,
            port: self.port,
            stop_after: None,
            http: self.http,
            catalog_name: self.catalog_name,
            drain_timeout: self.drain.unwrap_or(DEFAULT_DRAIN_TIMEOUT),
        })
    }

    fn schedule(&self, has_many_catalogs: bool) -> Schedule {
        let intervals = match self.poll {
            Some(interval) => Schedule::every(interval),
            None if has_many_catalogs => Schedule::for_many_catalogs(),
            None => Schedule::default(),
        };
        Schedule {
            watch: !self.no_watch,
            ..intervals
        }
    }

    fn tls_files(&self) -> Option<TlsFiles> {
        Some(TlsFiles {
            certificate: self.tls_cert.clone()?,
            key: self.tls_key.clone()?,
            client_ca: self.tls_client_ca.clone(),
        })
    }
}

/// Parses the value of `--host`: an IP address, with or without brackets, or `localhost`.
pub fn host(text: &str) -> Result<IpAddr, AddrParseError> {
    if text == "localhost" {
        return Ok(Ipv4Addr::LOCALHOST.into());
    }
    text.trim_matches(['[', ']']).parse()
}

fn parse_http_address(text: &str) -> anyhow::Result<HttpAddress> {
    let (host_text, port) = text.rsplit_once(':').unwrap_or(("", text));
    let port = port
        .parse()
        .ok()
        .context("expected a port at the end, as in :8080 or 127.0.0.1:8080")?;
    let host = match host_text {
        "" => None,
        _ => Some(host(host_text)?),
    };
    Ok(HttpAddress { host, port })
}

fn parse_catalog_name(text: &str) -> anyhow::Result<String> {
    ensure!(
        is_dns_subdomain(text),
        "use lower-case letters, digits, `-` and `.`"
    );
    Ok(text.to_owned())
}

fn parse_seconds(text: &str) -> anyhow::Result<Duration> {
    let duration = Duration::try_from_secs_f64(text.parse()?)?;
    ensure!(
        duration.as_secs() <= SECONDS_IN_A_YEAR,
        "that is over a year"
    );
    Ok(duration)
}

fn parse_interval(text: &str) -> anyhow::Result<Duration> {
    let interval = parse_seconds(text)?;
    ensure!(
        !interval.is_zero(),
        "it must be above 0; --no-watch turns polling off"
    );
    Ok(interval)
}

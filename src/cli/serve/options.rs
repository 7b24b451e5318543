//! How to serve. `opshelf serve` and the upstream servers' command lines all come down to this.

use std::net::IpAddr;
use std::time::Duration;

use crate::load::Request;
use crate::load::follow::many::CatalogList;
use crate::load::follow::{Schedule, Settings};
use crate::server::TlsFiles;

/// OLM gives a catalog pod one second to stop.
pub(super) const DEFAULT_DRAIN_TIMEOUT: Duration = Duration::from_millis(600);
pub(super) const DEFAULT_CATALOG_NAME: &str = "default";

#[derive(Clone, Copy)]
pub(super) struct HttpAddress {
    /// If this is `None`, the host is that of the gRPC port.
    pub host: Option<IpAddr>,
    pub port: u16,
}

/// Says how to serve, whichever command line asked for it.
pub struct Options {
    pub follow: Settings,
    /// If there is a list, its catalogs are served, and the request has no sources of its own.
    pub(super) list: Option<CatalogList>,
    /// If this is `None`, the server listens on every interface.
    pub host: Option<IpAddr>,
    pub port: u16,
    /// The server stops this long after the port opens.
    pub stop_after: Option<Duration>,
    pub(super) http: Option<HttpAddress>,
    pub(super) catalog_name: String,
    pub(super) tls: Option<TlsFiles>,
    pub(super) drain_timeout: Duration,
}

impl Options {
    /// Serves gRPC on this port, with the defaults for everything else.
    pub fn new(request: Request, port: u16) -> Self {
        Self {
            follow: Settings {
                request,
                schedule: Schedule::default(),
            },
            list: None,
            host: None,
            port,
            stop_after: None,
            http: None,
            catalog_name: DEFAULT_CATALOG_NAME.to_owned(),
            tls: None,
            drain_timeout: DEFAULT_DRAIN_TIMEOUT,
        }
    }
}

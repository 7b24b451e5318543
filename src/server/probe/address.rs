//! The address of the server to probe.

use std::fmt;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use tokio::net::TcpStream;

#[derive(Clone, Debug)]
pub struct Address {
    /// Without a host, the server is on this machine.
    pub host: Option<String>,
    pub port: u16,
}

impl Address {
    pub(super) async fn connect(&self) -> io::Result<TcpStream> {
        if let Some(host) = &self.host {
            return TcpStream::connect((host.as_str(), self.port)).await;
        }
        // An image built on `scratch` may have no name for its own machine, so none is looked up.
        let loopback = [
            SocketAddr::from((Ipv6Addr::LOCALHOST, self.port)),
            SocketAddr::from((Ipv4Addr::LOCALHOST, self.port)),
        ];
        TcpStream::connect(loopback.as_slice()).await
    }

    pub(super) fn host_name(&self) -> &str {
        self.host.as_deref().unwrap_or("localhost")
    }
}

/// An address is written as the authority of a URL.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = self.host_name();
        let is_ipv6 = host.contains(':');
        if is_ipv6 {
            write!(f, "[{host}]:{}", self.port)
        } else {
            write!(f, "{host}:{}", self.port)
        }
    }
}

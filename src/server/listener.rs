//! A listening socket, and the loop that accepts from it. It stays open through every reload.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use socket2::{Domain, Socket, Type};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::sleep;
use tracing::warn;

use super::budget::{Client, Ledger, Protocol};
use super::throttle::LogThrottle;
use crate::store::lacks_descriptors;

const BACKLOG: i32 = 1024;
/// The kernel queues no more than about this much for a client that is not ready for it. By default
/// it takes megabytes, which count towards the pod's memory and hide a slow reader's progress.
#[cfg(target_os = "linux")]
const MAX_UNSENT_BYTES: u32 = 128 << 10;
/// A failed `accept` is tried again after this long, unless a connection could be shed for it.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(50);

/// Opens a listening socket. With no host, it listens on every interface: IPv4 and IPv6, or IPv4
/// alone where the kernel has no IPv6.
pub fn bind(host: Option<IpAddr>, port: u16) -> io::Result<TcpListener> {
    if let Some(host) = host {
        return bind_to(SocketAddr::new(host, port));
    }
    match bind_to((Ipv6Addr::UNSPECIFIED, port).into()) {
        Err(error) if error.kind() != io::ErrorKind::AddrInUse => {
            bind_to((Ipv4Addr::UNSPECIFIED, port).into())
        }
        result => result,
    }
}

fn bind_to(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    socket.set_reuse_address(true)?;
    // Accepted sockets inherit the options from here on.
    #[cfg(target_os = "linux")]
    // Some sandboxes lack this option, and the server works without it.
    let _ = socket.set_tcp_notsent_lowat(MAX_UNSENT_BYTES);
    socket.set_tcp_nodelay(true)?;
    socket.set_keepalive(true)?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    TcpListener::from_std(socket.into())
}

/// The limit on the connections of one protocol, which all its listeners share.
#[derive(Clone)]
pub struct ConnectionLimit {
    protocol: Protocol,
    permits: Arc<Semaphore>,
}

impl ConnectionLimit {
    pub fn new(protocol: Protocol) -> Self {
        let permits = Arc::new(Semaphore::new(protocol.max_connections()));
        Self { protocol, permits }
    }
}

/// Serves each connection in a task of its own, and never returns. A new connection is never
/// refused, since it may be a probe: at a limit, an older one is shed.
pub async fn accept<F: Future<Output = ()> + Send + 'static>(
    listener: TcpListener,
    limit: ConnectionLimit,
    ledger: Arc<Ledger>,
    serve: impl Fn(TcpStream, Client) -> F,
) {
    let ConnectionLimit { protocol, permits } = limit;
    let max_connections = protocol.max_connections();
    let at_limit = format!("the limit of {max_connections} connections is reached");
    let log = LogThrottle::default();
    loop {
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(error) => {
                if log.is_due() {
                    warn!("cannot accept connections: {error}");
                }
                recover(&error, &ledger).await;
                continue;
            }
        };
        if permits.available_permits() == 0 {
            ledger
                .shed_for_new_connection(Some(protocol), &at_limit)
                .await;
        }
        let permit = Arc::clone(&permits).acquire_owned().await;
        let connection = serve(stream, Client::new(&ledger, protocol));
        tokio::spawn(async move {
            connection.await;
            drop(permit);
        });
    }
}

/// Waits until a failed `accept` is worth trying again, and frees a descriptor if it lacked one.
async fn recover(error: &io::Error, ledger: &Ledger) {
    let reason = "there are too many open files";
    let has_freed_one =
        lacks_descriptors(error) && ledger.shed_for_new_connection(None, reason).await;
    if !has_freed_one {
        sleep(ACCEPT_RETRY_DELAY).await;
    }
}

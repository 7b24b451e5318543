//! A listening socket, and the loop that accepts from it. It stays open through every reload.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use socket2::{Domain, Socket, Type};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tracing::warn;

const BACKLOG: i32 = 1024;
/// A failed `accept` most likely means that descriptors have run out, which time will cure.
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
    // Accepted sockets inherit these two.
    socket.set_tcp_nodelay(true)?;
    socket.set_keepalive(true)?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    TcpListener::from_std(socket.into())
}

/// Serves each connection in a task of its own, and never returns. A connection past the limit is
/// closed at once.
pub async fn accept<F: Future<Output = ()> + Send + 'static>(
    listener: TcpListener,
    max_connections: usize,
    serve: impl Fn(TcpStream) -> F,
) {
    let permits = Arc::new(Semaphore::new(max_connections));
    // Of a run of failures only the first is logged.
    let mut is_failing = false;
    loop {
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(error) => {
                if !is_failing {
                    warn!("cannot accept connections: {error}");
                }
                is_failing = true;
                tokio::time::sleep(ACCEPT_RETRY_DELAY).await;
                continue;
            }
        };
        let Ok(permit) = Arc::clone(&permits).try_acquire_owned() else {
            if !is_failing {
                warn!("refusing connections: the limit of {max_connections} is reached");
            }
            is_failing = true;
            continue;
        };
        is_failing = false;
        let connection = serve(stream);
        tokio::spawn(async move {
            connection.await;
            drop(permit);
        });
    }
}

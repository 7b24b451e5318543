//! A listening socket, and the loop that accepts from it. It stays open through every reload.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use socket2::{Domain, Socket, Type};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tracing::warn;

/// With no host, listens on every interface: IPv4 and IPv6, or IPv4 alone where the kernel has no IPv6.
pub fn bind(host: Option<IpAddr>, port: u16) -> io::Result<TcpListener> {
    match host {
        Some(host) => bind_to(SocketAddr::new(host, port)),
        None => bind_to((Ipv6Addr::UNSPECIFIED, port).into()).or_else(|error| match error.kind() {
            io::ErrorKind::AddrInUse => Err(error),
            _ => bind_to((Ipv4Addr::UNSPECIFIED, port).into()),
        }),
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
    socket.listen(1024)?;
    TcpListener::from_std(socket.into())
}

/// Never returns. A connection past the limit is closed at once.
pub async fn accept<F: Future<Output = ()> + Send + 'static>(
    listener: TcpListener,
    limit: usize,
    serve: impl Fn(TcpStream) -> F,
) {
    let seats = Arc::new(Semaphore::new(limit));
    let mut has_complained = false;
    loop {
        let complaint = match (
            listener.accept().await,
            Arc::clone(&seats).try_acquire_owned(),
        ) {
            (Ok((stream, _)), Ok(seat)) => {
                let connection = serve(stream);
                tokio::spawn(async move {
                    connection.await;
                    drop(seat);
                });
                has_complained = false;
                continue;
            }
            (Ok(_), Err(_)) => format!("refusing connections: the limit of {limit} is reached"),
            (Err(error), _) => {
                // Most likely out of descriptors, which closing connections will cure.
                tokio::time::sleep(Duration::from_millis(50)).await;
                format!("cannot accept connections: {error}")
            }
        };
        if !std::mem::replace(&mut has_complained, true) {
            warn!("{complaint}");
        }
    }
}

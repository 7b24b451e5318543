//! What gRPC and HTTP connections have in common: the handshake, and the graceful shutdown.

use std::io;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::watch;
use tokio::time::timeout;
use tracing::debug;

use super::budget::{Ledger, MeteredSocket};
use super::tls::Tls;

/// A client has this long for the TLS handshake and HTTP/2 preface, or an HTTP/1 request's head.
pub const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// A connection may go on for this long once it is told to shut down, and may hold an old snapshot
/// meanwhile. OLM's longest deadline is as long.
pub const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(300);

/// Tells whether the server has been asked to stop.
#[derive(Clone)]
pub struct StopSignal(watch::Receiver<bool>);

impl StopSignal {
    pub fn new(is_stopping: watch::Receiver<bool>) -> Self {
        Self(is_stopping)
    }

    pub fn is_stopping(&self) -> bool {
        *self.0.borrow()
    }

    /// Resolves once the server is stopping.
    pub async fn wait(&mut self) {
        let _ = self.0.wait_for(|&is_stopping| is_stopping).await;
    }
}

/// Holds what a connection needs from its server. A stopping server waits until each of these is
/// dropped, so a connection keeps its own to the end.
#[derive(Clone)]
pub struct ConnectionContext {
    pub tls: Option<Arc<Tls>>,
    pub ledger: Arc<Ledger>,
    pub stop: StopSignal,
    pub _open: watch::Receiver<()>,
}

impl ConnectionContext {
    /// Does the TLS handshake, offering this ALPN protocol, if the server speaks TLS.
    pub async fn secure(
        &self,
        stream: MeteredSocket,
        protocol: &[u8],
    ) -> io::Result<Box<dyn Transport>> {
        match &self.tls {
            Some(tls) => Ok(Box::new(tls.acceptor(protocol).accept(stream).await?)),
            None => Ok(Box::new(stream)),
        }
    }
}

/// A transport is a TCP stream, with or without TLS.
pub trait Transport: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Transport for T {}

/// Runs a handshake, and returns `None` if it fails or takes longer than [`HANDSHAKE_TIMEOUT`].
pub async fn try_handshake<T>(handshake: impl Future<Output = io::Result<T>>) -> Option<T> {
    let error = match timeout(HANDSHAKE_TIMEOUT, handshake).await {
        Ok(Ok(stream)) => return Some(stream),
        Ok(Err(error)) => error,
        Err(elapsed) => elapsed.into(),
    };
    debug!("a connection failed before its first request: {error}");
    None
}

/// Drives a connection to its end, and tells whether it ended in good order.
///
/// When `shutdown_signal` resolves, `graceful_shutdown` is called: the requests in flight finish,
/// and no new ones start.
pub async fn drive<C: Future<Output = hyper::Result<()>>>(
    connection: C,
    shutdown_signal: impl Future<Output = ()>,
    graceful_shutdown: fn(Pin<&mut C>),
) -> bool {
    let mut connection = pin!(connection);
    let result = tokio::select! {
        result = connection.as_mut() => result,
        () = shutdown_signal => {
            graceful_shutdown(connection.as_mut());
            match timeout(SHUTDOWN_TIMEOUT, connection).await {
                Ok(result) => result,
                Err(_elapsed) => return false,
            }
        }
    };
    if let Err(error) = &result {
        debug!("a connection ended badly: {error}");
    }
    result.is_ok()
}

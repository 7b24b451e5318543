//! The life of one connection. tonic's own server cannot send GOAWAY and keep listening.

use std::convert::Infallible;
use std::io;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::server::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tracing::debug;

use super::Tls;
use super::gathering::Gathering;

pub const GRPC_CONNECTIONS: usize = 1024;
pub const HTTP_CONNECTIONS: usize = 256;
/// OLM's package server makes one call for each package, all at once. Clients queue what is over.
const STREAMS_PER_CONNECTION: u32 = 1024;
/// What a stalled response may hold in the connection's buffers.
const SEND_BUFFER: usize = 32 << 10;
/// Also bounds the head of an HTTP/1 request.
const HTTP_BUFFER: usize = 64 << 10;
/// For the TLS handshake, the HTTP/2 preface and an HTTP/1 request's head.
const GREETING: Duration = Duration::from_secs(10);
/// How long a connection may go on after GOAWAY, holding an old snapshot. OLM's longest deadline is as long.
const LINGER: Duration = Duration::from_secs(300);
/// A silent client is pinged after this long, and dropped if it stays silent as long again.
const SILENCE: Duration = Duration::from_secs(120);

/// What a connection serves.
pub trait Service:
    tower::Service<
        http::Request<Incoming>,
        Response = http::Response<tonic::body::Body>,
        Error = Infallible,
        Future: Send,
    > + Clone
    + Send
    + 'static
{
}

impl<S> Service for S where
    S: tower::Service<
            http::Request<Incoming>,
            Response = http::Response<tonic::body::Body>,
            Error = Infallible,
            Future: Send,
        > + Clone
        + Send
        + 'static
{
}

pub struct Signals {
    pub is_stopping: watch::Receiver<bool>,
    /// Changes when clients should connect anew.
    pub renewals: watch::Receiver<()>,
}

impl Signals {
    /// For a new connection, to which earlier renewals mean nothing.
    pub fn fresh(&self) -> Self {
        let mut renewals = self.renewals.clone();
        renewals.mark_unchanged();
        Self {
            is_stopping: self.is_stopping.clone(),
            renewals,
        }
    }
}

pub async fn grpc(
    stream: TcpStream,
    tls: Option<Arc<Tls>>,
    service: impl Service,
    mut signals: Signals,
) {
    let greeting = async {
        // hyper would wait for the preface for ever.
        let (mut reader, writer) = tokio::io::split(secure(stream, tls, b"h2").await?);
        let mut preface = [0; 24];
        reader.read_exact(&mut preface).await?;
        Ok(tokio::io::join(
            io::Cursor::new(preface).chain(reader),
            Gathering::new(writer),
        ))
    };
    let Some(mut stream) = greet(greeting).await else {
        return;
    };
    let connection = http2::Builder::new(TokioExecutor::new())
        .timer(TokioTimer::new())
        .auto_date_header(false)
        .keep_alive_interval(SILENCE)
        .keep_alive_timeout(SILENCE)
        .max_concurrent_streams(STREAMS_PER_CONNECTION)
        // The package server may cancel its whole burst at once.
        .max_pending_accept_reset_streams(STREAMS_PER_CONNECTION as usize)
        .max_send_buf_size(SEND_BUFFER)
        .serve_connection(TokioIo::new(&mut stream), TowerToHyperService::new(service));
    let until = async {
        tokio::select! {
            _ = signals.is_stopping.wait_for(|&is_stopping| is_stopping) => {}
            _ = signals.renewals.changed() => {}
        }
    };
    if run(connection, until, http2::Connection::graceful_shutdown).await {
        // The end of a reply may still be on its way. If the socket were closed now, the client's next window
        // update would be answered with a TCP reset, which destroys that. So the client closes first.
        let _ = timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
    }
}

pub async fn http(
    stream: TcpStream,
    tls: Option<Arc<Tls>>,
    router: axum::Router,
    mut signals: Signals,
) {
    let Some(stream) = greet(secure(stream, tls, b"http/1.1")).await else {
        return;
    };
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(GREETING)
        .max_buf_size(HTTP_BUFFER)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router));
    let until = async {
        tokio::select! {
            _ = signals.is_stopping.wait_for(|&is_stopping| is_stopping) => {}
            () = sleep(LINGER) => {}
        }
    };
    run(connection, until, http1::Connection::graceful_shutdown).await;
    // The server waits for the last of these to be dropped.
    drop(signals);
}

/// Drives a connection. When `until` resolves, it winds down: calls in flight finish, and no new ones start.
/// Gives whether it ended in good order.
async fn run<C: Future<Output = hyper::Result<()>>>(
    connection: C,
    until: impl Future<Output = ()>,
    wind_down: fn(Pin<&mut C>),
) -> bool {
    let mut connection = pin!(connection);
    let outcome = tokio::select! {
        outcome = connection.as_mut() => outcome,
        () = until => {
            wind_down(connection.as_mut());
            let Ok(outcome) = timeout(LINGER, connection).await else { return false };
            outcome
        }
    };
    outcome
        .inspect_err(|error| debug!("a connection ended badly: {error}"))
        .is_ok()
}

trait Transport: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Transport for T {}

async fn secure(
    stream: TcpStream,
    tls: Option<Arc<Tls>>,
    protocol: &[u8],
) -> io::Result<Box<dyn Transport>> {
    Ok(match tls {
        Some(tls) => Box::new(tls.acceptor(protocol).accept(stream).await?),
        None => Box::new(stream),
    })
}

async fn greet<T>(greeting: impl Future<Output = io::Result<T>>) -> Option<T> {
    let outcome = timeout(GREETING, greeting)
        .await
        .unwrap_or_else(|elapsed| Err(elapsed.into()));
    outcome
        .inspect_err(|error| debug!("a connection failed before its first request: {error}"))
        .ok()
}

//! Serves one gRPC connection. tonic's own server is not used, because it cannot send GOAWAY and
//! keep listening.

use std::io;
use std::time::Duration;

use hyper::server::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncReadExt;
use tokio::time::timeout;

use super::clients::GoawaySignal;
use super::coalescing::CoalescingWriter;
use super::service::GrpcService;
use crate::server::budget::{MAX_BUFFERED_INPUT_BYTES, MeteredSocket};
use crate::server::connection::{
    ConnectionContext, SHUTDOWN_TIMEOUT, Transport, drive, try_handshake,
};

/// OLM's package server makes one call for each package, all at once. Clients queue what is over.
const MAX_STREAMS: u32 = 1024;
/// A stalled response may hold this much in the connection's buffers.
const MAX_SEND_BUFFER_BYTES: usize = 32 << 10;
/// A silent client is pinged after this long, and dropped if it stays silent as long again.
const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(120);
/// Every HTTP/2 client begins with the same greeting, of this length.
const PREFACE_BYTES: usize = 24;

pub async fn serve(
    stream: MeteredSocket,
    service: impl GrpcService,
    mut goaway: GoawaySignal,
    mut context: ConnectionContext,
) {
    let Some(mut stream) = try_handshake(handshake(stream, &context)).await else {
        return;
    };
    let connection = http2::Builder::new(TokioExecutor::new())
        .timer(TokioTimer::new())
        .auto_date_header(false)
        .keep_alive_interval(KEEP_ALIVE_INTERVAL)
        .keep_alive_timeout(KEEP_ALIVE_INTERVAL)
        // h2 also scales its limit on short frames by this. With less, it would end the connection
        // of a client whose whole burst of calls has to wait.
        .initial_connection_window_size(MAX_BUFFERED_INPUT_BYTES as u32)
        .max_concurrent_streams(MAX_STREAMS)
        // The package server may cancel its whole burst at once.
        .max_pending_accept_reset_streams(MAX_STREAMS as usize)
        .max_send_buf_size(MAX_SEND_BUFFER_BYTES)
        .serve_connection(TokioIo::new(&mut stream), TowerToHyperService::new(service));
    let shutdown = async {
        tokio::select! {
            () = context.stop.wait() => {}
            () = goaway.wait() => {}
        }
    };
    let has_ended_well = drive(connection, shutdown, http2::Connection::graceful_shutdown).await;
    if has_ended_well {
        // The end of a reply may still be on its way. If the socket were closed now, the client's
        // next window update would be answered with a TCP reset, which destroys that. So the client
        // closes first.
        let mut sink = tokio::io::sink();
        let _ = timeout(SHUTDOWN_TIMEOUT, tokio::io::copy(&mut stream, &mut sink)).await;
    }
}

/// Waits for the client's preface, since hyper would wait for it for ever, and puts it back.
async fn handshake(
    stream: MeteredSocket,
    context: &ConnectionContext,
) -> io::Result<impl Transport + use<>> {
    let stream = context.secure(stream, b"h2").await?;
    let (mut reader, writer) = tokio::io::split(stream);
    let mut preface = [0; PREFACE_BYTES];
    reader.read_exact(&mut preface).await?;
    let reader = io::Cursor::new(preface).chain(reader);
    Ok(tokio::io::join(reader, CoalescingWriter::new(writer)))
}

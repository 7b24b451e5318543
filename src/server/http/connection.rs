//! Serves one HTTP/1 connection.

use axum::Router;
use http::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::time::sleep;
use tower::ServiceExt;

use crate::server::budget::{Client, MeteredSocket};
use crate::server::connection::{
    ConnectionContext, HANDSHAKE_TIMEOUT, SHUTDOWN_TIMEOUT, drive, try_handshake,
};

/// This also bounds the head of a request.
const MAX_BUFFER_BYTES: usize = 64 << 10;

pub async fn serve(
    stream: MeteredSocket,
    router: Router,
    client: Client,
    mut context: ConnectionContext,
) {
    let Some(stream) = try_handshake(context.secure(stream, b"http/1.1")).await else {
        return;
    };
    let service = router.map_request(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(client.clone());
        request
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HANDSHAKE_TIMEOUT)
        .max_buf_size(MAX_BUFFER_BYTES)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(service));
    // No swap ends an HTTP connection, so its age does. Otherwise a stalled download could hold an
    // old snapshot for ever.
    let shutdown = async {
        tokio::select! {
            () = context.stop.wait() => {}
            () = sleep(SHUTDOWN_TIMEOUT) => {}
        }
    };
    drive(connection, shutdown, http1::Connection::graceful_shutdown).await;
}

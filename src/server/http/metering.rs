//! Reserves the memory of each HTTP request and response in the server's budget.

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use http::HeaderMap;
use http::header::ACCEPT_ENCODING;

use crate::server::budget::{Client, MeteredReply, Workload};

/// A download is expected to take this much, until its first batch shows how much it does.
const DOWNLOAD_BYTES: usize = 256 << 10;
/// Any other response is expected to take this much.
const ANSWER_BYTES: usize = 64 << 10;
const ZSTD_ENCODER_BYTES: usize = 1280 << 10;
const GZIP_ENCODER_BYTES: usize = 384 << 10;

/// Holds a request back until there is room for its response. It goes inside the compression, where
/// a body still has its whole size.
pub async fn meter(request: Request, next: Next) -> Response {
    let client = client_of(request.extensions());
    let request_memory = client.reserve_request(&request);
    let encoder_bytes = encoder_bytes(request.headers());
    let path = request.uri().path();
    let mut buffers = if path.ends_with("/all") || path.ends_with("/metas") {
        let bytes = DOWNLOAD_BYTES + encoder_bytes;
        client.admit_reply(Workload::Download, bytes).await
    } else {
        client.admit_reply(Workload::Call, ANSWER_BYTES).await
    };

    let response = next.run(request).await;
    // A short body does not fill the encoder's memory.
    let length = response.body().size_hint().exact();
    if length.is_none_or(|length| length > ANSWER_BYTES as u64) {
        buffers.grow_to(encoder_bytes);
    }
    response.map(|body| Body::new(MeteredReply::new(body, request_memory, Some(buffers))))
}

/// Returns the account of the connection that a request came on.
pub fn client_of(extensions: &http::Extensions) -> Client {
    let client = extensions.get::<Client>();
    client.expect("each connection adds its client").clone()
}

/// Returns the memory of the largest encoder that the request may be given.
fn encoder_bytes(headers: &HeaderMap) -> usize {
    let accepts = |encoding: &str| {
        let values = headers.get_all(ACCEPT_ENCODING).iter();
        values
            .filter_map(|value| value.to_str().ok())
            .any(|value| value.to_ascii_lowercase().contains(encoding))
    };
    if accepts("zstd") || accepts("*") {
        ZSTD_ENCODER_BYTES
    } else if accepts("gzip") {
        GZIP_ENCODER_BYTES
    } else {
        0
    }
}

//! Responses that a browser may keep, but must ask about each time, so that it never shows an old
//! copy.

use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http::header::{CACHE_CONTROL, CONTENT_TYPE, ETAG, IF_NONE_MATCH};
use http::{HeaderMap, StatusCode};
use xxhash_rust::xxh3::xxh3_128;

/// Responds with the content and its entity tag, or with 304 if the request names that tag.
pub fn respond(request: &HeaderMap, media_type: &'static str, content: Bytes) -> Response {
    // The tag is weak, because the body may be compressed.
    let tag = format!("W/\"{:032x}\"", xxh3_128(&content));
    let is_cached = request
        .get(IF_NONE_MATCH)
        .and_then(|tags| tags.to_str().ok())
        .is_some_and(|tags| tags.contains(&tag));
    let headers = [(ETAG, tag.as_str()), (CACHE_CONTROL, "no-cache")];
    if is_cached {
        (StatusCode::NOT_MODIFIED, headers).into_response()
    } else {
        (headers, [(CONTENT_TYPE, media_type)], content).into_response()
    }
}

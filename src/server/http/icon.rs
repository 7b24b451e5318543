//! A package's icon as an image. Its declared media type is often wrong and may be hostile, so the bytes decide.

use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::HeaderMap;
use http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY};
use memchr::memmem;

use super::page::revalidated;
use crate::model::Icon;

/// An SVG keeps its own styles and embedded pictures. It runs no script and has no origin.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'; sandbox";

/// `None` if it is no image that a browser shows.
pub fn response(request: &HeaderMap, icon: &Icon) -> Option<Response> {
    let bytes = BASE64_STANDARD.decode(&icon.base64).ok()?;
    let media_type = match bytes.as_slice() {
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [0xff, 0xd8, 0xff, ..] => "image/jpeg",
        [b'G', b'I', b'F', b'8', ..] => "image/gif",
        [
            b'R',
            b'I',
            b'F',
            b'F',
            _,
            _,
            _,
            _,
            b'W',
            b'E',
            b'B',
            b'P',
            ..,
        ] => "image/webp",
        [0, 0, 1, 0, ..] => "image/x-icon",
        text if memmem::find(text, b"<svg").is_some() => "image/svg+xml",
        _ => return None,
    };
    // Even under the policy, Chromium connects to the host of a frame in an SVG that it shows as a document.
    let headers = [
        (CONTENT_SECURITY_POLICY, POLICY),
        (CONTENT_DISPOSITION, "attachment"),
    ];
    Some((headers, revalidated(request, media_type, bytes.into())).into_response())
}

//! Serves a package's icon as an image. Its declared media type is often wrong and may be hostile,
//! so the bytes decide.

use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::HeaderMap;
use http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY};
use memchr::memmem;

use crate::model::Icon;
use crate::server::http::etag;

/// An SVG keeps its own styles and embedded pictures. It runs no script and has no origin.
const ICON_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'; sandbox";

/// Returns `None` if the icon is no image that a browser shows.
pub fn respond(request: &HeaderMap, icon: &Icon) -> Option<Response> {
    let image = BASE64_STANDARD.decode(&icon.base64).ok()?;
    let media_type = sniff_media_type(&image)?;
    let headers = [
        (CONTENT_SECURITY_POLICY, ICON_POLICY),
        // Even under the policy, Chromium connects to the host of a frame in an SVG that it shows
        // as a document.
        (CONTENT_DISPOSITION, "attachment"),
    ];
    Some((headers, etag::respond(request, media_type, image.into())).into_response())
}

fn sniff_media_type(image: &[u8]) -> Option<&'static str> {
    if image.starts_with(b"\x89PNG") {
        Some("image/png")
    } else if image.starts_with(b"\xff\xd8\xff") {
        Some("image/jpeg")
    } else if image.starts_with(b"GIF8") {
        Some("image/gif")
    } else if image.starts_with(b"RIFF") && image.get(8..12) == Some(b"WEBP") {
        Some("image/webp")
    } else if image.starts_with(b"\0\0\x01\0") {
        Some("image/x-icon")
    } else if memmem::find(image, b"<svg").is_some() {
        Some("image/svg+xml")
    } else {
        None
    }
}

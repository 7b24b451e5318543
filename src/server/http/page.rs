//! Serves the web page and its files, which are built into the binary from `web/`.

use std::borrow::Cow;

use axum::Router;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use bytes::Bytes;
use http::HeaderMap;
use http::header::{CONTENT_SECURITY_POLICY, X_DNS_PREFETCH_CONTROL};
use rust_embed::Embed;

use super::etag;

/// The page may use nothing inline and nothing from another host. Trusted Types with no policy also
/// forbids parsing a string as HTML.
const PAGE_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

/// These hold the copyright notices of the vendored scripts.
const LICENCE_FILES: [&str; 2] = ["vendor/dagre.esm.js.LEGAL.txt", "vendor/marked.LICENSE"];

#[derive(Embed)]
#[folder = "web"]
struct WebFolder;

pub fn router() -> Router {
    let mut router = Router::new().route("/", get(index));
    for name in WebFolder::iter() {
        if let Some(media_type) = asset_media_type(&name) {
            let path = format!("/assets/{name}");
            let asset = async move |request: HeaderMap| file(&request, &name, media_type);
            router = router.route(&path, get(asset));
        }
    }
    router
}

/// Returns `None` for a file that is not served under `/assets/`, such as a type declaration.
fn asset_media_type(name: &str) -> Option<&'static str> {
    if LICENCE_FILES.contains(&name) {
        return Some("text/plain; charset=utf-8");
    }
    let (_, extension) = name.rsplit_once('.')?;
    match extension {
        "js" => Some("text/javascript; charset=utf-8"),
        "css" => Some("text/css; charset=utf-8"),
        "svg" => Some("image/svg+xml"),
        _ => None,
    }
}

async fn index(request: HeaderMap) -> impl IntoResponse {
    let headers = [
        (CONTENT_SECURITY_POLICY, PAGE_POLICY),
        // Looking up the host of a link in a description would be a request to somewhere else.
        (X_DNS_PREFETCH_CONTROL, "off"),
    ];
    let page = file(&request, "index.html", "text/html; charset=utf-8");
    (headers, page)
}

/// Responds with a file of `web/`, which must exist.
pub fn file(request: &HeaderMap, name: &str, media_type: &'static str) -> Response {
    let file = WebFolder::get(name).expect("the file is built in");
    let content = match file.data {
        Cow::Borrowed(bytes) => Bytes::from_static(bytes),
        Cow::Owned(bytes) => Bytes::from(bytes),
    };
    etag::respond(request, media_type, content)
}

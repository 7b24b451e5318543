//! The page and its files, built in from `web/`.

use std::sync::Arc;

use axum::Router;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use bytes::Bytes;
use http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, ETAG, IF_NONE_MATCH,
    X_DNS_PREFETCH_CONTROL,
};
use http::{HeaderMap, StatusCode};
use xxhash_rust::xxh3::xxh3_128;

use super::Site;

/// Nothing inline and nothing from another host. Trusted Types with no policy also forbids parsing a string as HTML.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
                      require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! built_in {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_bytes!(concat!("../../../web/", $name)))),*]
    };
}

const ASSETS: &[(&str, &[u8])] = built_in![
    "graph.css",
    "logo.svg",
    "page.css",
    "views.css",
    "js/api.js",
    "js/dom.js",
    "js/graph/curve.js",
    "js/graph/draw.js",
    "js/graph/fold.js",
    "js/graph/model.js",
    "js/graph/panel.js",
    "js/live.js",
    "js/main.js",
    "js/markdown.js",
    "js/parts.js",
    "js/route.js",
    "js/views/install.js",
    "js/views/package.js",
    "js/views/path.js",
    "js/views/search.js",
    "js/views/status.js",
    "vendor/dagre.esm.js",
    "vendor/dagre.esm.js.LEGAL.txt",
    "vendor/marked.LICENSE",
    "vendor/marked.esm.js",
];

pub fn routes() -> Router<Arc<Site>> {
    ASSETS.iter().fold(
        Router::new().route("/", get(index)),
        |router, &(name, bytes)| {
            let media_type = match name.rsplit('.').next() {
                Some("js") => "text/javascript; charset=utf-8",
                Some("css") => "text/css; charset=utf-8",
                Some("svg") => "image/svg+xml",
                _ => "text/plain; charset=utf-8",
            };
            router.route(
                &format!("/assets/{name}"),
                get(async move |request: HeaderMap| file(&request, media_type, bytes)),
            )
        },
    )
}

async fn index(request: HeaderMap) -> impl IntoResponse {
    let page = file(
        &request,
        "text/html; charset=utf-8",
        include_bytes!("../../../web/index.html"),
    );
    // Looking up the host of a link in a description would be a request to somewhere else.
    (
        [
            (CONTENT_SECURITY_POLICY, POLICY),
            (X_DNS_PREFETCH_CONTROL, "off"),
        ],
        page,
    )
}

pub fn file(request: &HeaderMap, media_type: &'static str, bytes: &'static [u8]) -> Response {
    revalidated(request, media_type, Bytes::from_static(bytes))
}

/// Content that a browser may keep, but must ask about each time, so that it never shows an old copy.
pub fn revalidated(request: &HeaderMap, media_type: &'static str, bytes: Bytes) -> Response {
    // Weak, because the body may be compressed.
    let tag = format!("W/\"{:032x}\"", xxh3_128(&bytes));
    let is_known = request
        .get(IF_NONE_MATCH)
        .and_then(|tags| tags.to_str().ok())
        .is_some_and(|tags| tags.contains(&tag));
    let headers = [(ETAG, tag.as_str()), (CACHE_CONTROL, "no-cache")];
    if is_known {
        (StatusCode::NOT_MODIFIED, headers).into_response()
    } else {
        (headers, [(CONTENT_TYPE, media_type)], bytes).into_response()
    }
}

//! Puts together the routes that need the catalogs, with their common headers and compression.

use std::sync::Arc;

use axum::Router;
use axum::middleware::{from_fn, map_response};
use axum::response::Response;
use http::header::{CONTENT_SECURITY_POLICY, REFERRER_POLICY, VARY, X_CONTENT_TYPE_OPTIONS};
use http::{Extensions, HeaderMap, HeaderValue, StatusCode, Version};
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;
use tower_http::compression::predicate::{NotForContentType, Predicate, SizeAbove};

use super::{catalogd, metering, site};
use crate::server::catalogs::Catalogs;

/// catalogd has the same threshold.
const MIN_COMPRESSED_BYTES: u64 = 1024;

/// A response that is opened in a browser runs nothing and loads nothing under this policy. Only
/// the page and the icons have another.
const DEFAULT_POLICY: &str = "default-src 'none'; frame-ancestors 'none'; sandbox";

pub fn new(catalogs: Arc<Catalogs>) -> Router {
    let should_compress = SizeAbove::new(MIN_COMPRESSED_BYTES)
        .and(NotForContentType::IMAGES)
        .and(is_not_a_range);
    let compression = CompressionLayer::new()
        .quality(CompressionLevel::Precise(1))
        .compress_when(should_compress);
    Router::new()
        .merge(catalogd::router(Arc::clone(&catalogs)))
        .merge(site::router(catalogs))
        .layer(map_response(add_default_headers))
        .layer(from_fn(metering::meter))
        .layer(compression)
}

fn is_not_a_range(status: StatusCode, _: Version, _: &HeaderMap, _: &Extensions) -> bool {
    status != StatusCode::PARTIAL_CONTENT
}

async fn add_default_headers(mut response: Response) -> Response {
    let defaults = [
        (CONTENT_SECURITY_POLICY, DEFAULT_POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "no-referrer"),
        (VARY, "Accept-Encoding"),
    ];
    for (name, value) in defaults {
        let value = HeaderValue::from_static(value);
        response.headers_mut().entry(name).or_insert(value);
    }
    response
}

//! What `--http` serves: catalogd's API, our own JSON API, and the page that is its client. All of it only reads.

mod api;
mod catalogd;
mod edition;
mod icon;
mod page;
mod parameters;
mod problem;
mod threads;

use std::sync::Arc;

use axum::Router;
use axum::middleware::map_response;
use axum::response::Response;
use http::{Extensions, HeaderMap, HeaderValue, StatusCode, Version};
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;
use tower_http::compression::predicate::{NotForContentType, Predicate, SizeAbove};

use self::edition::Editions;
use super::Current;

/// As in catalogd.
const COMPRESS_FROM: u64 = 1024;

/// For every response but the page: opened in a browser, it runs nothing and loads nothing.
const INERT: &str = "default-src 'none'; frame-ancestors 'none'; sandbox";

/// What the handlers share.
struct Site {
    catalog_name: String,
    current: Current,
    editions: Editions,
    downloads: catalogd::Downloads,
}

type State = axum::extract::State<Arc<Site>>;

pub fn router(current: Current, catalog_name: &str) -> Router {
    let site = Site {
        catalog_name: catalog_name.to_owned(),
        editions: Editions::new(current.clone()),
        current,
        downloads: catalogd::Downloads::default(),
    };
    let is_whole = |status: StatusCode, _: Version, _: &HeaderMap, _: &Extensions| {
        status != StatusCode::PARTIAL_CONTENT
    };
    let worth_it = SizeAbove::new(COMPRESS_FROM)
        .and(NotForContentType::IMAGES)
        .and(is_whole);
    Router::new()
        .merge(catalogd::routes())
        .nest("/api/v1", api::routes())
        .merge(page::routes())
        .fallback(async || catalogd::no_such_page())
        .layer(map_response(add_common_headers))
        .layer(
            CompressionLayer::new()
                .quality(CompressionLevel::Precise(1))
                .compress_when(worth_it),
        )
        .with_state(Arc::new(site))
}

async fn add_common_headers(mut response: Response) -> Response {
    let defaults = [
        ("content-security-policy", INERT),
        ("x-content-type-options", "nosniff"),
        ("referrer-policy", "no-referrer"),
        ("vary", "Accept-Encoding"),
    ];
    for (name, value) in defaults {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    response
}

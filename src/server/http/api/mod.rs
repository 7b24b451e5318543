//! opshelf's own JSON API. Each answer is the value that a command prints with `-o json`.
//!
//! A new route needs an entry in [`routes`], a handler, a line in [`router`], and one in
//! `openapi.rs` that names the type of its answer.

mod answers;
mod cluster;
mod error;
mod handlers;
mod icon;
#[cfg(test)]
mod openapi;
mod parameters;
mod routes;
#[cfg(test)]
mod schemas;
#[cfg(test)]
mod typescript;
mod upload;

use std::sync::Arc;

use axum::Router;
use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use http::header::CACHE_CONTROL;

use self::error::Error;
use self::handlers::ApiState;
use crate::server::catalog::LiveCatalog;
use crate::server::http::snapshot_cache::SnapshotCache;

pub fn router(catalog_name: &str, catalog: LiveCatalog, cache: Arc<SnapshotCache>) -> Router {
    let state = ApiState {
        catalog_name: catalog_name.to_owned(),
        catalog,
        cache,
    };
    Router::new()
        .route("/openapi.json", get(handlers::openapi))
        .route(routes::STATUS.path, get(handlers::status))
        .route(routes::FINDINGS.path, get(handlers::findings))
        .route(routes::SEARCH.path, get(handlers::search))
        .route(routes::PACKAGE.path, get(handlers::package))
        .route(routes::BUNDLE.path, get(handlers::bundle))
        .route(routes::ICON.path, get(handlers::icon))
        .route(routes::GRAPH.path, get(handlers::graph))
        .route(routes::PATH.path, get(handlers::path))
        .route(routes::RESOLVE.path, get(handlers::resolve))
        .route(routes::CLUSTER.path, post(cluster::status))
        .fallback(async || Error::UnknownRoute)
        .layer(map_response(forbid_stale_copies))
        .with_state(Arc::new(state))
}

async fn forbid_stale_copies(response: Response) -> impl IntoResponse {
    ([(CACHE_CONTROL, "no-cache")], response)
}

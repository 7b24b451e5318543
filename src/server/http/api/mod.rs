//! opshelf's own JSON API. Each answer is the value that a command prints with `-o json`.
//!
//! A new route needs an entry in [`routes`], a handler, a line in [`router`], and one in
//! `openapi.rs` that names the type of its answer.

mod answers;
mod catalogs;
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

use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};
use http::header::CACHE_CONTROL;

pub use self::error::Error;
use self::handlers::ApiState;
use crate::server::catalog::LiveCatalog;
use crate::server::catalogs::Catalogs;
use crate::server::http::snapshot_cache::SnapshotCache;

const DESCRIPTION_PATH: &str = "/openapi.json";

/// Tells whether a route is one of [`common_router`].
pub fn is_common(route: &str) -> bool {
    [DESCRIPTION_PATH, routes::CATALOGS.path].contains(&route)
}

/// Has the routes that are the same for every catalog.
pub fn common_router(catalogs: Arc<Catalogs>) -> Router {
    Router::new()
        .route(DESCRIPTION_PATH, get(handlers::openapi))
        .route(routes::CATALOGS.path, get(catalogs::list))
        .fallback(unknown_route)
        .layer(map_response(forbid_stale_copies))
        .with_state(catalogs)
}

/// Has the routes of one catalog.
pub fn router(catalog_name: &str, catalog: LiveCatalog, cache: Arc<SnapshotCache>) -> Router {
    let state = ApiState {
        catalog_name: catalog_name.to_owned(),
        catalog,
        cache,
    };
    Router::new()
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
        .fallback(unknown_route)
        .layer(map_response(forbid_stale_copies))
        .with_state(Arc::new(state))
}

/// This is among the extensions of the response to an unknown route.
#[derive(Clone)]
pub struct NoSuchRoute;

async fn unknown_route() -> impl IntoResponse {
    (Extension(NoSuchRoute), Error::UnknownRoute)
}

async fn forbid_stale_copies(response: Response) -> impl IntoResponse {
    ([(CACHE_CONTROL, "no-cache")], response)
}

//! The outermost HTTP routes, for probes and metrics. They answer while the catalog is still
//! loading, and pass every other request on once it has loaded.

use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use tower::ServiceExt;

use crate::server::catalog::LiveCatalog;
use crate::server::connection::StopSignal;
use crate::server::metrics::Metrics;

const LOADING: (StatusCode, &str) = (StatusCode::SERVICE_UNAVAILABLE, "the catalog is loading\n");
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// The monitoring routes share this state.
#[derive(Clone)]
pub struct Monitoring {
    /// This is empty until the first catalog has loaded.
    pub loaded: Arc<OnceLock<LoadedCatalog>>,
    pub metrics: Arc<Metrics>,
    pub stop: StopSignal,
}

pub struct LoadedCatalog {
    pub catalog: LiveCatalog,
    /// This has every route that needs the catalog.
    pub router: Router,
}

pub fn router(state: Monitoring) -> Router {
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics))
        .fallback(pass_on)
        .with_state(state)
}

/// A failing reload is no reason to take a server out of service: it still has a whole catalog.
async fn readiness(State(state): State<Monitoring>) -> (StatusCode, &'static str) {
    let Some(loaded) = state.loaded.get() else {
        return LOADING;
    };
    if state.stop.is_stopping() {
        (StatusCode::SERVICE_UNAVAILABLE, "the server is stopping\n")
    } else if loaded.catalog.snapshot().is_damaged() {
        (StatusCode::SERVICE_UNAVAILABLE, "the snapshot is damaged\n")
    } else {
        (StatusCode::OK, "ok\n")
    }
}

async fn metrics(State(state): State<Monitoring>) -> impl IntoResponse {
    let status = state.loaded.get().map(|loaded| loaded.catalog.status());
    let text = state.metrics.render(status.as_ref());
    ([(CONTENT_TYPE, OPEN_METRICS)], text)
}

async fn pass_on(State(state): State<Monitoring>, request: Request) -> Response {
    match state.loaded.get() {
        Some(loaded) => loaded.router.clone().oneshot(request).await.into_response(),
        None => LOADING.into_response(),
    }
}

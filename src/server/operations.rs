//! The HTTP routes for probes and monitoring. They answer while the catalog is still loading.

use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use tokio::sync::watch;
use tower::ServiceExt;

use super::Current;
use super::metrics::Metrics;

const LOADING: (StatusCode, &str) = (StatusCode::SERVICE_UNAVAILABLE, "the catalog is loading\n");

/// What exists once there is a catalog.
pub struct Loaded {
    pub current: Current,
    /// Every other route.
    pub router: Router,
}

#[derive(Clone)]
struct Shared {
    loaded: Arc<OnceLock<Loaded>>,
    metrics: Arc<Metrics>,
    is_stopping: watch::Receiver<bool>,
}

pub fn router(
    loaded: Arc<OnceLock<Loaded>>,
    metrics: Arc<Metrics>,
    is_stopping: watch::Receiver<bool>,
) -> Router {
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(scrape))
        .fallback(catalog)
        .with_state(Shared {
            loaded,
            metrics,
            is_stopping,
        })
}

/// A failing reload is no reason to take a server out of service: it still has a whole catalog.
async fn readiness(State(shared): State<Shared>) -> (StatusCode, &'static str) {
    match shared.loaded.get() {
        None => LOADING,
        Some(_) if *shared.is_stopping.borrow() => {
            (StatusCode::SERVICE_UNAVAILABLE, "the server is stopping\n")
        }
        Some(it) if it.current.get().is_damaged() => {
            (StatusCode::SERVICE_UNAVAILABLE, "the snapshot is damaged\n")
        }
        Some(_) => (StatusCode::OK, "ok\n"),
    }
}

async fn scrape(State(shared): State<Shared>) -> impl IntoResponse {
    let status = shared
        .loaded
        .get()
        .map(|loaded| loaded.current.status().borrow().clone());
    let content_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    (
        [(header::CONTENT_TYPE, content_type)],
        shared.metrics.render(status.as_ref()),
    )
}

async fn catalog(State(shared): State<Shared>, request: Request) -> Response {
    match shared.loaded.get() {
        Some(loaded) => loaded.router.clone().oneshot(request).await.into_response(),
        None => LOADING.into_response(),
    }
}

//! The outermost HTTP routes, for probes and metrics. They answer from the start. Every other
//! request is passed on, except that the APIs are unavailable while a sole catalog is loading.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use tower::ServiceExt;

use crate::server::catalogs::Catalogs;
use crate::server::connection::StopSignal;
use crate::server::metrics::{self, CallMetrics};

const LOADING: (StatusCode, &str) = (StatusCode::SERVICE_UNAVAILABLE, "the catalog is loading\n");
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// The monitoring routes share this state.
#[derive(Clone)]
pub struct Monitoring {
    pub catalogs: Arc<Catalogs>,
    pub metrics: Arc<CallMetrics>,
    pub stop: StopSignal,
    /// This has every other route.
    pub others: Router,
}

pub fn router(state: Monitoring) -> Router {
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics))
        .fallback(pass_on)
        .with_state(state)
}

/// A failing reload is no reason to take a server out of service: it still has a whole catalog. Nor
/// is the trouble of one catalog among many.
async fn readiness(State(state): State<Monitoring>) -> (StatusCode, &'static str) {
    let catalogs = &state.catalogs;
    let sole_catalog = catalogs.sole_name().map(|name| catalogs.get(name));
    let unavailable = |reason| (StatusCode::SERVICE_UNAVAILABLE, reason);
    match sole_catalog {
        Some(Err(_)) => LOADING,
        _ if state.stop.is_stopping() => unavailable("the server is stopping\n"),
        Some(Ok(served)) if served.catalog.snapshot().is_damaged() => {
            unavailable("the snapshot is damaged\n")
        }
        None if !catalogs.has_started() => {
            unavailable("the catalogs are not loaded: /api/v1/catalogs says why\n")
        }
        Some(Ok(_)) | None => (StatusCode::OK, "ok\n"),
    }
}

async fn metrics(State(state): State<Monitoring>) -> impl IntoResponse {
    let text = metrics::render(&state.metrics, &state.catalogs);
    ([(CONTENT_TYPE, OPEN_METRICS)], text)
}

async fn pass_on(State(state): State<Monitoring>, request: Request) -> Response {
    let catalogs = &state.catalogs;
    // The page needs no catalog, and waits for one by itself.
    let is_for_api = request.uri().path().contains("/api/");
    if is_for_api && catalogs.sole_name().is_some() && !catalogs.has_started() {
        return LOADING.into_response();
    }
    state.others.oneshot(request).await.into_response()
}

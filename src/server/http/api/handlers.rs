//! Answers the routes of the JSON API.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use http::{HeaderMap, Uri};
use serde::Serialize;

use super::answers::{FindingsAnswer, StatusAnswer};
use super::error::Error;
use super::parameters::Parameters;
use super::{icon, routes};
use crate::load::follow::CatalogStatus;
use crate::load::{Provenance, Report, ValidationResult};
use crate::server::catalog::LiveCatalog;
use crate::server::http::snapshot_cache::SnapshotCache;
use crate::server::http::{blocking, page};
use crate::server::solver;
use crate::{curate, plan};

const CACHED_NOTE: &str = "The catalog comes from the cache, which holds its documents but not the \
    text of its files. A line is that on which the document starts, and some warnings may be only \
    counted. `opshelf validate` on the sources shows all.";
const GIVEN_NOTE: &str = "The source is a snapshot, which holds documents but not the text of their \
    files. A line is that on which the document starts, and some warnings may be only counted. If \
    it was built with --permissive, the errors and the packages left out are not recorded.";

pub struct ApiState {
    pub catalog_name: String,
    pub catalog: LiveCatalog,
    pub cache: Arc<SnapshotCache>,
}

pub async fn openapi(request: HeaderMap) -> Response {
    page::file(&request, "openapi.json", "application/json")
}

pub async fn status(state: State<Arc<ApiState>>, uri: Uri) -> Result<Response, Error> {
    Parameters::parse(&uri, &routes::STATUS)?;
    let status = state.catalog.status();
    let loaded_at = status.loaded_at.duration_since(UNIX_EPOCH);
    Ok(to_json(StatusAnswer {
        bundles: status.snapshot.bundles,
        digest: &status.snapshot.digest,
        fallback: status.catalog.is_fallback(),
        findings_revision: findings_revision(&status),
        images: status
            .catalog
            .images()
            .into_iter()
            .map(Into::into)
            .collect(),
        left_out: &status.catalog.left_out,
        loaded_at: loaded_at.unwrap_or_default().as_secs(),
        name: &state.catalog_name,
        packages: status.snapshot.packages,
        reload_error: status.error().map(ToString::to_string),
        warnings: status.snapshot.warnings,
    }))
}

/// The findings are those of the refused change if there is one, or else of the catalog in service.
fn findings_revision(status: &CatalogStatus) -> String {
    match status.refused_change() {
        Some(_) => format!("{}+{}", status.snapshot.digest, status.failures),
        None => status.snapshot.digest.clone(),
    }
}

pub async fn findings(state: State<Arc<ApiState>>, uri: Uri) -> Result<Response, Error> {
    Parameters::parse(&uri, &routes::FINDINGS)?;
    let status = state.catalog.status();
    // The first report of a snapshot that was not loaded here checks its documents again.
    blocking::load(move || findings_of(&status)).await
}

fn findings_of(status: &CatalogStatus) -> Result<Response, Error> {
    let catalog = &status.catalog;
    let answer = |report: &Report, note| {
        to_json(FindingsAnswer {
            result: ValidationResult {
                passed: report.errors == 0,
                report,
            },
            left_out: &catalog.left_out,
            note,
        })
    };
    if let Some(report) = status.refused_change() {
        return Ok(answer(report, None));
    }
    let report = catalog.report()?;
    let note = match catalog.provenance {
        Provenance::Loaded => None,
        Provenance::Cached | Provenance::Fallback => (report.warnings > 0).then_some(CACHED_NOTE),
        Provenance::Given => Some(GIVEN_NOTE),
    };
    Ok(answer(&report, note))
}

pub async fn search(state: State<Arc<ApiState>>, uri: Uri) -> Result<Response, Error> {
    let parameters = Parameters::parse(&uri, &routes::SEARCH)?;
    let words = parameters.optional("words")?.unwrap_or_default();
    let api = parameters.optional("api")?;
    let query = curate::SearchQuery::parse(&words, api.as_deref());
    let index = state.cache.current().search_index().await?;
    Ok(blocking::scan(move || to_json(index.search(&query))).await)
}

pub async fn package(state: State<Arc<ApiState>>, uri: Uri) -> Result<Response, Error> {
    let package = Parameters::parse(&uri, &routes::PACKAGE)?.required("package")?;
    let snapshot = state.catalog.snapshot();
    blocking::scan(move || {
        let listing = curate::list_package(&*snapshot, &package, None)?;
        Ok(to_json(listing))
    })
    .await
}

pub async fn bundle(state: State<Arc<ApiState>>, uri: Uri) -> Result<Response, Error> {
    let parameters = Parameters::parse(&uri, &routes::BUNDLE)?;
    let package = parameters.required("package")?;
    let bundle = parameters.required("bundle")?;
    let cluster = cluster_versions(&parameters)?;
    let snapshot = state.catalog.snapshot();
    let answer = solver::solve(move |_| {
        let details = plan::BundleDetails::load(&*snapshot, &package, &bundle, &cluster)?;
        Ok(to_json(details))
    });
    Ok(answer.await?)
}

pub async fn icon(
    state: State<Arc<ApiState>>,
    uri: Uri,
    request: HeaderMap,
) -> Result<Response, Error> {
    let package = Parameters::parse(&uri, &routes::ICON)?.required("package")?;
    let snapshot = state.catalog.snapshot();
    blocking::scan(move || {
        let icon = snapshot.package_icon(&package)?;
        icon.and_then(|icon| icon::respond(&request, &icon))
            .ok_or(Error::NoIcon { package })
    })
    .await
}

pub async fn graph(state: State<Arc<ApiState>>, uri: Uri) -> Result<Response, Error> {
    let parameters = Parameters::parse(&uri, &routes::GRAPH)?;
    let package = parameters.required("package")?;
    let channel = parameters.optional("channel")?.unwrap_or_default();
    let snapshot = state.catalog.snapshot();
    let answer = solver::solve(move |budget| {
        let graph = plan::channel_graph(&*snapshot, &package, &channel, budget)?;
        Ok(to_json(graph))
    });
    Ok(answer.await?)
}

pub async fn path(state: State<Arc<ApiState>>, uri: Uri) -> Result<Response, Error> {
    let parameters = Parameters::parse(&uri, &routes::PATH)?;
    let request = plan::PathRequest {
        package: parameters.required("package")?,
        from: parameters.required("from")?,
        channels: parameters.zero_or_more("channel"),
        switch_channels: parameters.flag("switchChannels")?,
        olm_v1: parameters.flag("olmV1")?,
        version_range: parameters
            .optional("versionRange")?
            .filter(|range| !range.is_empty()),
        skip_crds: parameters.flag("skipCrds")?,
        cluster: cluster_versions(&parameters)?,
    };
    let snapshot = state.catalog.snapshot();
    let answer = solver::solve(move |budget| {
        let path = plan::path(&*snapshot, &request, budget)?;
        Ok(to_json(path))
    });
    Ok(answer.await?)
}

pub async fn resolve(state: State<Arc<ApiState>>, uri: Uri) -> Result<Response, Error> {
    let parameters = Parameters::parse(&uri, &routes::RESOLVE)?;
    let mut subscriptions = Vec::new();
    for text in parameters.one_or_more("subscribe")? {
        let subscription = text.parse::<plan::Subscription>();
        subscriptions.push(subscription.map_err(solver::Error::from)?);
    }
    let request = plan::ResolveRequest {
        subscriptions,
        cluster: cluster_versions(&parameters)?,
        ..Default::default()
    };
    let snapshot = state.catalog.snapshot();
    let answer = solver::solve(move |budget| {
        let sources = [plan::Source::only(&*snapshot)];
        Ok(to_json(plan::resolve(&sources, &request, budget)?))
    });
    Ok(answer.await?)
}

/// Reads what the request says of the cluster.
pub fn cluster_versions(parameters: &Parameters) -> Result<plan::Cluster, Error> {
    let kube = parameters.optional("kubeVersion")?;
    let openshift = parameters.optional("openshiftVersion")?;
    let cluster = plan::Cluster::new(kube.as_deref(), openshift.as_deref(), Vec::new());
    Ok(cluster.map_err(solver::Error::from)?)
}

/// Handlers call this inside their jobs, since writing a large answer is work too.
fn to_json(answer: impl Serialize) -> Response {
    Json(answer).into_response()
}

//! Answers `POST /cluster`: the status of the operators in the output of `kubectl get`. Nothing of
//! the request is kept or logged.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};

use super::answers::ClusterAnswer;
use super::error::Error;
use super::handlers::{ApiState, cluster_versions};
use super::parameters::Parameters;
use super::routes;
use super::upload::Upload;
use crate::cluster::files::read_upload;
use crate::model::names::non_empty;
use crate::plan::ClusterState;
use crate::plan::status::{Note, StatusQuestion, StatusRequest};
use crate::server::http::metering::client_of;
use crate::server::solver;

const ASSUMED_CATALOG_NOTE: &str = "this server's catalog is assumed to be the one that every \
    operator installs from; what is said of an operator from another catalog may be wrong";

pub async fn status(state: State<Arc<ApiState>>, request: Request) -> Result<Response, Error> {
    let parameters = Parameters::parse(request.uri(), &routes::CLUSTER)?;
    let catalog = parameters.optional("catalog")?.unwrap_or_default();
    let (catalog_namespace, catalog_name) = catalog.split_once('/').unwrap_or(("", &catalog));
    let mut question = StatusQuestion {
        state: ClusterState::default(),
        request: StatusRequest {
            namespace: parameters.optional("namespace")?,
            global_namespace: parameters.optional("globalNamespace")?,
            cluster: cluster_versions(&parameters)?,
            olm_v1: parameters.flag("olmV1")?,
            ..StatusRequest::default()
        },
        catalog_name: non_empty(catalog_name.to_owned()),
        catalog_namespace: non_empty(catalog_namespace.to_owned()),
    };
    if question.catalog_name.is_none() && !catalog.is_empty() {
        return Err(Error::InvalidCatalog { text: catalog });
    }

    let client = client_of(request.extensions());
    let upload = Upload::receive(request.into_body(), &client).await?;
    let snapshot = state.catalog.snapshot();
    let answer = solver::solve(move |budget| {
        question.state = match read_upload(upload.bytes()) {
            Ok(state) => state,
            Err(error) => return Ok(Error::State(error).into_response()),
        };
        let mut report = question.answer(&*snapshot, budget)?;
        if question.catalog_name.is_none() && !report.operators.is_empty() {
            let note = Note::Input(ASSUMED_CATALOG_NOTE.to_owned());
            report.notes.insert(0, note);
        }
        let catalogs = catalog_names(&question.state);
        Ok(Json(ClusterAnswer { report, catalogs }).into_response())
    });
    Ok(answer.await?)
}

/// Names the catalogs of the Subscriptions, and the ClusterCatalogs, as `catalog` takes them.
fn catalog_names(state: &ClusterState) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for item in &state.subscriptions {
        let subscription = &item.object;
        let Some(name) = &subscription.source else {
            continue;
        };
        let namespace = subscription.source_namespace.as_ref();
        names.insert(match namespace.or(item.namespace.as_ref()) {
            Some(namespace) => format!("{namespace}/{name}"),
            None => name.clone(),
        });
    }
    let cluster_catalogs = state.cluster_catalogs.iter();
    names.extend(cluster_catalogs.map(|catalog| catalog.name.clone()));
    names
}

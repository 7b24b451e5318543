//! The JSON API, which `web/openapi.json` describes. Each answer is the value that a command prints with `-o json`.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use http::header::CACHE_CONTROL;
use http::{HeaderMap, Uri};
use serde::Serialize;
use serde_json::json;
use tokio::sync::Semaphore;

use super::parameters::Parameters;
use super::problem::Problem;
use super::threads::{in_turn, scan};
use super::{Site, State, icon, page};
use crate::load::Verdict;
use crate::model::names::Quoted;
use crate::server::grpc::solving::solve;
use crate::{curate, plan};

type Answer = Result<Response, Problem>;

pub fn routes() -> Router<Arc<Site>> {
    let description = include_bytes!("../../../web/openapi.json");
    Router::new()
        .route(
            "/openapi.json",
            get(async |request: HeaderMap| page::file(&request, "application/json", description)),
        )
        .route("/status", get(status))
        .route("/findings", get(findings))
        .route("/search", get(search))
        .route("/package", get(package))
        .route("/icon", get(package_icon))
        .route("/graph", get(graph))
        .route("/path", get(path))
        .route("/resolve", get(resolve))
        .fallback(async || {
            Problem::not_found("there is no such route: /api/v1/openapi.json lists them")
        })
        .layer(map_response(async |response: Response| {
            ([(CACHE_CONTROL, "no-cache")], response)
        }))
}

async fn status(site: State, uri: Uri) -> Answer {
    Parameters::of(&uri, &[])?;
    let status = site.current.status().borrow().clone();
    Ok(answer(json!({
        "name": site.catalog_name,
        "digest": status.snapshot.digest,
        "loadedAt": status.loaded_at.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
        "packages": status.snapshot.packages,
        "bundles": status.snapshot.bundles,
        "warnings": status.snapshot.warnings,
        "reloadError": status.error.as_ref().map(|failure| &failure.message),
    })))
}

async fn findings(site: State, uri: Uri) -> Answer {
    // The first report of a catalog takes as long as a load, so it has a queue of its own.
    static TURNS: Semaphore = Semaphore::const_new(1);

    Parameters::of(&uri, &[])?;
    let status = site.current.status().borrow().clone();
    let verdict = move || {
        answer(Verdict {
            passed: status.error.is_none(),
            report: &status.report(),
        })
    };
    Ok(in_turn(&TURNS, verdict).await)
}

async fn search(site: State, uri: Uri) -> Answer {
    #[derive(Serialize)]
    struct Found<'a> {
        packages: Vec<curate::Hit<'a>>,
    }

    let parameters = Parameters::of(&uri, &["words", "api"])?;
    let (words, api) = (
        parameters.optional("words")?.unwrap_or_default(),
        parameters.optional("api")?,
    );
    let summaries = site.editions.get().summaries().await?;
    Ok(scan(move || {
        answer(Found {
            packages: curate::search(&summaries, &words, api.as_deref()),
        })
    })
    .await)
}

async fn package(site: State, uri: Uri) -> Answer {
    let name = Parameters::of(&uri, &["package"])?.required("package")?;
    let snapshot = site.current.get();
    scan(move || {
        Ok(answer(
            snapshot.read(|reader| reader.package_listing(&name))??,
        ))
    })
    .await
}

async fn package_icon(site: State, uri: Uri, request: HeaderMap) -> Answer {
    let name = Parameters::of(&uri, &["package"])?.required("package")?;
    let snapshot = site.current.get();
    scan(move || {
        let response = snapshot
            .read(|reader| reader.package_icon(&name))?
            .and_then(|icon| icon::response(&request, &icon));
        response.ok_or_else(|| {
            Problem::not_found(format!("there is no usable icon for {}", Quoted(&name)))
        })
    })
    .await
}

async fn graph(site: State, uri: Uri) -> Answer {
    let parameters = Parameters::of(&uri, &["package", "channel"])?;
    let (package, channel) = (
        parameters.required("package")?,
        parameters.optional("channel")?.unwrap_or_default(),
    );
    let snapshot = site.current.get();
    Ok(
        solve(move |budget| {
            plan::channel_graph(&*snapshot, &package, &channel, budget).map(answer)
        })
        .await?,
    )
}

async fn path(site: State, uri: Uri) -> Answer {
    let known = [
        "package",
        "from",
        "channel",
        "switchChannels",
        "olmV1",
        "versionRange",
        "skipCrds",
    ];
    let parameters = Parameters::of(&uri, &known)?;
    let request = plan::PathRequest {
        package: parameters.required("package")?,
        from: parameters.required("from")?,
        channels: parameters.all("channel"),
        switch_channels: parameters.flag("switchChannels")?,
        olm_v1: parameters.flag("olmV1")?,
        version_range: parameters.optional("versionRange")?.unwrap_or_default(),
        skip_crds: parameters.flag("skipCrds")?,
        ..Default::default()
    };
    let snapshot = site.current.get();
    Ok(solve(move |budget| plan::path(&*snapshot, &request, budget).map(answer)).await?)
}

async fn resolve(site: State, uri: Uri) -> Answer {
    let parameters = Parameters::of(&uri, &["subscribe"])?;
    let subscriptions = parameters
        .all("subscribe")
        .iter()
        .map(|text| text.parse())
        .collect::<Result<Vec<_>, plan::Error>>()?;
    if subscriptions.is_empty() {
        return Err(Problem::bad_request(
            "the parameter `subscribe` is required",
        ));
    }
    let request = plan::ResolveRequest {
        subscriptions,
        ..Default::default()
    };
    let snapshot = site.current.get();
    Ok(solve(move |budget| {
        plan::resolve(&[plan::Source::only(&*snapshot)], &request, budget).map(answer)
    })
    .await?)
}

/// Handlers call it inside their jobs, since writing a large answer is work too.
fn answer(value: impl Serialize) -> Response {
    Json(value).into_response()
}

//! OLM v1's catalog API, with catalogd's headers and the words of its errors.

mod body;
mod conditions;
mod ranges;

use std::ops::Range;
use std::sync::Arc;

use axum::Router;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, Query};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use http::header::{
    ACCEPT_RANGES, CONTENT_LENGTH, CONTENT_RANGE, CONTENT_TYPE, LAST_MODIFIED, RETRY_AFTER,
};
use http::request::Parts;
use http::{Method, StatusCode};

use self::body::Chunks;
pub use self::body::Downloads;
use super::edition::Edition;
use super::threads::scan;
use super::{Site, State};
use crate::model::names::is_dns_subdomain;
use crate::store::{self, metas::Filter};

const JSON_LINES: &str = "application/jsonl";

type Name = Result<Path<String>, PathRejection>;

#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("404 page not found")]
    Path,
    #[error("Method Not Allowed")]
    Method,
    #[error(
        "invalid catalog name: it must be a lowercase RFC 1123 subdomain: at most 253 characters, in labels of \
         a-z, 0-9 and inner '-', with '.' between them"
    )]
    Name,
    #[error("400 Bad Request")]
    Parameter,
    #[error("404 Not Found")]
    Catalog,
    #[error("invalid range")]
    MalformedRange,
    #[error("invalid range: failed to overlap")]
    RangePast(u64),
    #[error("503 Service Unavailable: too many downloads at once")]
    Busy,
    #[error("500 Internal Server Error")]
    Store(#[from] store::Error),
}

pub fn routes() -> Router<Arc<Site>> {
    Router::new()
        .route("/catalogs/{name}/api/v1/all", any(all))
        .route("/catalogs/{name}/api/v1/metas", any(metas))
}

pub fn no_such_page() -> Response {
    Refusal::Path.into_response()
}

async fn all(site: State, name: Name, request: Parts) -> Result<Response, Refusal> {
    let edition = edition(&site, &checked_name(name, &request)?)?;
    let modified = [(LAST_MODIFIED, httpdate::fmt_http_date(edition.modified()))];
    if let Some(status) = conditions::verdict(&request.headers, edition.modified()) {
        return Ok((status, modified).into_response());
    }
    let ruler = edition.ruler().await?;
    let total = ruler.length;
    let wanted = conditions::range(&request.headers, edition.modified());
    let ranges = wanted.map_or(Ok(Vec::new()), |header| ranges::parse(header, total))?;
    let slice = |range: &Range<u64>| {
        let (lines, before) = edition.snapshot.lines_near(&ruler, range.start);
        body::slice(lines, before, range.end - range.start)
    };

    let (mut content_type, mut part) = (JSON_LINES.to_owned(), None);
    let (chunks, length): (Chunks, u64) = match ranges.as_slice() {
        [] => (slice(&(0..total)), total),
        [range] => {
            part = Some([(CONTENT_RANGE, ranges::content_range(range, total))]);
            (slice(range), range.end - range.start)
        }
        several => {
            // No catalog can contain its own digest.
            let boundary: String = edition
                .snapshot
                .digest
                .chars()
                .filter(char::is_ascii_alphanumeric)
                .take(70)
                .collect();
            content_type = format!("multipart/byteranges; boundary={boundary}");
            ranges::multipart(several, total, &boundary, slice)
        }
    };
    let status = if ranges.is_empty() {
        StatusCode::OK
    } else {
        StatusCode::PARTIAL_CONTENT
    };
    let content = [
        (CONTENT_TYPE, content_type),
        (CONTENT_LENGTH, length.to_string()),
        (ACCEPT_RANGES, "bytes".into()),
    ];
    Ok((
        status,
        modified,
        content,
        part,
        site.downloads.body(chunks).await?,
    )
        .into_response())
}

async fn metas(site: State, name: Name, request: Parts) -> Result<Response, Refusal> {
    let (name, filter) = (checked_name(name, &request)?, filter(&request)?);
    let edition = edition(&site, &name)?;
    let modified = [(LAST_MODIFIED, httpdate::fmt_http_date(edition.modified()))];
    if let Some(status) = conditions::verdict(&request.headers, edition.modified()) {
        return Ok((status, modified).into_response());
    }
    let lines = scan(move || edition.snapshot.lines(&filter)).await?;
    let body = site.downloads.body(body::slice(lines, 0, u64::MAX)).await?;
    Ok((modified, [(CONTENT_TYPE, JSON_LINES)], body).into_response())
}

fn checked_name(name: Name, request: &Parts) -> Result<String, Refusal> {
    if !matches!(request.method, Method::GET | Method::HEAD) {
        return Err(Refusal::Method);
    }
    name.map(|name| name.0)
        .ok()
        .filter(|name| is_dns_subdomain(name))
        .ok_or(Refusal::Name)
}

fn edition(site: &Site, name: &str) -> Result<Edition, Refusal> {
    if name == site.catalog_name {
        Ok(site.editions.get())
    } else {
        Err(Refusal::Catalog)
    }
}

fn filter(request: &Parts) -> Result<Filter, Refusal> {
    let Query(pairs) = Query::<Vec<(String, String)>>::try_from_uri(&request.uri)
        .map_err(|_| Refusal::Parameter)?;
    let mut filter = Filter::default();
    // Backwards, so that the first of repeated values stays.
    for (key, value) in pairs.into_iter().rev() {
        match key.as_str() {
            "schema" => filter.schema = value,
            "package" => filter.package = value,
            "name" => filter.name = value,
            _ => return Err(Refusal::Parameter),
        }
    }
    Ok(filter)
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (status, header) = match &self {
            Self::Path | Self::Catalog => (StatusCode::NOT_FOUND, None),
            Self::Method => (StatusCode::METHOD_NOT_ALLOWED, None),
            Self::Name | Self::Parameter => (StatusCode::BAD_REQUEST, None),
            Self::MalformedRange => (StatusCode::RANGE_NOT_SATISFIABLE, None),
            Self::RangePast(total) => (
                StatusCode::RANGE_NOT_SATISFIABLE,
                Some([(CONTENT_RANGE, format!("bytes */{total}"))]),
            ),
            Self::Busy => (
                StatusCode::SERVICE_UNAVAILABLE,
                Some([(RETRY_AFTER, "5".to_owned())]),
            ),
            Self::Store(error) => {
                tracing::error!("cannot read the snapshot: {error}");
                (StatusCode::INTERNAL_SERVER_ERROR, None)
            }
        };
        (status, header, format!("{self}\n")).into_response()
    }
}

//! OLM v1's catalog API, with the headers that catalogd sends.

mod body;
mod conditions;
mod error;
mod ranges;

use std::ops::Range;
use std::sync::Arc;

use axum::Router;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, Query, State};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use http::header::{ACCEPT_RANGES, CONTENT_LENGTH, CONTENT_RANGE, CONTENT_TYPE, LAST_MODIFIED};
use http::request::Parts;
use http::{HeaderName, Method, StatusCode, Uri};

use self::body::JSON_LINES;
pub use self::error::Error;
use self::ranges::Content;
use crate::model::names::is_dns_subdomain;
use crate::server::catalogs::Catalogs;
use crate::server::http::blocking;
use crate::server::http::metering::client_of;
use crate::server::http::snapshot_cache::CachedSnapshot;
use crate::store::DocumentFilter;

/// A name that cannot be decoded is passed on, so that it gets catalogd's error and not axum's.
type NameInPath = Result<Path<String>, PathRejection>;

pub fn router(catalogs: Arc<Catalogs>) -> Router {
    Router::new()
        .route("/catalogs/{name}/api/v1/all", any(all))
        .route("/catalogs/{name}/api/v1/metas", any(metas))
        .with_state(catalogs)
}

/// Sends every document, or the ranges of bytes that the request asks for.
async fn all(
    catalogs: State<Arc<Catalogs>>,
    name: NameInPath,
    request: Parts,
) -> Result<Response, Error> {
    check_method(&request.method)?;
    let catalog = catalogs.get(&valid_name(name)?)?.cache.current();
    let modified = catalog.last_modified();
    if let Some(status) = conditions::early_status(&request.headers, modified) {
        return Ok((status, last_modified_header(&catalog)).into_response());
    }

    let index = catalog.offset_index().await?;
    let total = index.length;
    let ranges = match conditions::range_header(&request.headers, modified) {
        Some(header) => ranges::parse(header, total)?,
        None => Vec::new(),
    };
    let client = client_of(&request.extensions);
    let read = |range: &Range<u64>| {
        let (lines, skip) = catalog.snapshot.json_lines_near(&index, range.start);
        body::slice(lines, skip, range.end - range.start, client.clone())
    };
    let content = Content::new(&ranges, total, &catalog.snapshot.digest, read);

    let headers = [
        (CONTENT_TYPE, content.media_type),
        (CONTENT_LENGTH, content.length.to_string()),
        (ACCEPT_RANGES, "bytes".to_owned()),
    ];
    let content_range = content.range.map(|range| [(CONTENT_RANGE, range)]);
    let status = if ranges.is_empty() {
        StatusCode::OK
    } else {
        StatusCode::PARTIAL_CONTENT
    };
    let body = body::start(content.chunks).await?;
    let last_modified = last_modified_header(&catalog);
    Ok((status, last_modified, headers, content_range, body).into_response())
}

/// Sends the documents that match the query string.
async fn metas(
    catalogs: State<Arc<Catalogs>>,
    name: NameInPath,
    request: Parts,
) -> Result<Response, Error> {
    // catalogd checks in this order, and the first error is the one that is reported.
    check_method(&request.method)?;
    let name = valid_name(name)?;
    let filter = parse_filter(&request.uri)?;
    let catalog = catalogs.get(&name)?.cache.current();
    let last_modified = last_modified_header(&catalog);
    if let Some(status) = conditions::early_status(&request.headers, catalog.last_modified()) {
        return Ok((status, last_modified).into_response());
    }

    let lines = blocking::scan(move || catalog.snapshot.json_lines(&filter)).await?;
    let client = client_of(&request.extensions);
    let body = body::start(body::whole(lines, client)).await?;
    Ok((last_modified, [(CONTENT_TYPE, JSON_LINES)], body).into_response())
}

fn check_method(method: &Method) -> Result<(), Error> {
    if method != Method::GET && method != Method::HEAD {
        return Err(Error::MethodNotAllowed);
    }
    Ok(())
}

fn valid_name(name: NameInPath) -> Result<String, Error> {
    let Path(name) = name.map_err(|_| Error::InvalidName)?;
    if !is_dns_subdomain(&name) {
        return Err(Error::InvalidName);
    }
    Ok(name)
}

fn parse_filter(uri: &Uri) -> Result<DocumentFilter, Error> {
    let Query(pairs) =
        Query::<Vec<(String, String)>>::try_from_uri(uri).map_err(|_| Error::InvalidQuery)?;
    let mut filter = DocumentFilter::default();
    // This goes backwards, so that the first of repeated values stays.
    for (key, value) in pairs.into_iter().rev() {
        match key.as_str() {
            "schema" => filter.schema = Some(value),
            "package" => filter.package = Some(value),
            "name" => filter.name = Some(value),
            _ => return Err(Error::InvalidQuery),
        }
    }
    Ok(filter)
}

fn last_modified_header(catalog: &CachedSnapshot) -> [(HeaderName, String); 1] {
    let date = httpdate::fmt_http_date(catalog.last_modified());
    [(LAST_MODIFIED, date)]
}

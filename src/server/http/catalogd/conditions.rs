//! Evaluates conditional requests for a resource that has a date and no entity tag.

use std::time::SystemTime;

use http::header::{
    IF_MATCH, IF_MODIFIED_SINCE, IF_NONE_MATCH, IF_RANGE, IF_UNMODIFIED_SINCE, RANGE,
};
use http::{HeaderMap, HeaderName, StatusCode};

/// Returns 412 or 304, if the request's preconditions call for either in place of the content.
pub fn early_status(headers: &HeaderMap, modified: SystemTime) -> Option<StatusCode> {
    let has_failed = match text(headers, IF_MATCH) {
        Some(tags) => !has_wildcard(tags),
        None => date(headers, IF_UNMODIFIED_SINCE).is_some_and(|date| modified > date),
    };
    if has_failed {
        return Some(StatusCode::PRECONDITION_FAILED);
    }
    let is_unchanged = match text(headers, IF_NONE_MATCH) {
        Some(tags) => has_wildcard(tags),
        None => date(headers, IF_MODIFIED_SINCE).is_some_and(|date| modified <= date),
    };
    is_unchanged.then_some(StatusCode::NOT_MODIFIED)
}

/// Returns the `Range` header, unless `If-Range` says that it is about other content.
pub fn range_header(headers: &HeaderMap, modified: SystemTime) -> Option<&str> {
    if text(headers, IF_RANGE).is_some() && date(headers, IF_RANGE) != Some(modified) {
        return None;
    }
    text(headers, RANGE)
}

/// An empty header counts as absent. One that is not ASCII is there, and means nothing.
fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers
        .get(name)
        .filter(|value| !value.is_empty())
        .map(|value| value.to_str().unwrap_or_default())
}

fn date(headers: &HeaderMap, name: HeaderName) -> Option<SystemTime> {
    httpdate::parse_http_date(text(headers, name)?).ok()
}

/// Tells whether a list of entity tags has a `*` outside quotes.
fn has_wildcard(tags: &str) -> bool {
    tags.split('"')
        .step_by(2)
        .any(|unquoted| unquoted.contains('*'))
}

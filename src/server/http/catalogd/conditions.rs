//! Conditional requests for a resource that has a date and no entity tag.

use std::time::SystemTime;

use http::header::{
    IF_MATCH, IF_MODIFIED_SINCE, IF_NONE_MATCH, IF_RANGE, IF_UNMODIFIED_SINCE, RANGE,
};
use http::{HeaderMap, HeaderName, StatusCode};

/// 412 or 304, if the request's preconditions call for either.
pub fn verdict(headers: &HeaderMap, modified: SystemTime) -> Option<StatusCode> {
    let has_failed = match text(headers, IF_MATCH) {
        Some(tags) => !has_wildcard(tags),
        None => date(headers, IF_UNMODIFIED_SINCE).is_some_and(|date| modified > date),
    };
    let is_unchanged = match text(headers, IF_NONE_MATCH) {
        Some(tags) => has_wildcard(tags),
        None => date(headers, IF_MODIFIED_SINCE).is_some_and(|date| modified <= date),
    };
    if has_failed {
        Some(StatusCode::PRECONDITION_FAILED)
    } else {
        is_unchanged.then_some(StatusCode::NOT_MODIFIED)
    }
}

/// The `Range` header, unless `If-Range` says that it is about other content.
pub fn range(headers: &HeaderMap, modified: SystemTime) -> Option<&str> {
    text(headers, RANGE)
        .filter(|_| text(headers, IF_RANGE).is_none() || date(headers, IF_RANGE) == Some(modified))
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

/// A `*` outside quotes.
fn has_wildcard(tags: &str) -> bool {
    tags.split('"')
        .step_by(2)
        .any(|unquoted| unquoted.contains('*'))
}

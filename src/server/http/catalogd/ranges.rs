//! Reads and answers range requests as Go's file server does.

use std::ops::Range;

use bytes::Bytes;

use super::body::{Chunks, JSON_LINES};
use super::error::Error;

/// Each range costs a seek. A request with more gets the whole body.
const MAX_RANGES: usize = 64;
/// MIME allows no longer a boundary between parts.
const MAX_BOUNDARY_LENGTH: usize = 70;

/// Returns the ranges of a `Range` header that overlap a body of `total` bytes, none of them empty.
/// No ranges means the whole body.
pub fn parse(header: &str, total: u64) -> Result<Vec<Range<u64>>, Error> {
    let specs = header.strip_prefix("bytes=").ok_or(Error::MalformedRange)?;
    let mut ranges = specs
        .split(',')
        .map(str::trim)
        .filter(|spec| !spec.is_empty())
        .map(|spec| parse_one(spec, total).ok_or(Error::MalformedRange))
        .collect::<Result<Vec<_>, _>>()?;

    let asked_for_some = !ranges.is_empty();
    ranges.retain(|range| !range.is_empty());
    if ranges.is_empty() && asked_for_some && total > 0 {
        return Err(Error::RangePastEnd { total });
    }
    if ranges.len() > MAX_RANGES || total_length(&ranges) > total {
        ranges.clear();
    }
    Ok(ranges)
}

/// Reads `FIRST-LAST`, `FIRST-` or `-LENGTH`. The range is empty if it lies past the end.
fn parse_one(spec: &str, total: u64) -> Option<Range<u64>> {
    let (first, last) = spec.split_once('-')?;
    match (first.trim(), last.trim()) {
        ("", length) => Some(total.saturating_sub(length.parse().ok()?)..total),
        (first, "") => Some(first.parse().ok()?..total),
        (first, last) => {
            let first: u64 = first.parse().ok()?;
            let last: u64 = last.parse().ok()?;
            let end = last.saturating_add(1).min(total);
            (first <= last).then_some(first..end)
        }
    }
}

fn total_length(ranges: &[Range<u64>]) -> u64 {
    ranges.iter().map(|range| range.end - range.start).sum()
}

/// A response's body, and what the headers must say of it.
pub struct Content {
    pub chunks: Chunks,
    pub length: u64,
    pub media_type: String,
    /// This is the value of `Content-Range`, which only a single range has.
    pub range: Option<String>,
}

impl Content {
    /// Lays out the answer to a request for these ranges of a catalog of `total` bytes.
    pub fn new(
        ranges: &[Range<u64>],
        total: u64,
        catalog_digest: &str,
        read: impl Fn(&Range<u64>) -> Chunks,
    ) -> Self {
        match ranges {
            [] => Self {
                chunks: read(&(0..total)),
                length: total,
                media_type: JSON_LINES.to_owned(),
                range: None,
            },
            [range] => Self {
                chunks: read(range),
                length: total_length(ranges),
                media_type: JSON_LINES.to_owned(),
                range: Some(content_range(range, total)),
            },
            _ => Self::multipart(ranges, total, &boundary(catalog_digest), read),
        }
    }

    fn multipart(
        ranges: &[Range<u64>],
        total: u64,
        boundary: &str,
        read: impl Fn(&Range<u64>) -> Chunks,
    ) -> Self {
        let mut length = total_length(ranges);
        let mut sections = Vec::new();
        for range in ranges {
            let separator = if sections.is_empty() { "" } else { "\r\n" };
            let head = format!(
                "{separator}--{boundary}\r\n\
                 Content-Range: {}\r\n\
                 Content-Type: {JSON_LINES}\r\n\r\n",
                content_range(range, total)
            );
            length += head.len() as u64;
            sections.push(text_chunk(head));
            sections.push(read(range));
        }
        let end = format!("\r\n--{boundary}--\r\n");
        length += end.len() as u64;
        sections.push(text_chunk(end));
        Self {
            chunks: Box::new(sections.into_iter().flatten()),
            length,
            media_type: format!("multipart/byteranges; boundary={boundary}"),
            range: None,
        }
    }
}

fn content_range(range: &Range<u64>, total: u64) -> String {
    format!("bytes {}-{}/{total}", range.start, range.end - 1)
}

/// A boundary must not occur in the parts, and no catalog can contain its own digest.
fn boundary(catalog_digest: &str) -> String {
    catalog_digest
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .take(MAX_BOUNDARY_LENGTH)
        .collect()
}

fn text_chunk(text: String) -> Chunks {
    Box::new(std::iter::once(Ok(Bytes::from(text))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(header: &str, total: u64) -> String {
        parse(header, total).map_or_else(|error| error.to_string(), |ranges| format!("{ranges:?}"))
    }

    #[test]
    fn ranges_are_cut_to_the_body() {
        assert_eq!(check("bytes=0-0, 5-9,,-3", 100), "[0..1, 5..10, 97..100]");
        assert_eq!(check("bytes=90-18446744073709551615", 100), "[90..100]");
        assert_eq!(check("bytes=-500", 100), "[0..100]");
        assert_eq!(check("bytes=100-,7-", 100), "[7..100]");
    }

    #[test]
    fn a_range_that_selects_nothing_is_refused() {
        for header in ["bytes=100-", "bytes=100-200", "bytes=-0"] {
            assert_eq!(
                check(header, 100),
                "invalid range: failed to overlap",
                "{header}"
            );
        }
        for header in [
            "lines=1-2",
            "bytes=5",
            "bytes=9-5",
            "bytes=-",
            "bytes=a-b",
            "bytes=--1",
        ] {
            assert_eq!(check(header, 100), "invalid range", "{header}");
        }
    }

    #[test]
    fn ranges_that_cost_more_than_the_body_get_the_body() {
        assert_eq!(check("bytes=0-,0-", 100), "[]");
        assert_eq!(
            check(&format!("bytes={}", "1-1,".repeat(MAX_RANGES + 1)), 100),
            "[]"
        );
        assert_eq!(check("bytes=0-9", 0), "[]");
    }
}

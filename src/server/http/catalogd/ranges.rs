//! Range requests, read and answered as Go's file server does.

use std::ops::Range;

use bytes::Bytes;

use super::body::Chunks;
use super::{JSON_LINES, Refusal};

/// Each range costs a seek. A request with more gets the whole body.
const MOST_RANGES: usize = 64;

/// The ranges that overlap a body of `total` bytes, none of them empty. No ranges means the whole body.
pub(super) fn parse(header: &str, total: u64) -> Result<Vec<Range<u64>>, Refusal> {
    let number = |text: &str| text.parse::<u64>().map_err(|_| Refusal::MalformedRange);
    let specs = header
        .strip_prefix("bytes=")
        .ok_or(Refusal::MalformedRange)?;
    let mut ranges = Vec::new();
    for spec in specs
        .split(',')
        .map(str::trim)
        .filter(|spec| !spec.is_empty())
    {
        let (first, last) = spec.split_once('-').ok_or(Refusal::MalformedRange)?;
        ranges.push(match (first.trim(), last.trim()) {
            ("", suffix) => total.saturating_sub(number(suffix)?)..total,
            (first, "") => number(first)?..total,
            (first, last) if number(first)? > number(last)? => return Err(Refusal::MalformedRange),
            (first, last) => number(first)?..number(last)?.saturating_add(1).min(total),
        });
    }
    let asked = ranges.len();
    ranges.retain(|range| !range.is_empty());
    if ranges.is_empty() && asked > 0 && total > 0 {
        return Err(Refusal::RangePast(total));
    }
    if ranges.len() > MOST_RANGES
        || ranges
            .iter()
            .map(|range| range.end - range.start)
            .sum::<u64>()
            > total
    {
        ranges.clear();
    }
    Ok(ranges)
}

pub(super) fn content_range(range: &Range<u64>, total: u64) -> String {
    format!("bytes {}-{}/{total}", range.start, range.end - 1)
}

/// A `multipart/byteranges` body, and its length.
pub(super) fn multipart(
    ranges: &[Range<u64>],
    total: u64,
    boundary: &str,
    slice: impl Fn(&Range<u64>) -> Chunks,
) -> (Chunks, u64) {
    let mut length: u64 = ranges.iter().map(|range| range.end - range.start).sum();
    let mut text = |text: String| -> Chunks {
        length += text.len() as u64;
        Box::new(std::iter::once(Ok(Bytes::from(text))))
    };
    let mut pieces = Vec::new();
    for range in ranges {
        let gap = if pieces.is_empty() { "" } else { "\r\n" };
        let head = format!(
            "Content-Range: {}\r\nContent-Type: {JSON_LINES}",
            content_range(range, total)
        );
        pieces.extend([
            text(format!("{gap}--{boundary}\r\n{head}\r\n\r\n")),
            slice(range),
        ]);
    }
    pieces.push(text(format!("\r\n--{boundary}--\r\n")));
    (Box::new(pieces.into_iter().flatten()), length)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(header: &str, total: u64) -> String {
        parse(header, total).map_or_else(
            |refusal| refusal.to_string(),
            |ranges| format!("{ranges:?}"),
        )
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
            check(&format!("bytes={}", "1-1,".repeat(MOST_RANGES + 1)), 100),
            "[]"
        );
        assert_eq!(check("bytes=0-9", 0), "[]");
    }
}

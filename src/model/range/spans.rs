//! A range as stretches of the order of versions, so that many versions or ranges can be searched
//! and not scanned.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use semver::BuildMetadata;

use super::{Operator, Range, Term, Version};

/// A place in the order of versions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Point {
    Lowest,
    /// Just below a version, at it, or just above it.
    Near(Version, Ordering),
    Highest,
}

impl Point {
    pub fn at(version: &Version) -> Self {
        Self::near(version, Equal)
    }

    fn near(version: &Version, side: Ordering) -> Self {
        Self::Near(
            Version {
                build: BuildMetadata::EMPTY,
                ..version.clone()
            },
            side,
        )
    }
}

impl Range {
    /// Returns the range as spans, each of which holds the versions between its two points. They
    /// rise and do not overlap.
    pub fn spans(&self) -> Vec<(Point, Point)> {
        let mut spans: Vec<_> = self
            .alternatives
            .iter()
            .flat_map(|terms| spans_of(terms))
            .collect();
        spans.sort();
        spans.dedup_by(|(low, high), (_, end)| {
            let overlaps = low <= end;
            if overlaps && high > end {
                *end = high.clone();
            }
            overlaps
        });
        spans
    }

    /// Tells whether each of its spans lies in one of the other's.
    pub fn is_within(&self, other: &Self) -> bool {
        let outer = other.spans();
        self.spans().iter().all(|(low, high)| {
            let started = outer.partition_point(|(start, _)| start <= low);
            outer[..started].last().is_some_and(|(_, end)| high <= end)
        })
    }
}

/// Returns the spans that are left when each term has cut out the versions that it refuses.
fn spans_of(terms: &[Term]) -> Vec<(Point, Point)> {
    let mut gaps = vec![(Point::Highest, Point::Highest)];
    for Term { operator, bound } in terms {
        let below = Point::near(bound, Less);
        let above = Point::near(bound, Greater);
        match operator {
            Operator::Equal => gaps.extend([(Point::Lowest, below), (above, Point::Highest)]),
            Operator::Unequal => gaps.push((below, above)),
            Operator::Below => gaps.push((below, Point::Highest)),
            Operator::AtMost => gaps.push((above, Point::Highest)),
            Operator::Above => gaps.push((Point::Lowest, above)),
            Operator::AtLeast => gaps.push((Point::Lowest, below)),
        }
    }
    gaps.sort();
    let mut spans = Vec::new();
    let mut low = Point::Lowest;
    for (start, end) in gaps {
        if low < start {
            spans.push((low.clone(), start));
        }
        low = low.max(end);
    }
    spans
}

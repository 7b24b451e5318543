//! Upgrade edges that are valid, and probably not what their author meant.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::channel::title;
use super::{Code, Findings, at};
use crate::model::names::Quoted;
use crate::model::{Bundle, Channel, Range, version};

pub(super) const RANGE_SYNTAX: &str =
    "write whole versions with no `v`, and spaces between terms, as in `>=1.0.0 <2.0.0 || 3.1.x`";

/// A package's bundles, indexed to tell a slip of the pen from a release that has left the catalog.
pub(super) struct Edges<'a> {
    bundles: &'a HashMap<&'a str, &'a Bundle>,
    in_order: &'a [Bundle],
    /// Made only if some edge has an odd name.
    by_numbers: OnceCell<HashMap<Vec<&'a str>, &'a str>>,
    /// What stands before the version in a name, such as `etcd.v`.
    stems: HashSet<&'a str>,
}

impl<'a> Edges<'a> {
    pub fn new(in_order: &'a [Bundle], bundles: &'a HashMap<&'a str, &'a Bundle>) -> Self {
        let stems = in_order
            .iter()
            .filter_map(|bundle| stem(&bundle.name))
            .collect();
        Self {
            bundles,
            in_order,
            by_numbers: OnceCell::new(),
            stems,
        }
    }

    pub fn check(&self, channel: &Channel, findings: &mut Findings) {
        for (index, entry) in channel.entries.iter().enumerate() {
            let subject = || format!("{} in {}", Quoted(&entry.name), title(channel));
            let skips = entry
                .skips
                .iter()
                .enumerate()
                .map(|(position, skip)| (Some(position), skip));
            for (position, target) in entry
                .replaces
                .iter()
                .map(|replaces| (None, replaces))
                .chain(skips)
            {
                let Some(meant) = self.near_miss(target).filter(|meant| *meant != entry.name)
                else {
                    continue;
                };
                let (verb, spot) = match position {
                    None => ("replaces", at!["entries", index, "replaces"]),
                    Some(position) => ("skips", at!["entries", index, "skips", position]),
                };
                let (target, meant) = (Quoted(target), Quoted(meant));
                let message = format!(
                    "{} {verb} {target}, which is no bundle but is nearly {meant}",
                    subject()
                );
                let hint =
                    format!("did you mean {meant}? Clusters that run it do not get this upgrade");
                findings.add(Code::NearMissEdge, channel.origin, spot, message, hint);
            }

            let (Some(written), Some(range)) = (&entry.skip_range, entry.valid_skip_range()) else {
                continue;
            };
            let mut report = |code, cause: String, hint: String| {
                let message = format!("the skipRange {} of {} {cause}", Quoted(written), subject());
                findings.add(
                    code,
                    channel.origin,
                    at!["entries", index, "skipRange"],
                    message,
                    hint,
                );
            };
            if let Some(cause) = surprise(&range) {
                report(Code::RangeQuirk, cause, RANGE_SYNTAX.to_owned());
            }
            if let Some(Ok(own)) = self
                .bundles
                .get(entry.name.as_str())
                .map(|bundle| bundle.version.strict())
                && range.extends_above(&own)
            {
                let hint = format!(
                    "OLM would move a newer release down to it: end the range with `<{own}`"
                );
                report(
                    Code::SkipRangeAboveVersion,
                    format!("reaches above its own version, {own}"),
                    hint,
                );
            }
        }
    }

    /// The bundle whose version `target` has, under a name that no bundle of the package would have.
    fn near_miss(&self, target: &str) -> Option<&'a str> {
        if self.bundles.contains_key(target)
            || stem(target).is_some_and(|stem| self.stems.contains(stem))
        {
            return None;
        }
        let numbers = numbers(target);
        let index = || {
            self.in_order
                .iter()
                .map(|bundle| (self::numbers(&bundle.name), bundle.name.as_str()))
                .collect()
        };
        let meant = self.by_numbers.get_or_init(index).get(&numbers).copied()?;
        let is_close = || crate::model::names::nearest_within(1, target, [meant]).is_some();
        (!numbers.is_empty() || is_close()).then_some(meant)
    }
}

/// How a range differs from what it seems to say, as the end of a sentence about it.
pub(super) fn surprise(range: &Range) -> Option<String> {
    match (range.quirks().first(), range.is_empty()) {
        (Some(quirk), true) => Some(format!("matches no version: {quirk}")),
        (Some(quirk), false) => Some(format!("does not mean what it seems to: {quirk}")),
        (None, true) => Some("matches no version".to_owned()),
        (None, false) => None,
    }
}

/// The numbers in a name, less trailing zeros, so that `a.v1.2` and `a-1.2.0` have the same.
fn numbers(name: &str) -> Vec<&str> {
    let mut numbers: Vec<&str> = name
        .split(|c: char| !c.is_ascii_digit())
        .filter(|run| !run.is_empty())
        .collect();
    while numbers.pop_if(|last| *last == "0").is_some() {}
    numbers
}

/// What precedes the longest valid version that the name ends in.
fn stem(name: &str) -> Option<&str> {
    let starts = name
        .match_indices(|c: char| c.is_ascii_digit())
        .map(|(start, _)| start);
    starts
        .take(32)
        .find(|&start| version::parse(&name[start..]).is_ok())
        .map(|start| &name[..start])
}

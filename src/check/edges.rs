//! Warns of upgrade edges that are valid, and probably not what their author meant.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::code::Code;
use super::finding::at;
use super::findings::Findings;
use super::wording::{RANGE_SYNTAX_HINT, channel_title, range_quirk};
use crate::model::names::{self, Quoted};
use crate::model::version::{self, Version};
use crate::model::{Bundle, Channel};

/// A version is looked for at this many digits of a name, so that a long name is not quadratic.
const MAX_VERSION_STARTS: usize = 32;

/// Indexes a package's bundles, to tell a misspelt name from a release that has left the catalog.
pub struct EdgeChecker<'a> {
    bundles: &'a [Bundle],
    by_name: &'a HashMap<&'a str, &'a Bundle>,
    /// This index of names is made only if some edge has an odd name.
    by_numbers: OnceCell<HashMap<Vec<&'a str>, &'a str>>,
    /// These stand before the version in the bundles' names, as `etcd.v` does.
    prefixes: HashSet<&'a str>,
}

impl<'a> EdgeChecker<'a> {
    pub fn new(bundles: &'a [Bundle], by_name: &'a HashMap<&'a str, &'a Bundle>) -> Self {
        let prefixes = bundles.iter().filter_map(|bundle| prefix(&bundle.name));
        Self {
            bundles,
            by_name,
            by_numbers: OnceCell::new(),
            prefixes: prefixes.collect(),
        }
    }

    pub fn check(&self, channel: &Channel, findings: &mut Findings) {
        for index in 0..channel.entries.len() {
            self.check_targets(channel, index, findings);
            self.check_skip_range(channel, index, findings);
        }
    }

    /// Checks the names in an entry's `replaces` and `skips`.
    fn check_targets(&self, channel: &Channel, index: usize, findings: &mut Findings) {
        let entry = &channel.entries[index];
        let meant_by = |target| self.near_miss(target).filter(|meant| *meant != entry.name);
        let mut report = |spot, verb: &str, target: &str, meant: &str| {
            let is_downgrade = self.is_newer(meant, &entry.name);
            let meant = Quoted(meant);
            let message = format!(
                "{} in {} {verb} {}, which is not a bundle but looks like {meant}",
                Quoted(&entry.name),
                channel_title(channel),
                Quoted(target)
            );
            let hint = if is_downgrade {
                format!("{meant} is the newer of the two, so name an older release, or none")
            } else {
                format!("did you mean {meant}? Clusters that run it do not get this upgrade")
            };
            findings.add(Code::NearMissEdge, channel.origin, spot, message, hint);
        };

        if let Some(target) = &entry.replaces
            && let Some(meant) = meant_by(target)
        {
            report(at!["entries", index, "replaces"], "replaces", target, meant);
        }
        for (position, target) in entry.skips.iter().enumerate() {
            if let Some(meant) = meant_by(target) {
                let spot = at!["entries", index, "skips", position];
                report(spot, "skips", target, meant);
            }
        }
    }

    fn check_skip_range(&self, channel: &Channel, index: usize, findings: &mut Findings) {
        let entry = &channel.entries[index];
        let (Some(written), Some(range)) = (&entry.skip_range, entry.valid_skip_range()) else {
            return;
        };
        let mut report = |code, problem: &str, hint: &str| {
            let message = format!(
                "the skipRange {} of {} in {} {problem}",
                Quoted(written),
                Quoted(&entry.name),
                channel_title(channel)
            );
            let spot = at!["entries", index, "skipRange"];
            findings.add(code, channel.origin, spot, message, hint);
        };

        if let Some(quirk) = range_quirk(&range) {
            report(Code::RangeQuirk, &quirk, RANGE_SYNTAX_HINT);
        }
        if let Some(bundle) = self.by_name.get(entry.name.as_str())
            && let Ok(own) = bundle.version.strict()
            && range.extends_above(&own)
        {
            let problem = format!("reaches above its own version, {own}");
            let hint =
                format!("OLM would downgrade a newer release to it: end the range with `<{own}`");
            report(Code::SkipRangeAboveVersion, &problem, &hint);
        }
    }

    fn is_newer(&self, name: &str, other: &str) -> bool {
        let version_of = |name| self.by_name.get(name)?.version.tolerant();
        let versions = version_of(name).zip(version_of(other));
        versions.is_some_and(|(own, other)| own.cmp_precedence(other).is_gt())
    }

    /// Finds the bundle that has the version in `target`, if `target` is not spelt as the names of
    /// the package's bundles are.
    pub fn near_miss(&self, target: &str) -> Option<&'a str> {
        if self.by_name.contains_key(target)
            || prefix(target).is_some_and(|prefix| self.prefixes.contains(prefix))
        {
            return None;
        }
        let by_numbers = self.by_numbers.get_or_init(|| {
            let names = self.bundles.iter().map(|bundle| bundle.name.as_str());
            names.map(|name| (numbers(name), name)).collect()
        });
        let target_numbers = numbers(target);
        let meant = *by_numbers.get(&target_numbers)?;
        if target_numbers.is_empty() {
            // With no numbers to go by, the names must differ in one character at most.
            return names::nearest_within(1, target, [meant]);
        }
        Some(meant)
    }
}

/// Returns the numbers in a name, less trailing zeros, so that `a.v1.2` and `a-1.2.0` agree.
fn numbers(name: &str) -> Vec<&str> {
    let mut numbers: Vec<&str> = name
        .split(|c: char| !c.is_ascii_digit())
        .filter(|digits| !digits.is_empty())
        .collect();
    while numbers.last() == Some(&"0") {
        numbers.pop();
    }
    numbers
}

/// Returns the longest valid version that a name ends in.
pub fn version_in_name(name: &str) -> Option<Version> {
    version::parse(&name[prefix(name)?.len()..]).ok()
}

/// Returns what precedes the longest valid version that the name ends in.
fn prefix(name: &str) -> Option<&str> {
    name.match_indices(|c: char| c.is_ascii_digit())
        .take(MAX_VERSION_STARTS)
        .find(|&(start, _)| version::parse(&name[start..]).is_ok())
        .map(|(start, _)| &name[..start])
}

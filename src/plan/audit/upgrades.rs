//! Warns of channels in which OLM v0 leaves a cluster behind, or moves it to a lower version.

use std::collections::HashMap;

use crate::check::{Code, Findings, Spot, at, channel_title};
use crate::model::names::Quoted;
use crate::model::version::Version;
use crate::model::{Channel, Graph};
use crate::plan::chain::{Chain, ChainError};
use crate::plan::package::{ChannelView, PackageView};
use crate::plan::reachability::HeadReachability;
use crate::plan::stuck::Stuck;

/// Finding out why an entry is stuck reads the whole channel, so only this many are explained.
const MAX_EXPLAINED_PER_CHANNEL: usize = 20;

/// Checks the channels of a package that has no errors. `documents` are those same channels as
/// they were written, which is where the findings point.
pub fn check_upgrades(package: &PackageView, documents: &[Channel], findings: &mut Findings) {
    let views: HashMap<&str, &ChannelView> = package
        .channels
        .iter()
        .map(|view| (view.name.as_str(), view))
        .collect();
    for document in documents {
        let Some(view) = views.get(document.name.as_str()) else {
            continue;
        };
        match Checker::new(package, view, document) {
            Ok(checker) => {
                checker.check_ways_to_head(findings);
                checker.check_downgrades(findings);
            }
            Err(error) => findings.add(
                Code::UnorderedChannel,
                document.origin,
                at!["name"],
                format!(
                    "OLM cannot work out the upgrade order of {}: {error}",
                    channel_title(document)
                ),
                "resolution fails in any namespace that uses the channel: make `replaces` form \
                 one chain, from a single head to the oldest release",
            ),
        }
    }
}

struct Checker<'a> {
    package: &'a PackageView,
    view: &'a ChannelView,
    document: &'a Channel,
    graph: Graph<'a>,
    /// Unlike that of `reachability`, this chain has the edges into deprecated bundles too.
    chain: Chain,
    reachability: HeadReachability<'a>,
}

impl<'a> Checker<'a> {
    fn new(
        package: &'a PackageView,
        view: &'a ChannelView,
        document: &'a Channel,
    ) -> Result<Self, ChainError> {
        let bundle_of = |name: &str| package.bundle(name).map(AsRef::as_ref);
        Ok(Self {
            package,
            view,
            document,
            graph: Graph::new(&document.entries),
            chain: Chain::new(&view.entries)?,
            reachability: HeadReachability::of(&view.entries, bundle_of)?,
        })
    }

    fn check_ways_to_head(&self, findings: &mut Findings) {
        let names = self.document.entries.iter().map(|entry| &entry.name);
        let left_behind = names
            .enumerate()
            .filter(|(_, name)| !self.reachability.reaches_head(name, self.version(name)));
        for (earlier_count, (index, name)) in left_behind.enumerate() {
            let mut message = format!(
                "a cluster that runs {} never upgrades to {}, the head of {}",
                Quoted(name),
                Quoted(self.head()),
                channel_title(self.document)
            );
            if earlier_count < MAX_EXPLAINED_PER_CHANNEL {
                message = format!("{message}: {}", self.why_left_behind(name));
            }
            let spot = at!["entries", index, "name"];
            let hint = self.hint_for_left_behind(name);
            let origin = self.document.origin;
            findings.add(Code::HeadUnreachable, origin, spot, message, hint);
        }
    }

    fn why_left_behind(&self, name: &str) -> String {
        if let Some(next) = self.next_step(name).filter(|&next| next != name) {
            return format!(
                "OLM upgrades it to {}, which does not reach the head either",
                Quoted(next)
            );
        }
        let is_deprecated = |name: &str| self.is_deprecated(name);
        let version = self.version(name);
        Stuck::diagnose(self.view, &self.chain, name, version, is_deprecated).to_string()
    }

    fn hint_for_left_behind(&self, name: &str) -> String {
        let head = Quoted(self.head());
        if self.is_deprecated(self.head()) || !self.is_newer(self.head(), name) {
            format!(
                "after {head}, publish a release that is newer than both, and upgrades from both"
            )
        } else if self.graph.skipper(name).is_some() {
            // One more skip of an entry that is skipped already leaves the chain as it is.
            format!("add {} to `skips` of {head}", Quoted(name))
        } else {
            format!("give {head} a `skipRange` that includes this version")
        }
    }

    /// Reports each `replaces` of a higher version, and each such skip that OLM follows.
    fn check_downgrades(&self, findings: &mut Findings) {
        for (index, entry) in self.document.entries.iter().enumerate() {
            let name = entry.name.as_str();
            if let Some(target) = &entry.replaces {
                let spot = at!["entries", index, "replaces"];
                self.check_edge(name, "replaces", target, spot, findings);
            }
            for (position, target) in entry.skips.iter().enumerate() {
                let is_replaced_too = entry.replaces.as_ref() == Some(target);
                if !is_replaced_too && self.next_step(target) == Some(name) {
                    let spot = at!["entries", index, "skips", position];
                    self.check_edge(name, "skips", target, spot, findings);
                }
            }
        }
    }

    fn check_edge(&self, name: &str, key: &str, target: &str, spot: Spot, findings: &mut Findings) {
        let (Some(own), Some(other)) = (self.version(name), self.version(target)) else {
            return;
        };
        if other.cmp_precedence(own).is_le() {
            return;
        }
        let mut message = format!(
            "{} in {} {key} {}, though {own} is a lower version than {other}",
            Quoted(name),
            channel_title(self.document),
            Quoted(target)
        );
        if self.next_step(target) == Some(name) {
            message += ", so OLM downgrades clusters that run the higher one";
        }
        let hint = "the newer entry must name the older one: check the name and both versions. A \
            pre-release is lower than its release";
        findings.add(Code::Downgrade, self.document.origin, spot, message, hint);
    }

    /// Returns the entry that OLM moves a release to.
    fn next_step(&self, name: &str) -> Option<&'a str> {
        let mut successors = self.reachability.chain.successors(name, self.version(name));
        let (index, _) = successors.next()?;
        Some(&self.view.entries[index].name)
    }

    fn head(&self) -> &'a str {
        &self.view.entries[self.chain.head()].name
    }

    fn version(&self, name: &str) -> Option<&'a Version> {
        self.package.bundle(name)?.version.tolerant()
    }

    fn is_newer(&self, name: &str, other: &str) -> bool {
        let versions = self.version(name).zip(self.version(other));
        versions.is_some_and(|(own, other)| own.cmp_precedence(other).is_gt())
    }

    fn is_deprecated(&self, name: &str) -> bool {
        let bundle = self.package.bundle(name);
        bundle.is_some_and(|bundle| bundle.has_deprecated_property())
    }
}

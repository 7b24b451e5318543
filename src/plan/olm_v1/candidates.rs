//! Which bundle of one catalog OLM v1 chooses. It has no channel order and no head: of the
//! installed bundle and its successors, the highest version wins.

use std::collections::{HashMap, HashSet};

use semver::Prerelease;

use super::range::without_build;
use crate::model::version::Version;
use crate::model::{Bundle, Entry};
use crate::plan::budget::Budget;
use crate::plan::error::Result;
use crate::plan::package::PackageView;
use crate::plan::successors::{Successors, Via};
use crate::plan::version_constraint::VersionConstraint;

/// Longer build metadata is not taken for a release.
const MAX_RELEASE_LENGTH: usize = 20;

/// The bundles of one catalog that a ClusterExtension's channels and range allow.
pub struct Candidates<'a> {
    /// The most preferred comes first. Of bundles that rank equally, that is the first document.
    ranked: Vec<Candidate<'a>>,
    edges: Successors,
}

/// A bundle that OLM v1 may choose. One that is in several channels is a candidate in each.
pub struct Candidate<'a> {
    pub bundle: &'a Bundle,
    /// A bundle that is in no channel is a candidate too, unless channels are named.
    pub channel: Option<&'a str>,
    pub rank: Rank,
    entry: Option<&'a Entry>,
}

/// OLM v1 prefers the highest rank, in the derived order of these fields.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub is_not_deprecated: bool,
    pub version: VersionRelease,
}

/// A version as OLM v1 compares it, in the derived order of these fields.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct VersionRelease {
    version: Version,
    /// Short build metadata. It compares as a pre-release does, except that having none is lowest.
    release: Option<Prerelease>,
}

impl<'a> Candidates<'a> {
    /// Finds the candidates in `channels`, or in the whole package if there are none.
    pub fn new(
        package: &'a PackageView,
        channels: &[impl AsRef<str>],
        constraint: Option<&VersionConstraint>,
        budget: &Budget,
    ) -> Result<Self> {
        let candidate = |bundle: &'a Bundle, channel, entry| {
            let version = bundle.version.tolerant()?;
            let is_allowed = constraint.is_none_or(|constraint| constraint.contains(version));
            is_allowed.then(|| Candidate {
                bundle,
                channel,
                rank: Rank::new(package.has_deprecation_notice(&bundle.name), version),
                entry,
            })
        };
        let mut ranked = Vec::new();
        for channel in &package.channels {
            let is_named = channels.iter().any(|name| name.as_ref() == channel.name);
            if !channels.is_empty() && !is_named {
                continue;
            }
            budget.check()?;
            for (entry, bundle) in channel.entries.iter().zip(&channel.bundles) {
                ranked.extend(candidate(bundle, Some(channel.name.as_str()), Some(entry)));
            }
        }
        if channels.is_empty() {
            let outside = bundles_in_no_channel(package);
            ranked.extend(outside.filter_map(|bundle| candidate(bundle, None, None)));
        }

        let mut positions: HashMap<&str, usize> = HashMap::new();
        for (position, bundle) in package.bundles_in_catalog_order.iter().enumerate() {
            positions.entry(&bundle.name).or_insert(position);
        }
        let position = |candidate: &Candidate<'_>| positions[candidate.bundle.name.as_str()];
        ranked.sort_by(|a, b| {
            let by_rank = b.rank.cmp(&a.rank);
            by_rank.then_with(|| position(a).cmp(&position(b)))
        });
        let entries = ranked.iter().enumerate();
        let edges = Successors::new(entries.filter_map(|(index, it)| Some((index, it.entry?))));
        Ok(Self { ranked, edges })
    }

    /// Returns the candidate that wins where edges do not count, as in a first install.
    pub fn best(&self) -> Option<&Candidate<'a>> {
        self.ranked.first()
    }

    /// Chooses among the successors of an installed bundle and the bundles of its version and
    /// release. The edge is `None` for one of the latter.
    pub fn winner(
        &self,
        installed: &str,
        version: Option<&Version>,
    ) -> Option<(&Candidate<'a>, Option<Via>)> {
        let same_version = version.and_then(|version| self.first_with(version));
        let successor = self.edges.of(installed, version).next();
        let name = |index: usize| &self.ranked[index].bundle.name;
        match (successor, same_version) {
            (Some((index, _)), Some(same)) if same < index && name(same) != name(index) => {
                Some((&self.ranked[same], None))
            }
            (Some((index, via)), _) => Some((&self.ranked[index], Some(via))),
            (None, Some(same)) => Some((&self.ranked[same], None)),
            (None, None) => None,
        }
    }

    /// Tells whether a higher successor of an installed bundle has a deprecation notice.
    pub fn has_deprecated_upgrade(&self, installed: &str, version: Option<&Version>) -> bool {
        let Some(own) = version.map(VersionRelease::new) else {
            return false;
        };
        self.edges.of(installed, version).any(|(index, _)| {
            let rank = &self.ranked[index].rank;
            !rank.is_not_deprecated && rank.version > own
        })
    }

    /// Finds the most preferred candidate with this version and release.
    fn first_with(&self, version: &Version) -> Option<usize> {
        [false, true].into_iter().find_map(|is_deprecated| {
            let rank = Rank::new(is_deprecated, version);
            let index = self.ranked.partition_point(|other| other.rank > rank);
            (self.ranked.get(index)?.rank == rank).then_some(index)
        })
    }
}

fn bundles_in_no_channel(package: &PackageView) -> impl Iterator<Item = &Bundle> {
    let entries = package.channels.iter().flat_map(|channel| &channel.entries);
    let in_channels: HashSet<&str> = entries.map(|entry| entry.name.as_str()).collect();
    let bundles = package.bundles.iter().map(AsRef::<Bundle>::as_ref);
    bundles.filter(move |bundle| !in_channels.contains(bundle.name.as_str()))
}

impl Rank {
    fn new(is_deprecated: bool, version: &Version) -> Self {
        Self {
            is_not_deprecated: !is_deprecated,
            version: VersionRelease::new(version),
        }
    }
}

impl VersionRelease {
    pub fn new(version: &Version) -> Self {
        let is_release = |release: &Prerelease| (1..=MAX_RELEASE_LENGTH).contains(&release.len());
        Self {
            version: without_build(version),
            release: Prerelease::new(&version.build).ok().filter(is_release),
        }
    }
}

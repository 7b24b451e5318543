//! Where a new release goes in its channels, and with which edges.

use super::order::Releases;
use crate::check::{self, Findings};
use crate::model::names::Quoted;
use crate::model::{Bundle, Channel, Entry, Graph, Mode, Package, PackageContents};
use crate::plan::Chain;

pub struct Newcomer<'a> {
    pub bundle: &'a Bundle,
    /// With the edges that the release declares.
    pub entry: &'a Entry,
    pub channels: &'a [String],
    pub mode: Mode,
}

/// How one channel changes.
pub struct Placement {
    pub channel: String,
    /// It goes after the others.
    pub entry: Entry,
    /// An entry that changes so that it follows the new one, with its index.
    pub rewired: Option<(usize, Entry)>,
    /// Why its edges are not those that it declares.
    pub remark: Option<String>,
}

/// Puts the release in each of its channels that lacks it. The result need not be valid: see [`judge`].
pub fn place(newcomer: &Newcomer<'_>, contents: &mut PackageContents) -> Vec<Placement> {
    if contents
        .bundles
        .iter()
        .all(|bundle| bundle.name != newcomer.bundle.name)
    {
        contents.bundles.push(newcomer.bundle.clone());
    }
    let (releases, mut placements) = (Releases::new(&contents.bundles), Vec::new());
    for name in newcomer.channels {
        let at = contents
            .channels
            .iter()
            .position(|channel| channel.name == *name)
            .unwrap_or_else(|| {
                contents.channels.push(Channel {
                    package: contents.name.clone(),
                    name: name.clone(),
                    ..Channel::default()
                });
                contents.channels.len() - 1
            });
        let channel = &mut contents.channels[at];
        if channel
            .entries
            .iter()
            .all(|entry| entry.name != newcomer.entry.name)
        {
            let placement = placement(newcomer, channel, &releases);
            placement.apply(channel);
            placements.push(placement);
        }
    }
    placements
}

/// Declares a package that is new, or changes the default channel of one that is not.
pub fn set_default_channel(contents: &mut PackageContents, channel: &str) {
    if contents.declarations.is_empty() {
        contents.declarations.push(Package {
            name: contents.name.clone(),
            ..Package::default()
        });
    }
    contents.declarations[0].default_channel = Some(channel.to_owned());
}

/// What the rules of a package and of its channels find.
pub fn judge(contents: &PackageContents) -> Findings {
    let mut findings = Findings::default();
    contents
        .channels
        .iter()
        .for_each(|channel| check::channel(channel, &mut findings));
    check::package(
        contents,
        std::slice::from_ref(&contents.name),
        &mut findings,
    );
    findings
}

impl Placement {
    fn apply(&self, channel: &mut Channel) {
        if let Some((index, entry)) = &self.rewired {
            channel.entries[*index] = entry.clone();
        }
        channel.entries.push(self.entry.clone());
    }

    fn is_valid_in(&self, channel: &Channel) -> bool {
        let (mut channel, mut findings) = (channel.clone(), Findings::default());
        self.apply(&mut channel);
        check::channel(&channel, &mut findings);
        findings.errors() == 0
    }
}

/// A declared `replaces` stands even where it forks the channel, since which release follows which is not ours to
/// guess. Only one that names a release of another channel gives way.
fn placement(newcomer: &Newcomer<'_>, channel: &Channel, releases: &Releases<'_>) -> Placement {
    let entry = if newcomer.mode == Mode::Replaces {
        newcomer.entry.clone()
    } else {
        newcomer.entry.without_edges()
    };
    let mut placement = Placement {
        channel: channel.name.clone(),
        entry,
        rewired: None,
        remark: None,
    };
    let Ok(chain) = Chain::new(&channel.entries) else {
        return placement;
    };
    if newcomer.mode == Mode::Replaces {
        let declared = placement.entry.replaces.clone().unwrap_or_default();
        let is_elsewhere = releases.bundle(&declared).is_some()
            && Graph::new(&channel.entries).find(&declared).is_none();
        if !(declared.is_empty() || is_elsewhere) || placement.is_valid_in(channel) {
            return placement;
        }
        let cause = match is_elsewhere {
            true => format!(
                "it replaces {}, which is not in this channel",
                Quoted(&declared)
            ),
            false => "it names no release to replace".to_owned(),
        };
        placement.remark = Some(format!("{cause}, so it is placed by its version"));
        if is_elsewhere && !placement.entry.skips.contains(&declared) {
            placement.entry.skips.push(declared);
        }
    }

    let Placement { entry, rewired, .. } = &mut placement;
    let own = entry.name.clone();
    let is_older = |other: &Entry| releases.compare(&other.name, &own).is_lt();
    let order: Vec<(usize, &Entry)> = chain
        .order
        .iter()
        .map(|&index| (index, &channel.entries[index]))
        .collect();
    let (newer, older) = order.split_at(
        order
            .iter()
            .position(|(_, other)| is_older(other))
            .unwrap_or(order.len()),
    );
    if newcomer.mode == Mode::SemverSkippatch && newer.is_empty() {
        let minor = |name: &str| {
            releases
                .version(name)
                .map(|version| (version.major, version.minor))
        };
        let patches = channel
            .entries
            .iter()
            .filter(|other| is_older(other) && minor(&other.name) == minor(&own));
        entry.skips = patches.map(|other| other.name.clone()).collect();
    }
    let replaced = older
        .iter()
        .map(|(_, other)| &other.name)
        .find(|name| !entry.skips.contains(name));
    entry.replaces = replaced.cloned();
    *rewired = newer.last().map(|&(index, above)| {
        let mut above = above.clone();
        // Below the last entry, a `replaces` names a release that has left the channel, and that needs its edge.
        if older.is_empty() && above.replaces.is_some() {
            above.skips.push(own);
        } else {
            above.replaces = Some(own);
        }
        (index, above)
    });
    placement
}

//! The difference between a broken channel and its mended entries, as edits for a person to make.

use std::collections::HashSet;
use std::fmt;

use super::releases::Releases;
use crate::check::{Spot, at};
use crate::model::names::Quoted;
use crate::model::{Entry, Graph};

/// More edits than this do not fit a hint, and suggest that the channel is not what it seems.
const MAX_EDITS: usize = 10;

/// Edits that mend a channel when they are all made. There is at least one.
pub struct Repair {
    edits: Vec<Edit>,
}

struct Edit {
    /// The entry has this position in the channel as it was written.
    index: usize,
    entry: String,
    change: Change,
}

enum Change {
    Rename { written: String },
    RemoveEntry,
    SetReplaces(String),
    RemoveReplaces,
    AddSkip(String),
    RemoveSkip(String),
}

impl Repair {
    /// Compares the entries. `respelt` gives each of the `written` ones its name in `mended`.
    pub(super) fn between(written: &[Entry], respelt: &[Entry], mended: &[Entry]) -> Option<Self> {
        let graph = Graph::new(mended);
        let mut edits = Vec::new();
        for (index, (old, named)) in written.iter().zip(respelt).enumerate() {
            let changes = match graph.find(&named.name) {
                Some(new) => changes(old, &mended[new]),
                None => vec![Change::RemoveEntry],
            };
            edits.extend(changes.into_iter().map(|change| Edit {
                index,
                entry: named.name.clone(),
                change,
            }));
        }
        let fits_a_hint = (1..=MAX_EDITS).contains(&edits.len());
        fits_a_hint.then_some(Self { edits })
    }

    /// Tells whether each new edge between two bundles is known to lead to a higher version. Two
    /// builds of one version could be in either order.
    pub(super) fn is_certain(&self, releases: &Releases<'_>) -> bool {
        self.edits.iter().all(|edit| match &edit.change {
            Change::SetReplaces(target) | Change::AddSkip(target) => {
                releases.bundle(target).is_none() || releases.is_newer(&edit.entry, target)
            }
            _ => true,
        })
    }

    /// Tells whether an entry is to be removed, because it has no bundle.
    pub fn removes_an_entry(&self) -> bool {
        let mut changes = self.edits.iter().map(|edit| &edit.change);
        changes.any(|change| matches!(change, Change::RemoveEntry))
    }

    /// Returns the place of the first edit in the channel's document.
    pub fn spot(&self) -> Spot {
        let Edit { index, change, .. } = &self.edits[0];
        let key = match change {
            Change::Rename { .. } | Change::RemoveEntry => "name",
            Change::SetReplaces(_) | Change::RemoveReplaces => "replaces",
            Change::AddSkip(_) | Change::RemoveSkip(_) => "skips",
        };
        at!["entries", *index, key]
    }
}

fn changes(old: &Entry, new: &Entry) -> Vec<Change> {
    let mut changes = Vec::new();
    if old.name != new.name {
        let written = old.name.clone();
        changes.push(Change::Rename { written });
    }
    if old.replaces != new.replaces {
        let target = new.replaces.clone();
        changes.push(target.map_or(Change::RemoveReplaces, Change::SetReplaces));
    }
    changes.extend(skips_only_in(old, new).map(Change::RemoveSkip));
    changes.extend(skips_only_in(new, old).map(Change::AddSkip));
    changes
}

fn skips_only_in<'a>(entry: &'a Entry, other: &'a Entry) -> impl Iterator<Item = String> + 'a {
    let mut seen: HashSet<&String> = other.skips.iter().collect();
    let skips = entry.skips.iter();
    skips.filter(move |&skip| seen.insert(skip)).cloned()
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let edits: Vec<String> = self.edits.iter().map(Edit::to_string).collect();
        f.write_str(&edits.join(", and "))
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = Quoted(&self.entry);
        match &self.change {
            Change::Rename { written } => {
                write!(f, "rename the entry {} to {entry}", Quoted(written))
            }
            Change::RemoveEntry => write!(f, "remove the entry {entry}"),
            Change::SetReplaces(target) => {
                write!(f, "set `replaces` of {entry} to {}", Quoted(target))
            }
            Change::RemoveReplaces => write!(f, "remove `replaces` of {entry}"),
            Change::AddSkip(target) => write!(f, "add {} to `skips` of {entry}", Quoted(target)),
            Change::RemoveSkip(target) => {
                write!(f, "remove {} from `skips` of {entry}", Quoted(target))
            }
        }
    }
}

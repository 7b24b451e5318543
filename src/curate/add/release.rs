//! A bundle to add, with the channels and edges that it, its release config and its user ask for.

use std::collections::BTreeMap;

use crate::model::names::non_empty;
use crate::model::release_config::TemplateRelease;
use crate::model::{Bundle, Entry, Mode, PackageContents};

/// A bundle to add, and where it asks to go.
#[derive(Debug)]
pub struct NewRelease {
    pub bundle: Bundle,
    pub channels: Vec<String>,
    /// The default channel that it declares, which counts only for a new package.
    pub default_channel: Option<String>,
    /// Where its edges come from, if a flag or a `ci.yaml` says.
    pub mode: Option<Mode>,
    /// The catalog has the bundle, and its edges are those that it has in another channel.
    pub(super) is_promotion: bool,
    /// Its entry, in any channel that has none in `entries_by_channel`.
    entry: Entry,
    entries_by_channel: BTreeMap<String, Entry>,
}

/// What a user asks for, in place of what a bundle declares.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// The channels to join. If there are none, the bundle's own stand.
    pub channels: Vec<String>,
    pub replaces: Option<Replaces>,
    /// Bundles to skip, beside those that the bundle names.
    pub skips: Vec<String>,
    /// The `skipRange` to have. An empty one stands for none.
    pub skip_range: Option<String>,
}

/// What a user says that a release replaces.
#[derive(Clone, Debug)]
pub enum Replaces {
    Nothing,
    Bundle(String),
}

impl NewRelease {
    /// Makes a release that is in no channel yet.
    pub fn new(bundle: Bundle, entry: Entry) -> Self {
        Self {
            bundle,
            channels: Vec::new(),
            default_channel: None,
            mode: None,
            is_promotion: false,
            entry,
            entries_by_channel: BTreeMap::new(),
        }
    }

    /// Makes a release of a bundle that a package has. It keeps the edges that it has in the
    /// default channel, or else in the first by name that has it.
    pub fn promoted(package: &PackageContents, name: &str) -> Option<Self> {
        let mut channels = package.channel_names().into_iter();
        let published = channels.find_map(|channel| package.channel(channel)?.entry(name));
        let entry = published.cloned().unwrap_or_else(|| Entry {
            name: name.to_owned(),
            ..Entry::default()
        });
        Some(Self {
            is_promotion: true,
            ..Self::new(package.bundle(name)?.clone(), entry)
        })
    }

    /// Takes the channels and edges from a release config. As in the pipelines that read such
    /// files, nothing of the annotations or the CSV is kept, not even `olm.skipRange`.
    pub fn follow_config(&mut self, items: &[&TemplateRelease], default_channel: Option<&str>) {
        self.channels.clear();
        self.default_channel = default_channel.map(str::to_owned);
        for (index, item) in items.iter().enumerate() {
            let entry = Entry {
                name: self.bundle.name.clone(),
                replaces: item.replaces.clone(),
                skips: item.skips.clone(),
                skip_range: item.skip_range.clone(),
            };
            for channel in &item.channels {
                self.channels.push(channel.clone());
                self.entries_by_channel
                    .insert(channel.clone(), entry.clone());
            }
            if index == 0 {
                self.entry = entry;
            }
        }
    }

    /// Puts what the user asks for in place of what the bundle declares.
    pub fn apply(&mut self, overrides: &Overrides) {
        if !overrides.channels.is_empty() {
            self.channels.clone_from(&overrides.channels);
        }
        let names_releases = overrides.replaces.is_some() || !overrides.skips.is_empty();
        // Another mode ignores the declared edges, so they must not come back with this one.
        let drops_edges = names_releases && self.mode.is_some_and(|mode| mode != Mode::Replaces);
        if names_releases {
            self.mode = Some(Mode::Replaces);
        }
        for entry in self
            .entries_by_channel
            .values_mut()
            .chain([&mut self.entry])
        {
            if drops_edges {
                *entry = entry.without_edges();
            }
            overrides.apply_to(entry);
        }
    }

    pub(super) fn entry_in(&self, channel: &str) -> &Entry {
        self.entries_by_channel.get(channel).unwrap_or(&self.entry)
    }
}

impl Overrides {
    pub fn has_edges(&self) -> bool {
        self.replaces.is_some() || !self.skips.is_empty() || self.skip_range.is_some()
    }

    /// Tells whether an entry has the edges that are asked for.
    pub fn are_met_by(&self, entry: &Entry) -> bool {
        let mut changed = entry.clone();
        self.apply_to(&mut changed);
        changed == *entry
    }

    fn apply_to(&self, entry: &mut Entry) {
        match &self.replaces {
            None => {}
            Some(Replaces::Nothing) => entry.replaces = None,
            Some(Replaces::Bundle(name)) => entry.replaces = Some(name.clone()),
        }
        for skip in &self.skips {
            if !entry.skips.contains(skip) {
                entry.skips.push(skip.clone());
            }
        }
        if let Some(range) = &self.skip_range {
            entry.skip_range = non_empty(range.clone());
        }
    }
}

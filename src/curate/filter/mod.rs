//! A smaller catalog that still works: what was selected, what joins it to a head, and what it requires.

mod choose;
mod narrowed;
mod require;
mod selection;
mod trim;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

pub use selection::{Bound, Installed, Keep, Selection, Versions};

use self::narrowed::{Narrowed, Package};
use super::Unknown;
use crate::model::Entry;
use crate::model::names::Quoted;
use crate::plan::{self, Catalog};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Unknown(#[from] Unknown),
    #[error(transparent)]
    Plan(#[from] plan::Error),
    /// The selection names what exists, but cannot be met.
    #[error("{0}")]
    Selection(String),
}

#[derive(Debug, Serialize)]
pub struct Filtered {
    /// By name.
    pub packages: Vec<Kept>,
    pub additions: Vec<Addition>,
    /// The kept bundles that OLM cannot install from the source either.
    pub uninstallable: Vec<Uninstallable>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Kept {
    pub name: String,
    pub default_channel: String,
    /// The source's default channel, if that is another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub former_default_channel: Option<String>,
    #[serde(serialize_with = "names")]
    pub channels: BTreeMap<String, Vec<Entry>>,
    pub bundles: BTreeSet<String>,
}

/// An entry that the selection did not ask for.
#[derive(Debug, Serialize)]
pub struct Addition {
    pub package: String,
    pub channel: String,
    pub bundle: String,
    pub reason: String,
}

#[derive(Debug, Serialize)]
pub struct Uninstallable {
    pub package: String,
    pub bundle: String,
    pub causes: Vec<String>,
}

fn names<S: serde::Serializer>(
    channels: &BTreeMap<String, Vec<Entry>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(channels.keys())
}

pub fn filter(source: &dyn Catalog, selection: &Selection) -> Result<Filtered, Error> {
    let mut narrowed = Narrowed {
        source,
        packages: BTreeMap::new(),
    };
    choose::apply(selection, &mut narrowed)?;
    let (mut additions, uninstallable) = require::follow(selection, &mut narrowed)?;

    let mut packages = Vec::new();
    for (name, package) in narrowed
        .packages
        .into_iter()
        .filter(|(_, package)| !package.kept.is_empty())
    {
        for (channel, trimmed) in &package.kept {
            additions.extend(trimmed.links.iter().map(|(link, user)| Addition {
                package: name.clone(),
                channel: channel.clone(),
                bundle: link.clone(),
                reason: format!("it joins {} to the channel's head", Quoted(user)),
            }));
        }
        packages.push(Kept::new(name, package));
    }
    Ok(Filtered {
        packages,
        additions,
        uninstallable,
    })
}

impl Kept {
    fn new(name: String, package: Package) -> Self {
        let default_channel = package.default_channel().to_owned();
        Self {
            name,
            bundles: package.bundles().into_iter().map(str::to_owned).collect(),
            former_default_channel: Some(package.outline.default_channel)
                .filter(|former| *former != default_channel),
            default_channel,
            channels: package
                .kept
                .into_iter()
                .map(|(name, trimmed)| (name, trimmed.entries))
                .collect(),
        }
    }
}

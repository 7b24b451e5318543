//! What `filter` keeps and why, in the shape of the JSON that it prints.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Serialize, Serializer};

use super::subset::PackageSubset;
use crate::model::Entry;
use crate::model::names::Quoted;
use crate::plan::needs::{EntryName, OperatorNeeds};

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FilterResult {
    /// The packages of which anything is kept, sorted by name.
    pub packages: Vec<KeptPackage>,
    pub additions: Vec<Addition>,
    pub uninstallable: Vec<UninstallableBundle>,
    /// The operators of the cluster that the selection names, if it names one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub operators: Vec<OperatorNeeds>,
    /// With less than the whole of these packages, OLM would do otherwise on that cluster.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub kept_whole: BTreeSet<String>,
    /// Where OLM may still do otherwise with the result than with the source.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uncertain: Vec<String>,
    /// These bundles are left out only because they are pre-releases of a minimum version.
    #[serde(skip)]
    pub just_below_minimum: BTreeSet<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct KeptPackage {
    pub name: String,
    pub default_channel: String,
    /// The source's default channel, if that is another. It is empty if the source declares none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub former_default_channel: Option<String>,
    /// The entries of each channel, with the edges that they must have in the result.
    #[serde(serialize_with = "serialize_keys")]
    pub channels: BTreeMap<String, Vec<Entry>>,
    pub bundles: BTreeSet<String>,
}

/// An entry that is kept although the selection did not ask for it.
#[derive(Clone, Debug, Serialize)]
pub struct Addition {
    pub package: String,
    pub channel: String,
    pub bundle: String,
    pub reason: String,
}

/// A kept bundle that OLM cannot install from the source either.
#[derive(Clone, Debug, Serialize)]
pub struct UninstallableBundle {
    pub package: String,
    pub bundle: String,
    pub causes: Vec<String>,
}

impl Addition {
    pub(super) fn entry(&self) -> EntryName {
        EntryName {
            package: self.package.clone(),
            channel: self.channel.clone(),
            bundle: self.bundle.clone(),
        }
    }
}

impl FilterResult {
    /// Frees the entries of every channel, which only writing the documents needs.
    pub fn clear_entries(&mut self) {
        for package in &mut self.packages {
            package
                .channels
                .values_mut()
                .for_each(|it| *it = Vec::new());
        }
    }

    /// Adds what is kept of a package, if anything is.
    pub(super) fn add_package(&mut self, package: &PackageSubset) {
        let Some(default_channel) = package.default_channel().map(str::to_owned) else {
            return;
        };
        let bundles = package.kept_bundles().map(str::to_owned).collect();
        let mut channels = BTreeMap::new();
        for (name, channel) in &package.kept {
            for connector in &channel.connectors {
                let needed_by = Quoted(&connector.needed_by);
                self.additions.push(Addition {
                    package: package.name.clone(),
                    channel: name.clone(),
                    bundle: connector.bundle.clone(),
                    reason: format!(
                        "it is on the upgrade path from {needed_by} to the channel head"
                    ),
                });
            }
            channels.insert(name.clone(), channel.entries.clone());
        }
        let source_default = package.source_default_channel.clone().unwrap_or_default();
        self.packages.push(KeptPackage {
            name: package.name.clone(),
            former_default_channel: (source_default != default_channel).then_some(source_default),
            default_channel,
            channels,
            bundles,
        });
    }
}

fn serialize_keys<S: Serializer>(
    channels: &BTreeMap<String, Vec<Entry>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(channels.keys())
}

//! The questions that planning asks of a catalog. Each is about one package, or finds packages by an index.

use super::Result;
use crate::model::{Catalog, Detail, Entry};

// TRANSITIONAL: the former questions, each of which now loads the whole package. Load it once, and delete these.
impl dyn Catalog + '_ {
    pub fn outline(&self, package: &str) -> Result<Option<Outline>> {
        let contents = self.package(package, Detail::Graph)?;
        let channels: Vec<String> = contents
            .channel_names()
            .into_iter()
            .map(str::to_owned)
            .collect();
        let default_channel = contents.default_channel().unwrap_or_default().to_owned();
        Ok((!channels.is_empty()).then_some(Outline {
            default_channel,
            channels,
        }))
    }

    /// The entries that have a bundle, by name within each document of the channel.
    pub fn listed(&self, package: &str, channel: &str) -> Result<Listed> {
        let contents = self.package(package, Detail::Graph)?;
        let bundles = contents.bundles_by_name();
        let mut listed = Listed::default();
        for document in contents
            .channels
            .iter()
            .filter(|other| other.name == channel)
        {
            let mut entries: Vec<&Entry> = document.entries.iter().collect();
            entries.sort_by_key(|entry| &entry.name);
            for entry in entries {
                if let Some(bundle) = bundles.get(entry.name.as_str()) {
                    listed.entries.push(entry.clone());
                    listed.versions.push(bundle.version.to_string());
                }
            }
        }
        Ok(listed)
    }

    /// By name.
    pub fn releases(&self, package: &str) -> Result<Vec<Release>> {
        let mut bundles = self.package(package, Detail::Graph)?.bundles;
        bundles.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(bundles
            .into_iter()
            .map(|bundle| Release {
                version: bundle.version.to_string(),
                bundle: bundle.name,
            })
            .collect())
    }

    pub fn properties(
        &self,
        package: &str,
        only: Option<&str>,
        each: &mut dyn FnMut(&str, &str, &str),
    ) -> Result<()> {
        let mut bundles = self.package(package, Detail::Properties)?.bundles;
        bundles.sort_by(|a, b| a.name.cmp(&b.name));
        bundles.dedup_by(|a, b| a.name == b.name);
        for bundle in bundles
            .iter()
            .filter(|bundle| only.is_none_or(|only| only == bundle.name))
        {
            for property in &bundle.properties {
                each(&bundle.name, &property.kind, &property.value);
            }
        }
        Ok(())
    }

    pub fn values(&self, package: &str, bundle: &str, kind: &str) -> Result<String> {
        let mut lines = String::new();
        self.properties(package, Some(bundle), &mut |_, own, value| {
            if own == kind {
                lines.extend([value, "\n"]);
            }
        })?;
        Ok(lines)
    }

    pub fn discouraged(&self, package: &str) -> Result<Vec<String>> {
        let contents = self.package(package, Detail::Graph)?;
        Ok(contents
            .bundles_with_deprecation_notice()
            .map(str::to_owned)
            .collect())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub default_channel: String,
    /// The default channel first, then the rest by name.
    pub channels: Vec<String>,
}

/// The entries of a channel that OLM sees: those that have a bundle.
#[derive(Clone, Debug, Default)]
pub struct Listed {
    pub entries: Vec<Entry>,
    /// Of each entry's bundle, as written.
    pub versions: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Release {
    pub bundle: String,
    /// As written. It may be empty.
    pub version: String,
}

impl Outline {
    pub(super) fn other_channels(&self, missing: &str) -> String {
        super::words::channels_instead_of(missing, self.channels.iter().map(String::as_str))
    }
}

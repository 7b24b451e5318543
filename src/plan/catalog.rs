//! The questions that planning asks of a catalog. Each is about one package, or finds packages by an index.

use super::words::suggestion;
use super::{Error, Result};
use crate::model::names::{Quoted, listed, nearest};
use crate::model::{Api, Entry};

pub trait Catalog {
    /// Sorted.
    fn package_names(&self) -> Result<Vec<String>>;
    /// `None` if the package has no channel.
    fn outline(&self, package: &str) -> Result<Option<Outline>>;
    fn listed(&self, package: &str, channel: &str) -> Result<Listed>;
    fn releases(&self, package: &str) -> Result<Vec<Release>>;
    /// Hands over the bundle's name, the type and the JSON value of each property that OLM sees, in order, for one
    /// bundle or for all of the package's.
    fn properties(
        &self,
        package: &str,
        bundle: Option<&str>,
        each: &mut dyn FnMut(&str, &str, &str),
    ) -> Result<()>;
    /// The values of one bundle's properties of a type, each on a line. A path asks this at every step.
    fn values(&self, package: &str, bundle: &str, kind: &str) -> Result<String> {
        let mut lines = String::new();
        self.properties(package, Some(bundle), &mut |_, own, value| {
            if own == kind {
                lines.extend([value, "\n"]);
            }
        })?;
        Ok(lines)
    }
    /// The packages in which some bundle provides the API.
    fn providers(&self, api: &Api) -> Result<Vec<String>>;
    /// The packages in which some bundle has an `olm.label`, each with that property's value.
    fn labels(&self) -> Result<Vec<(String, String)>>;
    /// The bundles that `olm.deprecations` names.
    fn discouraged(&self, package: &str) -> Result<Vec<String>>;
    /// The embedded manifests, as JSON. Most catalogs have none.
    fn manifests(&self, package: &str, bundle: &str) -> Result<Vec<String>>;
    /// The ClusterServiceVersion as JSON, or nothing.
    fn csv(&self, package: &str, bundle: &str) -> Result<String>;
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

impl dyn Catalog + '_ {
    pub(super) fn known_outline(&self, package: &str) -> Result<Outline> {
        if let Some(outline) = self.outline(package)? {
            return Ok(outline);
        }
        let near = suggestion(package, self.package_names()?.iter().map(String::as_str));
        let near = near.map(|near| format!("; {near}")).unwrap_or_default();
        Err(Error::NotFound(format!(
            "the catalog has no package {}{near}",
            Quoted(package)
        )))
    }
}

impl Outline {
    /// The position of a channel. No name means the default one.
    pub(super) fn find(&self, package: &str, channel: &str) -> Result<usize> {
        let channel = if channel.is_empty() {
            &self.default_channel
        } else {
            channel
        };
        self.channels
            .iter()
            .position(|name| name == channel)
            .ok_or_else(|| {
                let (package, others) = (Quoted(package), self.other_channels(channel));
                Error::NotFound(format!(
                    "package {package} has no channel {}; {others}",
                    Quoted(channel)
                ))
            })
    }

    pub(super) fn other_channels(&self, missing: &str) -> String {
        let all = listed(self.channels.iter().map(String::as_str));
        match nearest(missing, self.channels.iter().map(String::as_str)) {
            Some(near) => format!("did you mean {}? It has {all}", Quoted(near)),
            None => format!("it has {all}"),
        }
    }
}

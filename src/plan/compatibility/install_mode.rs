//! The install modes that a CSV supports, and those that an OperatorGroup needs.

use std::collections::HashSet;
use std::fmt;

use serde_json::Value;

use crate::plan::cluster::TargetNamespaces;
use crate::plan::json::{items, text};

/// A choice of namespaces that an operator can watch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InstallMode {
    Own,
    Single,
    Multi,
    All,
}

impl InstallMode {
    /// Returns the modes that a CSV must all support, or `None` if no CSV can run.
    pub(super) fn needed_for(targets: TargetNamespaces) -> Option<&'static [Self]> {
        Some(match targets {
            TargetNamespaces::Empty => return None,
            TargetNamespaces::All => &[Self::All],
            TargetNamespaces::Own => &[Self::Own],
            TargetNamespaces::Single => &[Self::Single],
            TargetNamespaces::Several { includes_own: true } => &[Self::Multi, Self::Own],
            TargetNamespaces::Several {
                includes_own: false,
            } => &[Self::Multi],
        })
    }

    fn as_str(self) -> &'static str {
        match self {
            Self::Own => "OwnNamespace",
            Self::Single => "SingleNamespace",
            Self::Multi => "MultiNamespace",
            Self::All => "AllNamespaces",
        }
    }
}

impl fmt::Display for InstallMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Tells whether a CSV that supports these install modes can run with these target namespaces.
pub fn supports_targets(supported: &[String], targets: TargetNamespaces) -> bool {
    let is_supported = |mode: &InstallMode| supported.iter().any(|name| name == mode.as_str());
    InstallMode::needed_for(targets).is_some_and(|needed| needed.iter().all(is_supported))
}

/// A CSV's `installModes`.
pub struct InstallModes(Vec<DeclaredMode>);

struct DeclaredMode {
    name: String,
    is_supported: bool,
}

impl InstallModes {
    pub fn read(list: &Value) -> Self {
        let modes = items(list).iter().map(|mode| DeclaredMode {
            name: text(mode, "type").to_owned(),
            is_supported: mode["supported"] == true,
        });
        Self(modes.collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn supports(&self, mode: InstallMode) -> bool {
        self.supported().any(|name| name == mode.as_str())
    }

    pub fn supports_another_than(&self, mode: InstallMode) -> bool {
        self.supported().any(|name| name != mode.as_str())
    }

    /// Returns the first mode that is listed twice.
    pub fn repeated(&self) -> Option<&str> {
        let mut seen = HashSet::new();
        let mut names = self.0.iter().map(|mode| mode.name.as_str());
        names.find(|&name| !seen.insert(name))
    }

    pub fn supported(&self) -> impl Iterator<Item = &str> {
        let supported = self.0.iter().filter(|mode| mode.is_supported);
        supported.map(|mode| mode.name.as_str())
    }
}

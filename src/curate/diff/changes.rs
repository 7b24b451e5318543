//! The differences between two catalogs, in the shape of the JSON that `diff` prints.

use std::collections::HashSet;
use std::hash::Hash;

use serde::Serialize;

use crate::plan::Via;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CatalogDiff {
    /// The stranded releases of the packages that both catalogs have.
    pub stranded: Vec<StrandedRelease>,
    /// The same of releases that the old catalog names and does not list. Only `--strict` counts
    /// them, by moving them to `stranded`.
    #[serde(skip)]
    pub stranded_unlisted: Vec<StrandedRelease>,
    pub packages: Delta<String>,
    pub changed_packages: Vec<PackageChange>,
    pub images: Delta<String>,
}

/// A release that had a way to the head of its channel, and has none in the new catalog.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StrandedRelease {
    pub package: String,
    pub channel: String,
    pub bundle: String,
    pub version: Option<String>,
    pub cause: StrandedCause,
    /// The channels of the new catalog in which it does reach the head.
    pub other_channels: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum StrandedCause {
    ChannelRemoved,
    /// OLM cannot put the channel in order.
    ChannelBroken,
    /// No entry that OLM would choose replaces it, skips it or has it in its skipRange.
    NoSuccessor,
    /// It has a successor, but the upgrades from there do not lead to the head.
    DeadEnd,
}

/// The differences in a package that both catalogs have.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PackageChange {
    pub package: String,
    /// The change of default channel. A side that declares none is empty.
    pub default_channel: Option<Change<String>>,
    pub channels: Delta<String>,
    pub changed_channels: Vec<ChannelChange>,
    pub bundles: Delta<String>,
    pub changed_bundles: Vec<BundleChange>,
    pub deprecations: Delta<DeprecationView>,
}

/// The differences in a channel. One that was added counts as changed from an empty one.
#[derive(Debug, Serialize)]
pub struct ChannelChange {
    pub channel: String,
    /// The change of heads, of which a valid channel has one.
    pub heads: Option<Change<Vec<String>>>,
    pub entries: Delta<String>,
    pub edges: Delta<DeclaredEdge>,
}

/// One `replaces`, one item of `skips` or one `skipRange`, as an entry writes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct DeclaredEdge {
    pub bundle: String,
    pub via: Via,
    /// The name of the older bundle, or the range.
    pub target: String,
}

/// The differences between two bundles of the same name.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BundleChange {
    pub bundle: String,
    /// The change of bundle image. A side that has none is empty.
    pub image: Option<Change<String>>,
    pub related_images: Delta<String>,
    /// The properties, each as its type, a space and its JSON value.
    pub properties: Delta<String>,
}

/// A notice of an `olm.deprecations` document.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct DeprecationView {
    pub schema: String,
    /// The name of the channel or bundle. It is empty in a notice for the whole package.
    pub name: String,
    pub message: String,
}

/// The items that only one of two lists has.
#[derive(Debug, Serialize)]
pub struct Delta<T> {
    pub added: Vec<T>,
    pub removed: Vec<T>,
}

/// Two values that differ.
#[derive(Debug, Serialize)]
pub struct Change<T> {
    pub old: T,
    pub new: T,
}

impl CatalogDiff {
    pub fn is_empty(&self) -> bool {
        self.packages.is_empty() && self.changed_packages.is_empty() && self.images.is_empty()
    }

    /// Tells whether a package is removed, or a bundle has another image under the same name.
    pub fn removes_or_overwrites(&self) -> bool {
        let packages = self.changed_packages.iter();
        let mut bundles = packages.flat_map(|package| &package.changed_bundles);
        !self.packages.removed.is_empty() || bundles.any(|bundle| bundle.image.is_some())
    }
}

impl PackageChange {
    pub fn is_empty(&self) -> bool {
        self.default_channel.is_none()
            && self.channels.is_empty()
            && self.changed_channels.is_empty()
            && self.bundles.is_empty()
            && self.changed_bundles.is_empty()
            && self.deprecations.is_empty()
    }
}

impl ChannelChange {
    pub fn is_empty(&self) -> bool {
        self.heads.is_none() && self.entries.is_empty() && self.edges.is_empty()
    }
}

impl BundleChange {
    pub fn is_empty(&self) -> bool {
        self.image.is_none() && self.related_images.is_empty() && self.properties.is_empty()
    }
}

impl<T> Default for Delta<T> {
    fn default() -> Self {
        Self {
            added: Vec::new(),
            removed: Vec::new(),
        }
    }
}

impl<T: Clone + Eq + Hash> Delta<T> {
    /// Compares two lists. Each result keeps the order of its side, and has no repeats.
    pub fn between(old: &[T], new: &[T]) -> Self {
        Self {
            added: difference(new, old),
            removed: difference(old, new),
        }
    }
}

impl<T> Delta<T> {
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }

    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Delta<U> {
        Delta {
            added: self.added.into_iter().map(&convert).collect(),
            removed: self.removed.into_iter().map(&convert).collect(),
        }
    }
}

impl<T: PartialEq> Change<T> {
    /// Returns `None` if the values are equal.
    pub fn between(old: T, new: T) -> Option<Self> {
        (old != new).then_some(Self { old, new })
    }
}

fn difference<T: Clone + Eq + Hash>(items: &[T], excluded: &[T]) -> Vec<T> {
    let mut seen: HashSet<&T> = excluded.iter().collect();
    let unseen = items.iter().filter(|&item| seen.insert(item));
    unseen.cloned().collect()
}

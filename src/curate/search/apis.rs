//! The APIs that a package provides, and the names by which people ask for them.

use std::collections::BTreeMap;

use crate::curate::display::OwnedCrd;
use crate::curate::order::BundleIndex;
use crate::curate::package::default_channel_head;
use crate::curate::views::ProvidedApiView;
use crate::model::{Api, Bundle, Meaning, PackageContents, Property};

/// The characters that separate a group, a version and a kind in a query.
pub const API_SEPARATORS: [char; 2] = ['/', ' '];

/// An API that some bundle of a package provides.
#[derive(Debug)]
pub struct IndexedApi {
    pub view: ProvidedApiView,
    /// The first part of its CRD's name.
    plural: String,
}

/// Lists the distinct `olm.gvk` properties of a package, in the order of their JSON.
pub fn provided_apis(contents: &PackageContents, crds: &[OwnedCrd]) -> Vec<IndexedApi> {
    let head = default_channel_head(contents);
    let order = BundleIndex::new(&contents.bundles);
    let is_head = |bundle: &Bundle| head == Some(bundle.name.as_str());

    // The last bundle that provides an API stands for it, so the head goes last.
    let mut bundles: Vec<&Bundle> = contents.bundles.iter().collect();
    bundles.sort_by(|a, b| {
        let by_version = || order.compare(&a.name, &b.name);
        is_head(a).cmp(&is_head(b)).then_with(by_version)
    });
    let mut providers: BTreeMap<&Property, (&Api, &Bundle)> = BTreeMap::new();
    for bundle in bundles {
        for property in &bundle.properties {
            if let Meaning::Provides(api) = &property.meaning {
                providers.insert(property, (api, bundle));
            }
        }
    }

    let index = |(api, bundle): (&Api, &Bundle)| IndexedApi {
        plural: plural_of(api, crds),
        view: ProvidedApiView {
            group: api.group.clone(),
            version: api.version.clone(),
            kind: api.kind.clone(),
            at_head: is_head(bundle),
            bundle: bundle.name.clone(),
            bundle_version: bundle.full_version(),
            channel: channel_with(contents, &bundle.name).map(str::to_owned),
        },
    };
    providers.into_values().map(index).collect()
}

/// Returns a channel that has the bundle, and prefers the default one.
fn channel_with<'a>(contents: &'a PackageContents, bundle: &str) -> Option<&'a str> {
    let default = contents
        .default_channel()
        .and_then(|name| contents.channel(name));
    let mut channels = default.into_iter().chain(&contents.channels);
    let channel = channels.find(|channel| channel.entry(bundle).is_some())?;
    Some(&channel.name)
}

/// Takes the plural from the CRD's name. Only one CSV of a package is read, so for an API that it
/// does not own, the plural is formed by the rules of English.
fn plural_of(api: &Api, crds: &[OwnedCrd]) -> String {
    for crd in crds {
        if let Some((plural, group)) = crd.name.split_once('.')
            && crd.kind == api.kind
            && group == api.group
        {
            return plural.to_owned();
        }
    }
    let kind = api.kind.to_lowercase();
    if ["s", "x", "ch", "sh"].iter().any(|end| kind.ends_with(end)) {
        return format!("{kind}es");
    }
    match kind.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ => format!("{kind}s"),
    }
}

impl IndexedApi {
    /// Tells whether a pattern is a name of the API, its group, `group/kind`, `group/version` or
    /// `group/version/kind`.
    pub fn matches(&self, pattern: &str) -> bool {
        let is_version = |text: &str| text.eq_ignore_ascii_case(&self.view.version);
        let parts: Vec<&str> = pattern.splitn(3, API_SEPARATORS).collect();
        match parts[..] {
            [only] => self.is_named(only) || self.is_group(only),
            [group, second] => self.is_group(group) && (self.is_kind(second) || is_version(second)),
            [group, version, kind] => {
                self.is_group(group) && is_version(version) && self.is_kind(kind)
            }
            _ => false,
        }
    }

    /// Tells whether kubectl knows the API by this name: its kind or plural, which `.group` may
    /// follow.
    pub fn is_named(&self, name: &str) -> bool {
        match name.split_once('.') {
            Some((kind, group)) => self.is_kind(kind) && self.is_group(group),
            None => self.is_kind(name),
        }
    }

    pub fn kind_and_group(&self) -> [&str; 2] {
        [&self.view.kind, &self.view.group]
    }

    pub fn crd_name(&self) -> String {
        format!("{}.{}", self.plural, self.view.group)
    }

    fn is_kind(&self, text: &str) -> bool {
        text.eq_ignore_ascii_case(&self.view.kind) || text.eq_ignore_ascii_case(&self.plural)
    }

    fn is_group(&self, text: &str) -> bool {
        text.eq_ignore_ascii_case(&self.view.group)
    }
}

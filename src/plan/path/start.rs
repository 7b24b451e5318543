//! Works out which bundle a path starts from. `replaces` and `skips` need its name, `skipRange`
//! needs its version, and the user gives only one of the two.

use super::reasons::Hint;
use super::step::BundleRef;
use crate::model::Bundle;
use crate::model::names::nearest_within;
use crate::model::version::{Version, parse_tolerant};
use crate::plan::error::{Error, Result};
use crate::plan::package::PackageView;
use crate::plan::versions::in_name;

/// Finds the start, together with a hint if it rests on a guess.
pub fn find(package: &PackageView, from: &str) -> Result<(BundleRef, Option<Hint>)> {
    if let Some(bundle) = package.bundle(from) {
        return Ok((BundleRef::of(bundle), None));
    }
    let start = match parse_tolerant(from) {
        Some(version) => match bundles_with_version(package, from, &version)[..] {
            [] => infer_name(package, &version),
            [only] => return Ok((BundleRef::of(only), None)),
            [chosen, other, ..] => {
                let hint = Hint::AmbiguousStart {
                    chosen: chosen.name.clone(),
                    other: other.name.clone(),
                };
                return Ok((BundleRef::of(chosen), Some(hint)));
            }
        },
        None => infer_version(package, from)?,
    };
    let hint = Hint::InferredStart {
        bundle: start.bundle.clone(),
        version: start.version.clone(),
    };
    Ok((start, Some(hint)))
}

/// Names a version that the catalog lacks: as some edge names it, or else like the other bundles.
fn infer_name(package: &PackageView, version: &Version) -> BundleRef {
    let has_version = |name: &&str| in_name(name).is_some_and(|(_, found)| found == *version);
    let bundle = match edge_targets(package).find(has_version) {
        Some(name) => name.to_owned(),
        None => format!("{}{version}", name_prefix(package)),
    };
    BundleRef {
        bundle,
        version: version.to_string(),
    }
}

/// Takes the version from the name of a bundle that the catalog lacks, unless the name looks like
/// a typo.
fn infer_version(package: &PackageView, name: &str) -> Result<BundleRef> {
    let version = in_name(name).map(|(_, version)| version);
    if !edge_targets(package).any(|target| target == name) {
        let unknown = |nearest: Option<&str>| Error::UnknownStart {
            package: package.name.clone(),
            start: name.to_owned(),
            nearest: nearest.map(str::to_owned),
        };
        let Some(version) = &version else {
            let names = package.bundles.iter().map(|bundle| bundle.name.as_str());
            return Err(unknown(nearest_within(name.len() / 2, name, names)));
        };
        if let Some(meant) = bundles_with_version(package, name, version).first() {
            return Err(unknown(Some(&meant.name)));
        }
    }
    Ok(BundleRef {
        bundle: name.to_owned(),
        version: version
            .map(|version| version.to_string())
            .unwrap_or_default(),
    })
}

/// Returns every name that some entry replaces or skips.
fn edge_targets(package: &PackageView) -> impl Iterator<Item = &str> {
    let entries = package.channels.iter().flat_map(|channel| &channel.entries);
    entries.flat_map(|entry| entry.predecessors())
}

/// Finds the bundles that have the version as written, or else in its canonical spelling, or else
/// with any build metadata.
fn bundles_with_version<'a>(
    package: &'a PackageView,
    written: &str,
    version: &Version,
) -> Vec<&'a Bundle> {
    let bundles = || package.bundles.iter().map(AsRef::<Bundle>::as_ref);
    for text in [written, &version.to_string()] {
        let found: Vec<&Bundle> = bundles()
            .filter(|bundle| bundle.version.as_str() == text)
            .collect();
        if !found.is_empty() {
            return found;
        }
    }
    if !version.build.is_empty() {
        return Vec::new();
    }
    let has_same_precedence = |bundle: &&Bundle| {
        let other = bundle.version.tolerant();
        other.is_some_and(|other| other.cmp_precedence(version).is_eq())
    };
    bundles().filter(has_same_precedence).collect()
}

/// Returns what the package's bundles have before the version in their names.
fn name_prefix(package: &PackageView) -> String {
    for bundle in &package.bundles {
        if let Some((version_start, _)) = in_name(&bundle.name) {
            return bundle.name[..version_start].to_owned();
        }
    }
    format!("{}.v", package.name)
}

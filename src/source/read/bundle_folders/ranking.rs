//! Puts bundles in version order.

use std::collections::HashMap;

use semver::Prerelease;

use super::header::BundleHeader;
use crate::check::{Code, Findings, at};
use crate::format::manifests::Csv;
use crate::model::Entry;
use crate::model::names::Quoted;
use crate::model::version::{self, Version};

/// opm ranks a CSV that has no version as if it had this one.
const STAND_IN_VERSION: &str = "0.0.0-z";

/// A bundle with the version that it is ranked by.
#[derive(Clone)]
pub struct RankedBundle<'a> {
    pub version: Version,
    pub header: &'a BundleHeader<'a>,
}

/// What to make of a CSV that has no version.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NoVersion {
    RanksLow,
    IsAnError,
}

/// Sorts bundles by version, then build metadata, then release, from the lowest. It reports a name
/// that comes twice, and reports and leaves out a bundle whose version is not valid.
pub fn rank<'a>(
    bundles: impl IntoIterator<Item = &'a BundleHeader<'a>>,
    no_version: NoVersion,
    findings: &mut Findings,
) -> Vec<RankedBundle<'a>> {
    let mut ranked = Vec::new();
    let mut origins_by_name = HashMap::new();
    for header in bundles {
        let csv = &header.csv;
        if let Some(other) = origins_by_name.insert(csv.name(), csv.location.origin) {
            let finding = csv.location.finding(
                Code::InvalidChannels,
                at!["metadata", "name"],
                format!("more than one bundle is named {}", Quoted(csv.name())),
                "keep one",
            );
            findings.push(finding.beside(other));
        }
        if let Some(version) = parse_version(csv, no_version, findings) {
            ranked.push(RankedBundle { version, header });
        }
    }
    ranked.sort_by_cached_key(|bundle| (bundle.version.clone(), parse_release(&bundle.header.csv)));
    ranked
}

fn parse_version(csv: &Csv, no_version: NoVersion, findings: &mut Findings) -> Option<Version> {
    let mut text = csv.version.as_str();
    if text.is_empty() && no_version == NoVersion::RanksLow {
        text = STAND_IN_VERSION;
    }
    match version::parse(text) {
        Ok(version) => Some(version),
        Err(error) => {
            let name = Quoted(csv.name());
            findings.push(csv.location.finding(
                Code::InvalidChannels,
                at!["spec", "version"],
                format!(
                    "the version {} of {name} is not valid: {error}",
                    Quoted(text)
                ),
                "write three numbers, as in `1.2.0`, with no `v`",
            ));
            None
        }
    }
}

/// Releases compare as pre-release identifiers do, and having none comes first.
fn parse_release(csv: &Csv) -> Option<Prerelease> {
    Prerelease::new(csv.release.as_deref()?).ok()
}

/// Prepares ranked bundles for linking by version. That needs versions that differ in more than
/// their build metadata, so any others are reported.
pub fn distinct_versions<'a>(
    rising: &'a [RankedBundle<'_>],
    findings: &mut Findings,
) -> Vec<(&'a Version, &'a Entry)> {
    for pair in rising.windows(2) {
        if pair[0].version.cmp_precedence(&pair[1].version).is_eq() {
            report_tie(&pair[0].header.csv, &pair[1].header.csv, findings);
        }
    }
    rising
        .iter()
        .map(|bundle| (&bundle.version, &bundle.header.csv.entry))
        .collect()
}

pub(super) fn report_tie(first: &Csv, second: &Csv, findings: &mut Findings) {
    let message = format!(
        "{} and {} have the same version, so neither comes first",
        Quoted(first.name()),
        Quoted(second.name())
    );
    let spot = at!["spec", "version"];
    let finding = second.location.finding(
        Code::InvalidChannels,
        spot,
        message,
        "raise the version of one",
    );
    findings.push(finding.beside(first.location.origin));
}

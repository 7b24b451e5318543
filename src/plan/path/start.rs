//! Which bundle the start of a path is. Edges by name need its name and `skipRange` its version, and people give one.

use super::{Start, Subject};
use crate::model::names::{Quoted, nearest_within};
use crate::model::version::Version;
use crate::plan::versions::in_name;
use crate::plan::words::did_you_mean;
use crate::plan::{Error, Release, Result, tolerant};

/// Also gives a remark, if the answer rests on a guess.
pub fn find(subject: Subject<'_>, from: &str) -> Result<(Start, Option<String>)> {
    let releases = subject.catalog.releases(subject.package)?;
    let start = |release: &Release| Start {
        bundle: release.bundle.clone(),
        version: release.version.clone(),
    };
    if let Some(release) = releases.iter().find(|release| release.bundle == from) {
        return Ok((start(release), None));
    }
    let version = tolerant(from);
    match version
        .as_ref()
        .map(|version| with_version(&releases, from, version))
        .unwrap_or_default()[..]
    {
        [] => {}
        [only] => return Ok((start(only), None)),
        [first, second, ..] => {
            let (first_name, second_name) = (Quoted(&first.bundle), Quoted(&second.bundle));
            let remark = format!(
                "this starts from {first_name}; {second_name} has that version too, so name the bundle"
            );
            return Ok((start(first), Some(remark)));
        }
    }

    let mut named = Vec::new();
    for channel in &subject.outline.channels {
        subject.budget.check()?;
        let entries = subject.catalog.listed(subject.package, channel)?.entries;
        named.extend(
            entries
                .iter()
                .flat_map(|entry| entry.predecessors())
                .map(str::to_owned),
        );
    }
    let start = match (version, in_name(from)) {
        (Some(version), _) => {
            let edge = named
                .into_iter()
                .find(|name| in_name(name).is_some_and(|(_, found)| found == version));
            let bundle =
                edge.unwrap_or_else(|| format!("{}{version}", prefix(subject.package, &releases)));
            Start {
                bundle,
                version: version.to_string(),
            }
        }
        (None, found) if named.iter().any(|name| name == from) => Start {
            bundle: from.to_owned(),
            version: found
                .map(|(_, version)| version.to_string())
                .unwrap_or_default(),
        },
        (None, Some((_, version))) => match with_version(&releases, from, &version).first() {
            Some(release) => return Err(unknown(subject.package, from, Some(&release.bundle))),
            None => Start {
                bundle: from.to_owned(),
                version: version.to_string(),
            },
        },
        (None, None) => {
            let near = nearest_within(
                from.len() / 2,
                from,
                releases.iter().map(|release| release.bundle.as_str()),
            );
            return Err(unknown(subject.package, from, near));
        }
    };
    let (bundle, version) = (Quoted(&start.bundle), Quoted(&start.version));
    let remark = format!(
        "the start is not in the catalog, so it is taken to be {bundle} with version {version}"
    );
    Ok((start, Some(remark)))
}

/// Those with the version as written, or else with its precedence.
fn with_version<'r>(releases: &'r [Release], written: &str, version: &Version) -> Vec<&'r Release> {
    let matching = |is_same: &dyn Fn(&str) -> bool| {
        releases
            .iter()
            .filter(|it| is_same(&it.version))
            .collect::<Vec<_>>()
    };
    let (same, canonical) = (matching(&|other| other == written), version.to_string());
    match matching(&|other| other == canonical) {
        _ if !same.is_empty() => same,
        equal if !equal.is_empty() || !version.build.is_empty() => equal,
        _ => matching(&|other| {
            tolerant(other).is_some_and(|other| other.cmp_precedence(version).is_eq())
        }),
    }
}

/// What the package's bundles have before the version in their names.
fn prefix(package: &str, releases: &[Release]) -> String {
    let found = releases
        .iter()
        .find_map(|release| Some(release.bundle[..in_name(&release.bundle)?.0].to_owned()));
    found.unwrap_or_else(|| format!("{package}.v"))
}

fn unknown(package: &str, from: &str, near: Option<&str>) -> Error {
    let advice = did_you_mean(near)
        .unwrap_or_else(|| "give the installed version, such as 1.2.0".to_owned());
    Error::NotFound(format!(
        "package {} has no bundle {}; {advice}",
        Quoted(package),
        Quoted(from)
    ))
}

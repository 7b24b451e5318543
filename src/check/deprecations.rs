//! The rules for a package's `olm.deprecations`.

use std::collections::{BTreeSet, HashSet};

use super::{Code, Finding, Findings, at};
use crate::model::names::Quoted;
use crate::model::{PackageContents, schema};

pub(super) fn check(contents: &PackageContents, findings: &mut Findings) {
    let Some(first) = contents.deprecations.first() else {
        return;
    };
    let package = Quoted(&contents.name);
    for again in &contents.deprecations[1..] {
        let message = format!("package {package} has more than one `olm.deprecations` document");
        let hint = "put all the entries in one";
        findings.push(
            Finding::new(
                Code::DuplicateDeprecations,
                again.origin,
                at!["package"],
                message,
                hint,
            )
            .beside(first.origin),
        );
    }

    let channels: BTreeSet<&str> = contents
        .channels
        .iter()
        .map(|channel| channel.name.as_str())
        .collect();
    let bundles: BTreeSet<&str> = contents
        .bundles
        .iter()
        .map(|bundle| bundle.name.as_str())
        .collect();
    for list in &contents.deprecations {
        let mut seen = HashSet::new();
        for (index, entry) in list.entries.iter().enumerate() {
            let written = entry.name.as_deref().unwrap_or_default();
            let name = Quoted(written);
            let absent = |noun: &str, known: &BTreeSet<&str>| {
                (!known.contains(written) && !findings.may_be_unread(written)).then(|| {
                    let hint = findings.suggest(written, known.iter().copied(), "remove the entry");
                    (
                        "name",
                        format!("refers to the {noun} {name}, which does not exist"),
                        hint,
                    )
                })
            };
            let fault = match entry.schema.as_str() {
                _ if !seen.insert((&entry.schema, &entry.name)) => Some((
                    "schema",
                    "repeats an earlier reference".to_owned(),
                    "keep one of them".to_owned(),
                )),
                schema::PACKAGE if entry.name.is_none() => None,
                schema::PACKAGE => Some((
                    "name",
                    format!("gives the package a name, {name}"),
                    "remove `name` from it".to_owned(),
                )),
                schema::CHANNEL => absent("channel", &channels),
                schema::BUNDLE => absent("bundle", &bundles),
                other => {
                    let hint = "use `olm.package`, `olm.channel` or `olm.bundle`".to_owned();
                    Some((
                        "schema",
                        format!("refers to the schema {}", Quoted(other)),
                        hint,
                    ))
                }
            };
            let mut report = |spot, cause: &str, hint: &str| {
                let message = format!("a deprecation in package {package} {cause}");
                findings.add(Code::InvalidDeprecation, list.origin, spot, message, hint);
            };
            if let Some((key, cause, hint)) = fault {
                report(at!["entries", index, "reference", key], &cause, &hint);
            }
            if entry.message.is_empty() {
                report(
                    at!["entries", index, "message"],
                    "has no message",
                    "tell users what to move to, in `message`",
                );
            }
        }
    }
}

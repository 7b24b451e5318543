//! The rules for a package's `olm.deprecations`.

use std::collections::{BTreeSet, HashSet};

use super::code::Code;
use super::finding::{Finding, Spot, at};
use super::findings::Findings;
use super::unread::UnreadNames;
use crate::model::names::Quoted;
use crate::model::{Deprecation, Deprecations, Origin, PackageContents, schema};

pub fn check(contents: &PackageContents, unread: &UnreadNames, findings: &mut Findings) {
    let [first, repeated @ ..] = &contents.deprecations[..] else {
        return;
    };
    let package = Quoted(&contents.name);
    for document in repeated {
        let message = format!("package {package} has more than one `olm.deprecations` document");
        let hint = "put all the entries in one";
        let code = Code::DuplicateDeprecations;
        let finding = Finding::new(code, document.origin, at!["package"], message, hint);
        findings.push(finding.beside(first.origin));
    }

    let checker = Checker {
        package: &contents.name,
        channels: contents.channels.iter().map(|c| c.name.as_str()).collect(),
        bundles: contents.bundles.iter().map(|b| b.name.as_str()).collect(),
        unread,
    };
    for document in &contents.deprecations {
        checker.check_document(document, findings);
    }
}

/// Holds the names that a package's deprecations may refer to.
struct Checker<'a> {
    package: &'a str,
    channels: BTreeSet<&'a str>,
    bundles: BTreeSet<&'a str>,
    unread: &'a UnreadNames,
}

impl Checker<'_> {
    fn check_document(&self, document: &Deprecations, findings: &mut Findings) {
        let origin = document.origin;
        let mut seen = HashSet::new();
        for (index, entry) in document.entries.iter().enumerate() {
            if seen.insert((&entry.schema, &entry.name)) {
                self.check_reference(origin, index, entry, findings);
            } else {
                let spot = at!["entries", index, "reference", "schema"];
                let problem = "repeats an earlier reference";
                findings.push(self.finding(origin, spot, problem, "keep one of them"));
            }
            if entry.message.is_empty() {
                let spot = at!["entries", index, "message"];
                let hint = "tell users what to move to, in `message`";
                findings.push(self.finding(origin, spot, "has no message", hint));
            }
        }
    }

    fn check_reference(
        &self,
        origin: Origin,
        index: usize,
        entry: &Deprecation,
        findings: &mut Findings,
    ) {
        let spot = |key: &str| at!["entries", index, "reference", key];
        let (noun, known) = match entry.schema.as_str() {
            schema::CHANNEL => ("channel", &self.channels),
            schema::BUNDLE => ("bundle", &self.bundles),
            schema::PACKAGE => {
                if let Some(name) = &entry.name {
                    let problem = format!("gives the package a name, {}", Quoted(name));
                    let hint = "remove `name` from it";
                    findings.push(self.finding(origin, spot("name"), &problem, hint));
                }
                return;
            }
            other => {
                let problem = format!("refers to the schema {}", Quoted(other));
                let hint = "use `olm.package`, `olm.channel` or `olm.bundle`";
                findings.push(self.finding(origin, spot("schema"), &problem, hint));
                return;
            }
        };
        let name = entry.name.as_deref().unwrap_or_default();
        if !known.contains(name) && !self.unread.contains(name) {
            let problem = format!(
                "refers to the {noun} {}, which does not exist",
                Quoted(name)
            );
            let hint = findings.suggest(name, known.iter().copied(), "remove the entry");
            findings.push(self.finding(origin, spot("name"), &problem, &hint));
        }
    }

    fn finding(&self, origin: Origin, spot: Spot, problem: &str, hint: &str) -> Finding {
        let message = format!(
            "a deprecation in package {} {problem}",
            Quoted(self.package)
        );
        Finding::new(Code::InvalidDeprecation, origin, spot, message, hint)
    }
}

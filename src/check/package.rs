//! The rules that tie a package's documents together.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use super::code::Code;
use super::deprecations;
use super::edges::EdgeChecker;
use super::finding::{Finding, at};
use super::findings::Findings;
use super::unread::UnreadNames;
use super::wording::channel_title;
use crate::model::names::{self, Quoted, listed};
use crate::model::{Bundle, Channel, Origin, Package, PackageContents};

type BundlesByName<'a> = HashMap<&'a str, &'a Bundle>;

/// Checks a package of a catalog whose documents were all readable. See [`PackageChecker`].
pub fn package(contents: &PackageContents, declared: &[String], findings: &mut Findings) {
    let unread = &UnreadNames::default();
    PackageChecker { declared, unread }.check(contents, findings);
}

/// Holds what the checks of one package need to know about the rest of the catalog.
pub struct PackageChecker<'a> {
    /// These packages have an `olm.package` document.
    pub declared: &'a [String],
    pub unread: &'a UnreadNames,
}

impl PackageChecker<'_> {
    /// Checks the references between a package's documents, each of which was checked alone before.
    pub fn check(&self, contents: &PackageContents, findings: &mut Findings) {
        let [package, repeated @ ..] = &contents.declarations[..] else {
            self.report_undeclared(contents, findings);
            return;
        };
        check_declarations(package, repeated, findings);
        self.check_default_channel(package, &contents.channels, findings);
        let bundles = check_distinct_bundles(contents, findings);
        self.check_channels(contents, &bundles, findings);
        deprecations::check(contents, self.unread, findings);
    }

    fn report_undeclared(&self, contents: &PackageContents, findings: &mut Findings) {
        let package = &contents.name;
        if self.unread.contains(package) {
            return;
        }
        let mut reported_files = HashSet::new();
        for (origin, document) in describe_documents(contents) {
            if package.is_empty() {
                let message = format!("{document} names no package");
                let hint = "set its `package`";
                findings.add(Code::UnknownPackage, origin, at!["package"], message, hint);
            } else if reported_files.insert(origin.file) {
                // One finding for each file is enough, as one change corrects them all.
                let message = format!(
                    "{document} is in package {}, which the catalog does not declare",
                    Quoted(package)
                );
                let hint = findings.suggest(
                    package,
                    self.declared.iter().map(String::as_str),
                    "add an `olm.package` document with that `name` and a `defaultChannel`",
                );
                findings.add(Code::UnknownPackage, origin, at!["package"], message, hint);
            }
        }
    }

    fn check_default_channel(
        &self,
        package: &Package,
        channels: &[Channel],
        findings: &mut Findings,
    ) {
        let name = Quoted(&package.name);
        let (spot, message) = match &package.default_channel {
            None => (
                at!["name"],
                format!("package {name} has no `defaultChannel`"),
            ),
            Some(default) => {
                let exists = channels.iter().any(|channel| channel.name == *default);
                if exists || self.unread.contains(default) {
                    return;
                }
                let default = Quoted(default);
                let message =
                    format!("the default channel {default} of package {name} does not exist");
                (at!["defaultChannel"], message)
            }
        };
        let hint = if channels.is_empty() {
            "the package has no channels: add an `olm.channel` document, \
             and name it in `defaultChannel`"
                .to_owned()
        } else {
            let names = listed(channels.iter().map(|channel| channel.name.as_str()));
            format!("set `defaultChannel` to a channel of the package; it has {names}")
        };
        findings.add(Code::DefaultChannel, package.origin, spot, message, hint);
    }

    fn check_channels(
        &self,
        contents: &PackageContents,
        bundles: &BundlesByName<'_>,
        findings: &mut Findings,
    ) {
        let edges = EdgeChecker::new(&contents.bundles, bundles);
        let mut first_origins = HashMap::new();
        let mut reported_heads = HashSet::new();
        for channel in &contents.channels {
            match first_origins.entry(&channel.name) {
                Entry::Occupied(first) => findings.push(duplicate_channel(channel, *first.get())),
                Entry::Vacant(slot) => {
                    slot.insert(channel.origin);
                }
            }
            self.check_entries_exist(channel, bundles, findings);
            edges.check(channel, findings);
            if let Some(index) = channel.head()
                && let Some(head) = bundles.get(channel.entries[index].name.as_str())
                && !head.has_csv
                && reported_heads.insert(&head.name)
            {
                findings.push(no_display_data(head, channel));
            }
        }
        for bundle in bundles_in_no_channel(contents) {
            self.report_unlisted(bundle, findings);
        }
    }

    fn check_entries_exist(
        &self,
        channel: &Channel,
        bundles: &BundlesByName<'_>,
        findings: &mut Findings,
    ) {
        for (index, entry) in channel.entries.iter().enumerate() {
            let name = entry.name.as_str();
            if name.is_empty() || bundles.contains_key(name) || self.unread.contains(name) {
                continue;
            }
            let spot = at!["entries", index, "name"];
            let message = format!(
                "{} lists {}, but the package has no such bundle",
                channel_title(channel),
                Quoted(name)
            );
            let hint = "add its `olm.bundle` document, or correct the name; if you remove the \
                entry, a newer one must skip it, or clusters that run it cannot upgrade";
            let finding = Finding::new(Code::MissingBundle, channel.origin, spot, message, hint);
            findings.push(finding.in_broken_channel(channel));
        }
    }

    fn report_unlisted(&self, bundle: &Bundle, findings: &mut Findings) {
        let package = Quoted(&bundle.package);
        let origin = bundle.origin;
        if bundle.name.is_empty() {
            let message = format!("a bundle of package {package} has no name");
            let hint = "set `name` to the name of its CSV";
            findings.add(Code::MissingName, origin, at!["name"], message, hint);
        } else if !self.unread.contains(&bundle.name) {
            let name = Quoted(&bundle.name);
            let message = format!("bundle {name} of package {package} is in no channel");
            let hint = "add it to the `entries` of a channel; \
                remove it only if it was never released, or a newer entry upgrades from it";
            findings.add(
                Code::BundleWithoutChannel,
                origin,
                at!["name"],
                message,
                hint,
            );
        }
    }
}

/// Returns the place of each document that belongs to the package, and what a message calls it.
fn describe_documents(contents: &PackageContents) -> Vec<(Origin, String)> {
    let mut documents = Vec::new();
    for bundle in &contents.bundles {
        documents.push((bundle.origin, format!("bundle {}", Quoted(&bundle.name))));
    }
    for channel in &contents.channels {
        documents.push((channel.origin, format!("channel {}", Quoted(&channel.name))));
    }
    for list in &contents.deprecations {
        documents.push((list.origin, "a list of deprecations".to_owned()));
    }
    documents
}

fn check_declarations(first: &Package, repeated: &[Package], findings: &mut Findings) {
    let name = Quoted(&first.name);
    if !names::is_dns_label(&first.name) {
        let message = format!("{name} is not a valid package name");
        let hint = "use at most 63 lower-case letters, digits and inner hyphens; no dots";
        findings.add(
            Code::InvalidPackageName,
            first.origin,
            at!["name"],
            message,
            hint,
        );
    }
    for package in repeated {
        let message = format!("package {name} is declared more than once");
        let hint = "keep one `olm.package` document; its channels and bundles can be in any file";
        let code = Code::DuplicatePackage;
        let finding = Finding::new(code, package.origin, at!["name"], message, hint);
        findings.push(finding.beside(first.origin));
    }
}

/// Reports bundles that share a name or a version, and returns the first of each name.
fn check_distinct_bundles<'a>(
    contents: &'a PackageContents,
    findings: &mut Findings,
) -> BundlesByName<'a> {
    let mut by_name = BundlesByName::new();
    let mut by_version: HashMap<String, &Bundle> = HashMap::new();
    for bundle in &contents.bundles {
        if let Some(first) = by_name.get(bundle.name.as_str()) {
            findings.push(duplicate_bundle(bundle, first));
            continue;
        }
        by_name.insert(&bundle.name, bundle);

        let version = bundle.full_version();
        if let Some(first) = by_version.get(&version) {
            findings.push(duplicate_version(bundle, first));
        } else if !version.is_empty() {
            by_version.insert(version, bundle);
        }
    }
    by_name
}

fn bundles_in_no_channel(contents: &PackageContents) -> Vec<&Bundle> {
    let listed: HashSet<&str> = contents
        .channels
        .iter()
        .flat_map(|channel| &channel.entries)
        .map(|entry| entry.name.as_str())
        .collect();
    contents
        .bundles
        .iter()
        .filter(|bundle| !listed.contains(bundle.name.as_str()))
        .collect()
}

fn duplicate_bundle(bundle: &Bundle, first: &Bundle) -> Finding {
    let package = Quoted(&bundle.package);
    let name = Quoted(&bundle.name);
    let message = format!("package {package} has more than one bundle named {name}");
    let hint = "keep one: a bundle may be in any number of channels";
    let code = Code::DuplicateBundle;
    Finding::new(code, bundle.origin, at!["name"], message, hint).beside(first.origin)
}

fn duplicate_version(bundle: &Bundle, first: &Bundle) -> Finding {
    let message = format!(
        "bundles {} and {} of package {} both have the version {}",
        Quoted(&first.name),
        Quoted(&bundle.name),
        Quoted(&bundle.package),
        Quoted(&bundle.full_version())
    );
    let hint = "correct `version` in the `olm.package` property of one";
    let code = Code::DuplicateVersion;
    Finding::new(code, bundle.origin, at!["name"], message, hint).beside(first.origin)
}

fn duplicate_channel(channel: &Channel, first: Origin) -> Finding {
    let message = format!("{} is declared more than once", channel_title(channel));
    let hint = "put all its entries in one `olm.channel` document";
    let code = Code::DuplicateChannel;
    Finding::new(code, channel.origin, at!["name"], message, hint).beside(first)
}

fn no_display_data(head: &Bundle, channel: &Channel) -> Finding {
    let name = Quoted(&head.name);
    let title = channel_title(channel);
    let message = format!("{name}, the head of {title}, has no display data");
    let hint = "the console and `kubectl get packagemanifests` will omit the channel: \
        give the bundle an `olm.csv.metadata` property";
    Finding::new(Code::NoDisplayData, head.origin, at!["name"], message, hint)
}

//! The rules that tie a package's documents together.

use std::collections::{HashMap, HashSet};

use super::channel::title;
use super::edges::Edges;
use super::{Code, Finding, Findings, at, deprecations};
use crate::model::names::{self, Quoted, listed};
use crate::model::{Bundle, Package, PackageContents};

/// `declared` is every package that has an `olm.package` document.
pub fn package(contents: &PackageContents, declared: &[String], findings: &mut Findings) {
    let Some(package) = contents.declarations.first() else {
        return undeclared(contents, declared, findings);
    };
    declaration(package, contents, findings);
    let bundles = distinct_bundles(contents, findings);
    channels(contents, &bundles, findings);
    deprecations::check(contents, findings);
}

/// One finding a file: they all have the same cure.
fn undeclared(contents: &PackageContents, declared: &[String], findings: &mut Findings) {
    if findings.may_be_unread(&contents.name) {
        return;
    }
    let bundles = contents
        .bundles
        .iter()
        .map(|bundle| (bundle.origin, format!("bundle {}", Quoted(&bundle.name))));
    let channels = contents
        .channels
        .iter()
        .map(|channel| (channel.origin, format!("channel {}", Quoted(&channel.name))));
    let deprecations = contents
        .deprecations
        .iter()
        .map(|list| (list.origin, "a list of deprecations".to_owned()));
    let mut files = HashSet::new();
    for (origin, subject) in bundles.chain(channels).chain(deprecations) {
        let (message, hint) = if contents.name.is_empty() {
            (
                format!("{subject} names no package"),
                "set its `package`".to_owned(),
            )
        } else if files.insert(origin.file) {
            let cure = "add an `olm.package` document with that `name` and a `defaultChannel`";
            let message = format!(
                "{subject} is in package {}, which the catalog does not declare",
                Quoted(&contents.name)
            );
            (
                message,
                findings.suggest(&contents.name, declared.iter().map(String::as_str), cure),
            )
        } else {
            continue;
        };
        findings.add(Code::UnknownPackage, origin, at!["package"], message, hint);
    }
}

fn declaration(package: &Package, contents: &PackageContents, findings: &mut Findings) {
    let name = Quoted(&package.name);
    if !names::is_dns_label(&package.name) {
        let hint = "use at most 63 lower-case letters, digits and inner hyphens; no dots";
        let message = format!("{name} is not a valid package name");
        findings.add(
            Code::InvalidPackageName,
            package.origin,
            at!["name"],
            message,
            hint,
        );
    }
    for again in &contents.declarations[1..] {
        let message = format!("package {name} is declared more than once");
        let hint =
            "keep one `olm.package` document; its channels and bundles may stand in any file";
        findings.push(
            Finding::new(
                Code::DuplicatePackage,
                again.origin,
                at!["name"],
                message,
                hint,
            )
            .beside(package.origin),
        );
    }

    let default = package.default_channel.as_deref().unwrap_or_default();
    let channels = || {
        contents
            .channels
            .iter()
            .map(|channel| channel.name.as_str())
    };
    if (!default.is_empty() && channels().any(|channel| channel == default))
        || findings.may_be_unread(default)
    {
        return;
    }
    let (spot, message) = if default.is_empty() {
        (
            at!["name"],
            format!("package {name} has no `defaultChannel`"),
        )
    } else {
        (
            at!["defaultChannel"],
            format!(
                "the default channel {} of package {name} does not exist",
                Quoted(default)
            ),
        )
    };
    let hint = if contents.channels.is_empty() {
        "the package has no channels: add an `olm.channel` document, and name it in `defaultChannel`".to_owned()
    } else {
        format!(
            "set `defaultChannel` to a channel of the package; it has {}",
            listed(channels())
        )
    };
    findings.add(Code::DefaultChannel, package.origin, spot, message, hint);
}

/// Reports bundles that share a name or a version, and returns the first of each name.
fn distinct_bundles<'a>(
    contents: &'a PackageContents,
    findings: &mut Findings,
) -> HashMap<&'a str, &'a Bundle> {
    let package = Quoted(&contents.name);
    let mut by_name: HashMap<&str, &Bundle> = HashMap::new();
    let mut by_version: HashMap<String, &Bundle> = HashMap::new();
    for bundle in &contents.bundles {
        let name = Quoted(&bundle.name);
        let (code, message, hint, first) = if let Some(first) = by_name.get(bundle.name.as_str()) {
            let message = format!("package {package} has more than one bundle named {name}");
            (
                Code::DuplicateBundle,
                message,
                "keep one: a bundle may be in any number of channels",
                *first,
            )
        } else {
            by_name.insert(&bundle.name, bundle);
            let version = bundle.full_version();
            let first = *by_version.entry(version.clone()).or_insert(bundle);
            if version.is_empty() || std::ptr::eq(first, bundle) {
                continue;
            }
            let (other, version) = (Quoted(&first.name), Quoted(&version));
            let message = format!(
                "bundles {other} and {name} of package {package} both have the version {version}"
            );
            (
                Code::DuplicateVersion,
                message,
                "correct `version` in the `olm.package` property of one",
                first,
            )
        };
        findings.push(
            Finding::new(code, bundle.origin, at!["name"], message, hint).beside(first.origin),
        );
    }
    by_name
}

fn channels(contents: &PackageContents, bundles: &HashMap<&str, &Bundle>, findings: &mut Findings) {
    let entries = contents
        .channels
        .iter()
        .flat_map(|channel| &channel.entries);
    let listed: HashSet<&str> = entries.map(|entry| entry.name.as_str()).collect();
    let unlisted: Vec<&Bundle> = contents
        .bundles
        .iter()
        .filter(|b| !listed.contains(b.name.as_str()))
        .collect();
    let edges = Edges::new(&contents.bundles, bundles);
    let mut first_of_name = HashMap::new();
    let mut blank_heads = HashSet::new();

    for channel in &contents.channels {
        let first = *first_of_name.entry(&channel.name).or_insert(channel);
        if !std::ptr::eq(first, channel) {
            let message = format!("{} is declared more than once", title(channel));
            let hint = "put all its entries in one `olm.channel` document";
            findings.push(
                Finding::new(
                    Code::DuplicateChannel,
                    channel.origin,
                    at!["name"],
                    message,
                    hint,
                )
                .beside(first.origin),
            );
        }
        for (index, name) in channel
            .entries
            .iter()
            .map(|entry| entry.name.as_str())
            .enumerate()
        {
            if !(name.is_empty() || bundles.contains_key(name) || findings.may_be_unread(name)) {
                let message = format!(
                    "{} lists {}, but the package has no such bundle",
                    title(channel),
                    Quoted(name)
                );
                let cure = "add its `olm.bundle` document, or remove the entry";
                let hint = findings.suggest(
                    name,
                    unlisted.iter().map(|bundle| bundle.name.as_str()),
                    cure,
                );
                findings.add(
                    Code::MissingBundle,
                    channel.origin,
                    at!["entries", index, "name"],
                    message,
                    hint,
                );
            }
        }
        edges.check(channel, findings);
        if let Some(head) = channel.head()
            && let Some(head) = bundles.get(channel.entries[head].name.as_str())
            && !head.has_csv
            && blank_heads.insert(&head.name)
        {
            let message = format!(
                "{}, the head of {}, has no display data",
                Quoted(&head.name),
                title(channel)
            );
            let hint = "the console and `kubectl get packagemanifests` will omit the channel: \
                        give the bundle an `olm.csv.metadata` property";
            findings.add(Code::NoDisplayData, head.origin, at!["name"], message, hint);
        }
    }

    for bundle in unlisted {
        if bundle.name.is_empty() {
            let message = format!("a bundle of package {} has no name", Quoted(&contents.name));
            findings.add(
                Code::MissingName,
                bundle.origin,
                at!["name"],
                message,
                "set `name` to the name of its CSV",
            );
        } else if !findings.may_be_unread(&bundle.name) {
            let message = format!(
                "bundle {} of package {} is in no channel",
                Quoted(&bundle.name),
                Quoted(&contents.name)
            );
            let hint = "add it to the `entries` of a channel, or remove it";
            findings.add(
                Code::BundleWithoutChannel,
                bundle.origin,
                at!["name"],
                message,
                hint,
            );
        }
    }
}

//! Expands the substitutes template: a whole catalog, and rebuilds that take the place of some of
//! its bundles.

use std::collections::HashMap;

use super::bundle_folders::BundleHeader;
use super::sink::{JobOutput, Sink, Stopped};
use crate::check::{Code, Finding, Findings, at};
use crate::format::fbc::{self, Content};
use crate::format::manifests::SUBSTITUTES_FOR;
use crate::format::template::Substitution;
use crate::format::template_entries::for_each_entry;
use crate::format::{EmbeddedManifests, Value, edit, parse_json};
use crate::model::names::{Quoted, did_you_mean, nearest};
use crate::model::substitution::{BuildOrder, substitute};
use crate::model::{Entry, FileId, Origin, Rules, property_type, schema};

/// A substitution that has been checked, with both bundles known by name.
struct Rebuild {
    package: String,
    base: String,
    name: String,
}

/// Each bundle's name maps to its order, which is `None` if its version is not valid.
type BundlesByName = HashMap<String, Option<BuildOrder>>;

/// Hands the template's entries to the sink, with the rebuilds in their channels.
pub fn add_entries<'a>(
    text: &'a [u8],
    file: FileId,
    substitutions: &[Substitution],
    bundles: &[BundleHeader<'_>],
    sink: &mut impl Sink<'a>,
) -> Result<(), Stopped> {
    let mut packages = bundles_by_package(text, file);
    let mut rebuilds = Vec::new();
    for substitution in substitutions {
        let bundle = &bundles[substitution.bundle.0];
        let package = packages.entry(bundle.annotations.package.clone());
        match add_rebuild(substitution, bundle, package.or_default()) {
            Ok(rebuild) => rebuilds.push(rebuild),
            Err(finding) => sink.findings().push(*finding),
        }
    }
    sink.add_job(text.len(), move |output| {
        for_each_entry(text, file, |origin, entry| {
            add_entry(origin, entry, &rebuilds, output);
        });
    })
}

/// Indexes the bundles among the entries. Their faults are reported when they are loaded.
fn bundles_by_package(text: &[u8], file: FileId) -> HashMap<String, BundlesByName> {
    let mut packages: HashMap<String, BundlesByName> = HashMap::new();
    for_each_entry(text, file, |origin, entry| {
        let document = fbc::decode(origin, entry, &mut Findings::default());
        if let Some(Content::Bundle(bundle, manifests)) = document.map(|found| found.content) {
            let is_annotated = has_substitutes_for(entry, &manifests);
            let order = BuildOrder::new(&bundle.version, bundle.release.as_deref(), is_annotated);
            let package = packages.entry(bundle.package).or_default();
            package.insert(bundle.name, order);
        }
    });
    packages
}

/// Tells whether the CSV of an `olm.bundle` has the annotation `olm.substitutesFor`.
fn has_substitutes_for(bundle: &Value<'_>, manifests: &EmbeddedManifests) -> bool {
    let is_annotated = |metadata: &Value<'_>| {
        let annotations = metadata.get_ignore_case("annotations");
        !annotations.get_exact(SUBSTITUTES_FOR).text().is_empty()
    };
    if let Some(index) = manifests.csv
        && let Ok(csv) = parse_json(&manifests.objects[index])
    {
        return is_annotated(csv.get_exact("metadata"));
    }
    let properties = bundle.get_ignore_case("properties").items();
    properties
        .iter()
        .filter(|property| property.string("type") == property_type::CSV_METADATA)
        .any(|property| is_annotated(property.get_ignore_case("value")))
}

/// Checks a substitution, and adds its bundle to the package, where a later one may take it as its
/// base.
fn add_rebuild(
    substitution: &Substitution,
    bundle: &BundleHeader<'_>,
    known: &mut BundlesByName,
) -> Result<Rebuild, Box<Finding>> {
    let refuse = |key: &str, message: String, hint: &str| {
        let location = substitution.location.child(key);
        Box::new(location.finding(Code::InvalidTemplate, at![], message, hint))
    };
    let csv = &bundle.csv;
    let package = &bundle.annotations.package;
    let name = Quoted(csv.name());
    let base = Quoted(&substitution.base);

    let Some(base_order) = known.get(&substitution.base) else {
        let mut names: Vec<&str> = known.keys().map(String::as_str).collect();
        names.sort_unstable();
        let hint = did_you_mean(nearest(&substitution.base, names));
        let usual = "name a bundle of `entries`, or one that an earlier substitution adds";
        let message = format!("package {} has no bundle {base}", Quoted(package));
        return Err(refuse("base", message, hint.as_deref().unwrap_or(usual)));
    };
    if known.contains_key(csv.name()) {
        let message = format!("the catalog has a bundle {name} already");
        let hint = "give the rebuild a name of its own, or remove a substitution that is done";
        return Err(refuse("name", message, hint));
    }
    let order = BuildOrder::new(&csv.version, csv.release.as_deref(), csv.is_substitute);
    let version_hint = "write a version such as `1.2.3`, and a release such as `1`";
    if base_order.is_none() {
        let message = format!("{base} has no valid version or release");
        return Err(refuse("base", message, version_hint));
    }
    if order.is_none() {
        let message = format!("{name} has no valid version or release");
        return Err(refuse("name", message, version_hint));
    }
    if order <= *base_order {
        let message = format!("{name} is not newer than its base {base}");
        let hint = "give its CSV a higher `spec.release`, or a higher `spec.version`";
        return Err(refuse("name", message, hint));
    }
    known.insert(csv.name().to_owned(), order);
    Ok(Rebuild {
        package: package.clone(),
        base: substitution.base.clone(),
        name: csv.name().to_owned(),
    })
}

fn add_entry(origin: Origin, entry: &Value<'_>, rebuilds: &[Rebuild], output: &mut dyn JobOutput) {
    let Some(changed) = changed_channel(origin, entry, rebuilds, output.findings()) else {
        return output.add_document(origin, entry, &Rules::FileBased);
    };
    let mut channel = entry.clone();
    let entries = changed.iter().map(edit::document::entry);
    channel.set_ignore_case("entries", Value::list(entries));
    output.add_document(origin, &channel, &Rules::FileBased);
}

/// Returns the new entries of a channel that the rebuilds change, and `None` for any other
/// document.
fn changed_channel(
    origin: Origin,
    value: &Value<'_>,
    rebuilds: &[Rebuild],
    findings: &mut Findings,
) -> Option<Vec<Entry>> {
    if value.string("schema") != schema::CHANNEL {
        return None;
    }
    let mut found = Findings::default();
    let Content::Channel(channel) = fbc::decode(origin, value, &mut found)?.content else {
        return None;
    };
    let mut entries = channel.entries.clone();
    for rebuild in rebuilds {
        if rebuild.package == channel.package {
            substitute(&mut entries, &rebuild.base, &rebuild.name);
        }
    }
    if entries == channel.entries || found.errors() > 0 {
        return None;
    }
    // The load will not see a misspelt key of an entry that is written anew.
    findings.append(found);
    Some(entries)
}

//! Expands the substitutes template: a whole catalog, and rebuilds that take the place of some of
//! its bundles.

use std::collections::HashMap;

use super::bundle_folders::BundleHeader;
use super::shared::document_files::generated_json;
use super::sink::{Sink, Stopped};
use crate::check::{Code, Finding, Findings, at};
use crate::format::fbc::{self, Content};
use crate::format::manifests::SUBSTITUTES_FOR;
use crate::format::template::{Substitutes, Substitution};
use crate::format::{EmbeddedManifests, Value, canonical, edit, parse_json};
use crate::model::names::{Quoted, did_you_mean, nearest};
use crate::model::substitution::{BuildOrder, substitute};
use crate::model::{FileId, Origin, Rules, property_type, schema};

/// A substitution that has been checked, with both bundles known by name.
struct Rebuild<'a> {
    package: &'a str,
    base: &'a str,
    name: &'a str,
}

/// Each bundle's name maps to its order, which is `None` if its version is not valid.
type BundlesByName = HashMap<String, Option<BuildOrder>>;

/// Hands the template's own documents to the sink, with the rebuilds in their channels.
pub fn add_documents<'a>(
    template: &Substitutes,
    file: FileId,
    bundles: &[BundleHeader<'_>],
    sink: &mut impl Sink<'a>,
) -> Result<(), Stopped> {
    let mut packages = bundles_by_package(&template.documents, file);
    let mut rebuilds = Vec::new();
    for substitution in &template.substitutions {
        let bundle = &bundles[substitution.bundle.0];
        let package = packages.entry(bundle.annotations.package.clone());
        match add_rebuild(substitution, bundle, package.or_default()) {
            Ok(rebuild) => rebuilds.push(rebuild),
            Err(finding) => sink.findings().push(*finding),
        }
    }
    for json in &template.documents {
        let rewritten = with_rebuilds(json, &rebuilds, file, sink.findings());
        let json = rewritten.unwrap_or_else(|| json.clone());
        sink.add_document(generated_json(file, json.into_bytes()), Rules::FileBased)?;
    }
    Ok(())
}

/// Indexes the bundles among the documents. Their faults are reported when they are loaded.
fn bundles_by_package(documents: &[String], file: FileId) -> HashMap<String, BundlesByName> {
    let mut packages: HashMap<String, BundlesByName> = HashMap::new();
    for value in documents.iter().filter_map(|json| parse_json(json).ok()) {
        let document = fbc::decode(Origin::file(file), &value, &mut Findings::default());
        if let Some(Content::Bundle(bundle, manifests)) = document.map(|found| found.content) {
            let is_annotated = has_substitutes_for(&value, &manifests);
            let order = BuildOrder::new(&bundle.version, bundle.release.as_deref(), is_annotated);
            let package = packages.entry(bundle.package).or_default();
            package.insert(bundle.name, order);
        }
    }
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
fn add_rebuild<'a>(
    substitution: &'a Substitution,
    bundle: &'a BundleHeader<'_>,
    known: &mut BundlesByName,
) -> Result<Rebuild<'a>, Box<Finding>> {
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
        package,
        base: &substitution.base,
        name: csv.name(),
    })
}

/// Returns the new JSON of a channel that the rebuilds change, and `None` for any other document.
fn with_rebuilds(
    json: &str,
    rebuilds: &[Rebuild<'_>],
    file: FileId,
    findings: &mut Findings,
) -> Option<String> {
    let value = parse_json(json).ok()?;
    if value.string("schema") != schema::CHANNEL {
        return None;
    }
    let mut found = Findings::default();
    let document = fbc::decode(Origin::file(file), &value, &mut found)?;
    let Content::Channel(channel) = document.content else {
        return None;
    };
    let mut entries = channel.entries.clone();
    for rebuild in rebuilds {
        if rebuild.package == channel.package {
            substitute(&mut entries, rebuild.base, rebuild.name);
        }
    }
    if entries == channel.entries || found.errors() > 0 {
        return None;
    }
    // The load will not see a misspelt key of an entry that is written anew.
    findings.append(found);
    let mut rewritten = value.clone();
    let entries = entries.iter().map(edit::document::entry);
    rewritten.set_ignore_case("entries", Value::list(entries));
    Some(canonical::to_string(&rewritten))
}

//! Rewrites the source's documents to what a filter has kept. Whatever else they hold stays.

use std::collections::HashMap;

use crate::curate::filter::{FilterResult, KeptPackage};
use crate::format::edit::document;
use crate::format::{Value, canonical, parse_json};
use crate::model::{Entry, schema};
use crate::publish::render::StoredJson;
use crate::store::{self, DocumentHeader, Snapshot};

/// Returns the documents of the result in the source's order. Each is read when it is asked for.
pub(super) fn kept(
    snapshot: &Snapshot,
    filtered: &FilterResult,
) -> Result<impl Iterator<Item = StoredJson> + Send, store::Error> {
    let packages: HashMap<&str, &KeptPackage> = filtered
        .packages
        .iter()
        .map(|package| (package.name.as_str(), package))
        .collect();
    let headers = snapshot.document_headers()?.into_iter();
    Ok(headers.filter_map(move |header| {
        let package = packages.get(header.package.as_str()).copied();
        rewrite(snapshot, &header, package).transpose()
    }))
}

/// Returns a document as the result has it, or `None` if the result lacks it.
fn rewrite(
    snapshot: &Snapshot,
    header: &DocumentHeader,
    package: Option<&KeptPackage>,
) -> Result<Option<Vec<u8>>, store::Error> {
    if !is_kept(header, package) {
        return Ok(None);
    }
    let json = snapshot.document_json(header)?;
    let schema = header.schema.as_str();
    let (Some(package), schema::PACKAGE | schema::CHANNEL | schema::DEPRECATIONS) =
        (package, schema)
    else {
        return Ok(Some(json));
    };

    let text = String::from_utf8_lossy(&json);
    let mut document = parse_json(&text)?;
    if schema == schema::PACKAGE {
        document.set_ignore_case("defaultChannel", package.default_channel.as_str().into());
    } else {
        let entries = document.get_ignore_case("entries").items();
        let entries = if schema == schema::CHANNEL {
            kept_channel_entries(entries, &package.channels[&header.name])
        } else {
            kept_deprecations(entries, package)
        };
        if entries.is_empty() {
            return Ok(None);
        }
        document.set_ignore_case("entries", Value::List(entries));
    }
    Ok(Some(canonical::to_bytes(&document, json.len())))
}

/// Custom documents stay with their package, and those of no package stay too.
fn is_kept(header: &DocumentHeader, package: Option<&KeptPackage>) -> bool {
    let schema = header.schema.as_str();
    match package {
        Some(package) => keeps(package, schema, &header.name),
        None => header.package.is_empty() && !schema::ALL.contains(&schema),
    }
}

/// Tells whether a kept package still has the thing with this schema and name.
fn keeps(package: &KeptPackage, schema: &str, name: &str) -> bool {
    match schema {
        schema::BUNDLE => package.bundles.contains(name),
        schema::CHANNEL => package.channels.contains_key(name),
        _ => true,
    }
}

/// Returns the kept entries, with their new edges, in the source's order.
fn kept_channel_entries<'a>(source: &[Value<'_>], kept: &'a [Entry]) -> Vec<Value<'a>> {
    let mut by_name: HashMap<&str, &Entry> = kept
        .iter()
        .map(|entry| (entry.name.as_str(), entry))
        .collect();
    source
        .iter()
        .filter_map(|entry| by_name.remove(entry.get_ignore_case("name").text()))
        .map(document::entry)
        .collect()
}

fn kept_deprecations<'a>(notices: &[Value<'a>], package: &KeptPackage) -> Vec<Value<'a>> {
    let mut kept = Vec::new();
    for notice in notices {
        let subject = notice.get_ignore_case("reference");
        let schema = subject.get_ignore_case("schema").text();
        let name = subject.get_ignore_case("name").text();
        if keeps(package, schema, name) {
            kept.push(notice.clone());
        }
    }
    kept
}

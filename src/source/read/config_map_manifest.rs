//! Reads the manifest of a ConfigMap catalog. The file may hold several such catalogs, and other
//! objects too, such as the CatalogSource.

use super::shared::config_map::{ConfigMap, KEYS, ListText};
use super::shared::whole_file;
use super::sink::{Sink, Stopped};
use crate::check::{Code, Findings, at};
use crate::format::manifests::{CONFIG_MAP_KIND, ValueLocation};
use crate::format::{DocumentKind, Splitter, Value};
use crate::model::{FileId, Origin};
use crate::source::files::FileTable;

pub fn read<'a>(file: FileId, files: &FileTable, sink: &mut impl Sink<'a>) -> Result<(), Stopped> {
    let Some(text) = whole_file::read(file, files, sink.findings()) else {
        return Ok(());
    };
    let mut config_maps = parse(&text, file, sink.findings());
    if !config_maps.iter().any(ConfigMap::is_catalog) {
        let location = match config_maps.pop() {
            Some(last) => last.location,
            None => ValueLocation::root(Origin::file(file)),
        };
        sink.findings().push(location.finding(
            Code::UnknownSource,
            at![],
            "this ConfigMap is not a catalog: it has no `customResourceDefinitions`, \
             `clusterServiceVersions` or `packages`",
            "if its keys are the files of a file-based catalog, mount it and give that folder",
        ));
    }
    for config_map in config_maps.into_iter().filter(ConfigMap::is_catalog) {
        config_map.read(sink)?;
    }
    Ok(())
}

/// Returns every ConfigMap of a file. The parser's warnings are dropped, since they are about how
/// opm reads a file-based catalog.
fn parse(text: &[u8], file: FileId, findings: &mut Findings) -> Vec<ConfigMap> {
    let mut config_maps = Vec::new();
    let mut splitter = Splitter::new(text, file, false);
    while let Ok(Some(document)) = splitter.next_document() {
        let mut found = Findings::default();
        document.parse(&mut found, &mut |origin, value, found| {
            collect(&ValueLocation::root(origin), value, &mut config_maps, found);
        });
        for error in found.kept_errors() {
            findings.push(error.clone());
        }
    }
    config_maps
}

/// Adds an object if it is a ConfigMap, and those among its items if it is a `List`.
fn collect(
    location: &ValueLocation,
    object: &Value<'_>,
    config_maps: &mut Vec<ConfigMap>,
    findings: &mut Findings,
) {
    for (index, item) in object.get_exact("items").items().iter().enumerate() {
        collect(
            &location.child("items").child(index),
            item,
            config_maps,
            findings,
        );
    }
    if DocumentKind::of(object).has_schema() {
        findings.push(location.finding(
            Code::MixedSource,
            at![],
            "this is part of a file-based catalog, in a file of Kubernetes objects",
            "give each kind as a SOURCE of its own",
        ));
    } else if object.get_exact("kind").text() == CONFIG_MAP_KIND {
        let location = location.child("data");
        let data = object.get_exact("data");
        let lists = KEYS.map(|key| embedded_list(data, key, &location, findings));
        config_maps.push(ConfigMap { location, lists });
    }
}

fn embedded_list(
    data: &Value<'_>,
    key: &str,
    location: &ValueLocation,
    findings: &mut Findings,
) -> Option<ListText> {
    let value = data.find_ignore_case(key)?;
    if !matches!(value, Value::Text(_) | Value::Null) {
        findings.push(location.finding(
            Code::InvalidConfigMap,
            at![key],
            format!(
                "`{key}` is {}, but a ConfigMap holds only strings",
                value.noun()
            ),
            "put `|-` after the key",
        ));
    }
    Some(ListText {
        text: value.text().into(),
        file: location.file(),
        embedded_at: Some(location.child(key)),
    })
}

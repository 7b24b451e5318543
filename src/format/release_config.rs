//! Parses a bundle's `release-config.yaml`, and the part of `ci.yaml` that goes with it. With these
//! the community and certification pipelines put a release in a file-based catalog.

use super::manifests::ValueLocation;
use super::{Value, template};
use crate::check::{Code, Findings, at};
use crate::model::names::{Quoted, listed, non_empty};
use crate::model::release_config::{CatalogMapping, ReleaseConfig, TemplateRelease};

const TEMPLATES: &str = "catalog_templates";
const ROOT_KEYS: [&str; 3] = [TEMPLATES, "defaultChannel", "merge"];
const TEMPLATE_KEYS: [&str; 5] = [
    "template_name",
    "channels",
    "replaces",
    "skips",
    "skipRange",
];

/// Reads a `release-config.yaml`, and reports whatever the pipelines would refuse or pass over.
pub fn read(location: &ValueLocation, file: &Value<'_>, findings: &mut Findings) -> ReleaseConfig {
    let mut reader = Reader { findings };
    reader.check_keys(location, file, &ROOT_KEYS);
    let items = file.get_exact(TEMPLATES).items();
    if items.is_empty() {
        let message = format!("`{TEMPLATES}` lists no template");
        let hint = "list each template there, with its `template_name` and `channels`";
        reader.report(&location.child(TEMPLATES), message, hint);
    }
    let mut templates = Vec::new();
    for (index, item) in items.iter().enumerate() {
        templates.push(reader.template(&location.child(TEMPLATES).child(index), item));
    }
    ReleaseConfig {
        default_channel: reader.text(location, file, "defaultChannel"),
        templates,
        mappings: Vec::new(),
    }
}

/// Reads from a `ci.yaml` which catalogs are rendered from which template.
pub fn read_mappings(file: &Value<'_>) -> Vec<CatalogMapping> {
    let mapping = |item: &Value<'_>| {
        let catalogs = item.get_exact("catalog_names").items().iter();
        CatalogMapping {
            template: item.string("template_name"),
            catalogs: catalogs.map(|name| name.text().to_owned()).collect(),
            is_semver: item.get_exact("type").text() == template::SEMVER,
        }
    };
    let items = file.get_exact("fbc").get_exact("catalog_mapping").items();
    items.iter().map(mapping).collect()
}

struct Reader<'a> {
    findings: &'a mut Findings,
}

impl Reader<'_> {
    fn template(&mut self, location: &ValueLocation, item: &Value<'_>) -> TemplateRelease {
        self.check_keys(location, item, &TEMPLATE_KEYS);
        let errors_before = self.findings.errors();
        let name = self.text(location, item, "template_name");
        let channels = self.texts(location, item, "channels");
        if self.findings.errors() == errors_before && (name.is_none() || channels.is_empty()) {
            let message = "this item needs a `template_name` and some `channels`";
            let hint = "name the template's file, and list the channels that the bundle joins";
            self.report(location, message, hint);
        }
        TemplateRelease {
            template: name.unwrap_or_default(),
            channels,
            replaces: self.text(location, item, "replaces"),
            skips: self.texts(location, item, "skips"),
            skip_range: self.text(location, item, "skipRange"),
        }
    }

    fn text(&mut self, location: &ValueLocation, map: &Value<'_>, key: &str) -> Option<String> {
        self.scalar(&location.child(key), map.get_exact(key))
    }

    fn texts(&mut self, location: &ValueLocation, map: &Value<'_>, key: &str) -> Vec<String> {
        let location = location.child(key);
        let list = map.get_exact(key);
        if !matches!(list, Value::List(_) | Value::Null) {
            let message = format!("`{key}` is {}, not a list", list.noun());
            self.report(&location, message, "put it in square brackets");
        }
        let items = list.items().iter().enumerate();
        items
            .filter_map(|(index, item)| self.scalar(&location.child(index), item))
            .collect()
    }

    /// Returns a scalar as it is spelt, so that a bare `4.10` stays that.
    fn scalar(&mut self, location: &ValueLocation, value: &Value<'_>) -> Option<String> {
        let text = non_empty(value.text().to_owned());
        if text.is_none() && !matches!(value, Value::Null | Value::Text(_)) {
            let message = format!("expected a string, but found {}", value.noun());
            self.report(location, message, "write one name, in quotes");
        }
        text
    }

    /// Reports the unknown keys, since a misspelt one would lose an upgrade edge in silence.
    fn check_keys(&mut self, location: &ValueLocation, value: &Value<'_>, known: &[&str]) {
        let Value::Map(map) = value else { return };
        for (key, _) in map.iter().filter(|(key, _)| !known.contains(key)) {
            let message = format!("a release config has no key {} here", Quoted(key));
            let hint = format!("the keys here are {}", listed(known.iter().copied()));
            self.report(&location.child(key), message, &hint);
        }
    }

    fn report(&mut self, location: &ValueLocation, message: impl Into<String>, hint: &str) {
        let finding = location.finding(Code::InvalidBundle, at![], message, hint);
        self.findings.push(finding);
    }
}

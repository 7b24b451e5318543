//! Tells what kind of document a value is, from a few of its keys.

use std::io::{self, Read};

use super::manifests::{CONFIG_MAP_KIND, CSV_KIND};
use super::{Splitter, Value, template, utf8};
use crate::check::Findings;
use crate::model::{FileId, schema};

/// What one document is. The layout of a whole source is worked out from these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DocumentKind {
    /// It has one of OLM's four schemas.
    Catalog,
    Template,
    /// It has any other schema.
    Custom,
    PackageManifest,
    Csv,
    /// It is a ConfigMap, or a `List` that holds one.
    ConfigMap,
    /// It is any other Kubernetes object.
    Object,
    Unknown,
}

impl DocumentKind {
    pub fn of(value: &Value<'_>) -> Self {
        match value.get_ignore_case("schema").text() {
            "" => Self::of_schemaless(value),
            template::BASIC | template::SEMVER | template::SUBSTITUTES => Self::Template,
            name if schema::ALL.contains(&name) => Self::Catalog,
            _ => Self::Custom,
        }
    }

    fn of_schemaless(value: &Value<'_>) -> Self {
        let has = |key| value.find_ignore_case(key).is_some();
        match value.get_exact("kind").text() {
            "" if has("packageName") && has("channels") => Self::PackageManifest,
            "" => Self::Unknown,
            CSV_KIND => Self::Csv,
            CONFIG_MAP_KIND => Self::ConfigMap,
            "List" if Self::holds_config_map(value) => Self::ConfigMap,
            _ => Self::Object,
        }
    }

    fn holds_config_map(list: &Value<'_>) -> bool {
        let items = list.get_exact("items").items();
        items.iter().any(|item| Self::of(item) == Self::ConfigMap)
    }

    /// Returns the kind of a file's first document, and reads no further than it must. A ConfigMap
    /// counts even after other Kubernetes objects, such as its namespace.
    pub fn of_file(file: impl Read) -> io::Result<Self> {
        let mut splitter = Splitter::new(utf8(file), FileId::default(), false);
        let mut first = None;
        while let Some(document) = splitter.next_document()? {
            let mut findings = Findings::default();
            let mut kind = None;
            document.parse(&mut findings, &mut |_, value, _| {
                kind.get_or_insert_with(|| Self::of(value));
            });
            let is_blank = kind.is_none() && findings.errors() == 0;
            if is_blank {
                continue;
            }
            if kind == Some(Self::ConfigMap) {
                return Ok(Self::ConfigMap);
            }
            first = first.or(kind);
            if kind != Some(Self::Object) {
                break;
            }
        }
        Ok(first.unwrap_or(Self::Unknown))
    }

    /// Tells whether opm would read the document as part of a file-based catalog.
    pub fn has_schema(self) -> bool {
        matches!(self, Self::Catalog | Self::Template | Self::Custom)
    }
}

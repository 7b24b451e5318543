//! What a file is, by its first documents.

use std::io::{self, Read};

use super::legacy::CSV_KIND;
use super::{Splitter, Value, template, utf8};
use crate::check::Findings;
use crate::model::schema;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sniffed {
    /// A document of one of OLM's four schemas.
    Catalog,
    Template,
    /// A document of any other schema.
    Custom,
    PackageManifest,
    Csv,
    ConfigMap,
    /// Any other Kubernetes object.
    Object,
    Unknown,
}

impl Sniffed {
    pub fn of(value: &Value<'_>) -> Self {
        match (
            value.get_ignore_case("schema").text(),
            value.get_exact("kind").text(),
        ) {
            ("", "")
                if value.find_ignore_case("packageName").is_some()
                    && value.find_ignore_case("channels").is_some() =>
            {
                Self::PackageManifest
            }
            ("", "") => Self::Unknown,
            ("", CSV_KIND) => Self::Csv,
            ("", "ConfigMap") => Self::ConfigMap,
            ("", "List")
                if value
                    .get_exact("items")
                    .items()
                    .iter()
                    .any(|item| Self::of(item) == Self::ConfigMap) =>
            {
                Self::ConfigMap
            }
            ("", _) => Self::Object,
            (template::BASIC | template::SEMVER | template::SUBSTITUTES, _) => Self::Template,
            (name, _) if schema::ALL.contains(&name) => Self::Catalog,
            _ => Self::Custom,
        }
    }

    /// Reads no further than it must. A ConfigMap may come after other objects, such as its namespace.
    pub fn file(file: impl Read) -> io::Result<Self> {
        let mut splitter = Splitter::new(utf8(file), 0, false);
        let mut sniffed = None;
        while let Some(piece) = splitter.next_piece()? {
            let (mut findings, mut next) = (Findings::default(), None);
            piece.parse(&mut findings, &mut |_, value, _| {
                next = next.or(Some(Self::of(value)))
            });
            match next {
                None if findings.errors() == 0 => {}
                Some(Self::Object) => sniffed = next,
                Some(Self::ConfigMap) => return Ok(Self::ConfigMap),
                _ => return Ok(sniffed.or(next).unwrap_or(Self::Unknown)),
            }
        }
        Ok(sniffed.unwrap_or(Self::Unknown))
    }

    /// Whether opm would read it as part of a file-based catalog.
    pub fn has_schema(self) -> bool {
        matches!(self, Self::Catalog | Self::Template | Self::Custom)
    }
}

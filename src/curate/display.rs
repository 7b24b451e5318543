//! The texts that describe a package to people, which come from one bundle's CSV.

use super::order::BundleIndex;
use super::package::default_channel_head;
use crate::format::{self, Value};
use crate::model::{Bundle, Catalog, CatalogError, PackageContents};

/// A longer summary is cut, and ends in an ellipsis.
const MAX_SUMMARY_CHARS: usize = 200;

/// What a console shows of a package. A text that the catalog lacks is empty.
#[derive(Debug, Default)]
pub struct DisplayMetadata {
    pub display_name: String,
    /// The short description or else the opening of the long one, on one line.
    pub summary: String,
    /// The long description in Markdown, from the CSV or else from the `olm.package` document.
    pub description: String,
    pub provider: String,
    pub keywords: Vec<String>,
    /// The `categories` annotation, which is a list separated by commas.
    pub categories: String,
    pub owned_crds: Vec<OwnedCrd>,
}

/// A CRD that a CSV owns.
#[derive(Debug)]
pub struct OwnedCrd {
    /// This is `plural.group`.
    pub name: String,
    pub kind: String,
}

impl DisplayMetadata {
    pub fn load(catalog: &dyn Catalog, contents: &PackageContents) -> Result<Self, CatalogError> {
        let json = match source_bundle(contents) {
            Some(bundle) => catalog.csv(&bundle.package, &bundle.name)?,
            None => None,
        };
        let csv = json
            .as_deref()
            .and_then(|json| format::parse_json(json).ok());
        Ok(Self::new(&csv.unwrap_or(Value::Null), contents))
    }

    fn new(csv: &Value<'_>, contents: &PackageContents) -> Self {
        let spec = csv.get_ignore_case("spec");
        let annotations = csv
            .get_ignore_case("metadata")
            .get_ignore_case("annotations");

        let mut description = spec.string("description");
        if description.is_empty()
            && let Some(package) = contents.declarations.first()
        {
            description.clone_from(&package.description);
        }
        let keywords = spec.get_ignore_case("keywords").items().iter();
        let keywords = keywords.map(Value::text).filter(|text| !text.is_empty());
        let crds = spec.get_ignore_case("customresourcedefinitions");
        let owned = crds.get_ignore_case("owned").items().iter();
        let owned_crds = owned.map(|crd| OwnedCrd {
            name: crd.string("name"),
            kind: crd.string("kind"),
        });
        Self {
            display_name: spec.string("displayName"),
            summary: summarize(&annotations.string("description"), &description),
            description,
            provider: spec.get_ignore_case("provider").string("name"),
            keywords: keywords.map(str::to_owned).collect(),
            categories: annotations.string("categories"),
            owned_crds: owned_crds.collect(),
        }
    }
}

/// Chooses the bundle whose CSV describes the package: the head of the default channel, or else
/// the newest bundle that has a CSV.
fn source_bundle(contents: &PackageContents) -> Option<&Bundle> {
    let bundles = BundleIndex::new(&contents.bundles);
    let head = default_channel_head(contents).and_then(|name| bundles.bundle(name));
    if let Some(head) = head
        && head.has_csv
    {
        return Some(head);
    }
    let with_csv = contents.bundles.iter().filter(|bundle| bundle.has_csv);
    with_csv.max_by(|a, b| bundles.compare(&a.name, &b.name))
}

fn summarize(short_description: &str, long_description: &str) -> String {
    let text = if short_description.trim().is_empty() {
        first_prose_line(long_description).unwrap_or_default()
    } else {
        short_description
    };
    let words: Vec<&str> = text.split_whitespace().collect();
    let mut summary = words.join(" ");
    if let Some((end, _)) = summary.char_indices().nth(MAX_SUMMARY_CHARS) {
        summary.replace_range(end.., "…");
    }
    summary
}

/// Passes over headings, badges and other markup, which start with punctuation.
fn first_prose_line(markdown: &str) -> Option<&str> {
    let mut lines = markdown.lines().map(str::trim);
    lines.find(|line| line.starts_with(char::is_alphanumeric))
}

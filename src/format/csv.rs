//! The ClusterServiceVersion that opm makes up for a bundle that has only `olm.csv.metadata`, byte
//! for byte.

use super::canonical::{append_html_escaped, append_plain_key, close, quoted};
use super::json_index::{JsonIndex, Kind, Node};
pub use super::project::WrongType;
use super::project::write_field;
use super::records::{CSV_METADATA, RELATED_IMAGES, place_in_csv};
use super::shape::optional;
use crate::model::{Icon, property_type};

/// A bundle that was made from a CSV may be nested a little deeper than the CSV was allowed to be.
const MAX_DEPTH: usize = 2 * super::limits::DEPTH;
/// The CSV has about this many bytes that its bundle's document has not.
const FIXED_BYTES: usize = 1024;

/// What the CSV takes from outside the bundle's document.
pub struct CsvContext<'a> {
    pub name: &'a str,
    pub version: &'a str,
    pub package_description: &'a str,
}

/// A CSV that still lacks its package's icon, which is large and the same for all the package's
/// bundles.
#[derive(Debug)]
pub struct SynthesizedCsv {
    pub json: Vec<u8>,
    /// The offset in `json` at which [`icon_json`] belongs.
    pub icon_at: usize,
}

/// Makes the CSV from a bundle's document, which is canonical JSON.
pub fn synthesize(document: &str, context: &CsvContext<'_>) -> Result<SynthesizedCsv, WrongType> {
    let index = JsonIndex::new(document, MAX_DEPTH).ok_or(WrongType)?;
    let bundle = index.root();
    let mut csv = CsvWriter {
        // Escapes take room too.
        out: Vec::with_capacity(document.len() + document.len() / 16 + FIXED_BYTES),
        metadata: find_metadata(bundle)?,
    };
    csv.raw(r#"{"kind":"ClusterServiceVersion","apiVersion":"operators.coreos.com/v1alpha1","#);
    csv.raw(r#""metadata":{"#);
    csv.text("name", context.name);
    csv.field("labels")?;
    csv.field("annotations")?;
    close(b'}', &mut csv.out);
    csv.raw(r#","spec":{"install":{"strategy":"deployment","spec":{"deployments":null}},"#);
    csv.text("version", context.version);
    csv.field("maturity")?;
    csv.field("crdDescriptions")?;
    csv.field("apiServiceDefinitions")?;
    csv.field("nativeAPIs")?;
    csv.field("minKubeVersion")?;
    if !csv.field("displayName")? {
        csv.text("displayName", "");
    }
    if !csv.field("description")? && !context.package_description.is_empty() {
        csv.text("description", context.package_description);
    }
    csv.field("keywords")?;
    csv.field("maintainers")?;
    csv.field("provider")?;
    csv.field("links")?;
    let icon_at = csv.out.len();
    csv.field("installModes")?;
    csv.raw(r#""cleanup":{"enabled":false},"#);
    let images = optional("relatedImages", RELATED_IMAGES);
    write_field(
        images.name,
        &images,
        bundle.find_ignore_case(images.name),
        &mut csv.out,
    )?;
    close(b'}', &mut csv.out);
    csv.raw(r#","status":{"cleanup":{}}}"#);
    Ok(SynthesizedCsv {
        json: csv.out,
        icon_at,
    })
}

/// Finds the value of the last `olm.csv.metadata` property that has one.
fn find_metadata<'i, 'a>(bundle: Node<'i, 'a>) -> Result<Option<Node<'i, 'a>>, WrongType> {
    let mut found = None;
    for property in bundle
        .find_ignore_case("properties")
        .into_iter()
        .flat_map(Node::items)
    {
        let kind = property.find_ignore_case("type").and_then(Node::plain_text);
        if kind != Some(property_type::CSV_METADATA) {
            continue;
        }
        match property.find_ignore_case("value") {
            Some(value) if value.kind() == Kind::Map => found = Some(value),
            Some(value) if !value.is_null() => return Err(WrongType),
            _ => {}
        }
    }
    Ok(found)
}

/// Returns the text that belongs at [`SynthesizedCsv::icon_at`], in three parts so that the icon's
/// data is copied only once.
pub fn icon_json(icon: &Icon) -> (&'static [u8], &[u8], Vec<u8>) {
    let mut end = br#"","mediatype":"#.to_vec();
    append_html_escaped(quoted(&icon.media_type).as_bytes(), &mut end);
    end.extend_from_slice(b"}],");
    (br#""icon":[{"base64data":""#, icon.base64.as_bytes(), end)
}

/// Appends the fields of the CSV, each with a comma after it.
struct CsvWriter<'i, 'a> {
    out: Vec<u8>,
    metadata: Option<Node<'i, 'a>>,
}

impl CsvWriter<'_, '_> {
    fn raw(&mut self, json: &str) {
        self.out.extend_from_slice(json.as_bytes());
    }

    fn text(&mut self, key: &str, text: &str) {
        append_plain_key(key, &mut self.out);
        append_html_escaped(quoted(text).as_bytes(), &mut self.out);
        self.raw(",");
    }

    /// Copies a field of `olm.csv.metadata`, and tells whether there was anything to write.
    fn field(&mut self, name: &'static str) -> Result<bool, WrongType> {
        let field = CSV_METADATA.iter().find(|field| field.name == name);
        let field = field.expect("a field of olm.csv.metadata");
        let value = self
            .metadata
            .and_then(|metadata| metadata.find_ignore_case(name));
        let [_, key] = place_in_csv(name);
        write_field(key, field, value, &mut self.out)
    }
}

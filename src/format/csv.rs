//! The ClusterServiceVersion that opm makes up for a bundle that has only `olm.csv.metadata`, byte
//! for byte.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::canonical::{append_html_escaped, quoted};
use super::json::Key;
use super::project::{FieldRanges, Project, is_zero, read_fields, write_key};
use super::records::{CSV_METADATA, RELATED_IMAGES};
use crate::model::{Icon, property_type};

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
pub fn synthesize(document: &str, context: &CsvContext<'_>) -> serde_json::Result<SynthesizedCsv> {
    let mut parts = Parts {
        buffer: Vec::with_capacity(2 * document.len()),
        ..Parts::default()
    };
    serde_json::Deserializer::from_str(document)
        .deserialize_map(PartsCollector(Level::Bundle, &mut parts))?;
    let field = |name: &str| {
        let index = CSV_METADATA
            .iter()
            .position(|field| field.name == name)
            .expect("a field of olm.csv.metadata");
        &parts.buffer[parts.metadata[index].clone()]
    };

    let mut out = ObjectWriter(Vec::with_capacity(document.len() + 1024));
    out.raw(r#"{"kind":"ClusterServiceVersion","apiVersion":"operators.coreos.com/v1alpha1","#);
    out.raw(r#""metadata":{"name":"#);
    append_html_escaped(quoted(context.name).as_bytes(), &mut out.0);
    out.optional("labels", field("labels"));
    out.optional("annotations", field("annotations"));
    out.raw(r#"},"spec":{"install":{"strategy":"deployment","spec":{"deployments":null}}"#);
    out.always("version", quoted(context.version).as_bytes(), "");
    out.optional("maturity", field("maturity"));
    out.always("customresourcedefinitions", field("crdDescriptions"), "{}");
    out.always(
        "apiservicedefinitions",
        field("apiServiceDefinitions"),
        "{}",
    );
    out.optional("nativeAPIs", field("nativeAPIs"));
    out.optional("minKubeVersion", field("minKubeVersion"));
    out.always("displayName", field("displayName"), "\"\"");
    match field("description") {
        own if is_zero(own) => out.optional(
            "description",
            quoted(context.package_description).as_bytes(),
        ),
        own => out.optional("description", own),
    }
    out.optional("keywords", field("keywords"));
    out.optional("maintainers", field("maintainers"));
    out.always("provider", field("provider"), "{}");
    out.optional("links", field("links"));
    let icon_at = out.0.len();
    out.optional("installModes", field("installModes"));
    out.raw(r#","cleanup":{"enabled":false}"#);
    out.optional("relatedImages", &parts.related_images);
    out.raw(r#"},"status":{"cleanup":{}}}"#);
    Ok(SynthesizedCsv {
        json: out.0,
        icon_at,
    })
}

/// Returns the text that belongs at [`SynthesizedCsv::icon_at`], in three parts so that the icon's
/// data is copied only once.
pub fn icon_json(icon: &Icon) -> (&'static [u8], &[u8], Vec<u8>) {
    let mut end = ObjectWriter(b"\"".to_vec());
    end.always("mediatype", quoted(&icon.media_type).as_bytes(), "");
    end.raw("}]");
    (
        br#","icon":[{"base64data":""#,
        icon.base64.as_bytes(),
        end.0,
    )
}

/// Appends the fields of a JSON object.
struct ObjectWriter(Vec<u8>);

impl ObjectWriter {
    fn raw(&mut self, text: &str) {
        self.0.extend_from_slice(text.as_bytes());
    }

    fn optional(&mut self, key: &str, json: &[u8]) {
        if !is_zero(json) {
            self.always(key, json, "");
        }
    }

    /// Writes `zero` in place of a value that is absent.
    fn always(&mut self, key: &str, json: &[u8], zero: &str) {
        self.raw(",");
        write_key(key, &mut self.0);
        append_html_escaped(
            if json.is_empty() {
                zero.as_bytes()
            } else {
                json
            },
            &mut self.0,
        );
    }
}

/// What the CSV takes from the bundle's document, as JSON.
#[derive(Default)]
struct Parts {
    /// The values of the fields of `olm.csv.metadata`, end to end.
    buffer: Vec<u8>,
    /// Where each of those is in `buffer`.
    metadata: FieldRanges,
    related_images: Vec<u8>,
}

/// Collects the [`Parts`] of a bundle in one pass, at one level of its document.
struct PartsCollector<'a>(Level, &'a mut Parts);

#[derive(Clone, Copy)]
enum Level {
    Bundle,
    Property,
    Metadata,
}

impl<'de> DeserializeSeed<'de> for PartsCollector<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for PartsCollector<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("part of a bundle")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut properties: A) -> Result<(), A::Error> {
        while properties
            .next_element_seed(PartsCollector(Level::Property, self.1))?
            .is_some()
        {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Self(level, parts) = self;
        if let Level::Metadata = level {
            parts.metadata = read_fields(CSV_METADATA, map, &mut parts.buffer)?;
            return Ok(());
        }
        let mut is_metadata = None;
        // Sorted keys put `type` first, unless it is `Value` that comes with it.
        let mut early_value = None;
        while let Some(Key(key)) = map.next_key()? {
            match (level, is_metadata) {
                (Level::Bundle, _) if key.eq_ignore_ascii_case("properties") => {
                    map.next_value_seed(PartsCollector(Level::Property, parts))?
                }
                (Level::Bundle, _) if key.eq_ignore_ascii_case("relatedImages") => {
                    map.next_value_seed(Project {
                        shape: &RELATED_IMAGES,
                        out: &mut parts.related_images,
                    })?;
                }
                (Level::Property, _) if key.eq_ignore_ascii_case("type") => {
                    is_metadata = Some(
                        map.next_value::<Option<Key<'_>>>()?
                            .is_some_and(|Key(kind)| kind == property_type::CSV_METADATA),
                    );
                }
                (Level::Property, Some(true)) if key.eq_ignore_ascii_case("value") => {
                    early_value = None;
                    map.next_value_seed(PartsCollector(Level::Metadata, parts))?;
                }
                (Level::Property, None) if key.eq_ignore_ascii_case("value") => {
                    early_value = Some(map.next_value::<&serde_json::value::RawValue>()?);
                }
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        match early_value.filter(|_| is_metadata == Some(true)) {
            Some(value) => PartsCollector(Level::Metadata, parts)
                .deserialize(value)
                .map_err(serde::de::Error::custom),
            None => Ok(()),
        }
    }
}

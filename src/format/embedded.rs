//! The manifests that a bundle embeds as `olm.bundle.object` properties.

use std::borrow::Cow;

use super::diagnostic::Diagnostic;
use super::text::decode_lossily;
use super::value::Value;
use super::{canonical, yaml};

pub const CSV_KIND: &str = "ClusterServiceVersion";

/// The embedded manifests of one bundle.
#[derive(Clone, Debug, Default)]
pub struct EmbeddedManifests {
    /// Their JSON texts, in the order of the properties.
    pub objects: Vec<String>,
    /// The index of the first that is a ClusterServiceVersion.
    pub csv: Option<usize>,
}

impl EmbeddedManifests {
    /// Adds a manifest. JSON is kept byte for byte, unchecked. Of YAML, the first document is
    /// kept, as JSON.
    pub(super) fn push(&mut self, data: Vec<u8>) -> Result<(), Diagnostic> {
        let text = String::from_utf8(data).unwrap_or_else(|error| decode_lossily(error.as_bytes()));
        let json = if text.trim_start().starts_with('{') {
            text
        } else {
            with_first_document(&text, canonical::manifest)?
        };
        if self.csv.is_none() && is_csv(&json) {
            self.csv = Some(self.objects.len());
        }
        self.objects.push(json);
        Ok(())
    }
}

/// Tells whether a manifest is a ClusterServiceVersion.
pub fn is_csv(json: &str) -> bool {
    #[derive(serde::Deserialize)]
    struct Object<'a> {
        #[serde(borrow)]
        kind: Cow<'a, str>,
    }
    // Searching first spares the parsing of CRDs, which are most of the bytes.
    if memchr::memmem::find(json.as_bytes(), CSV_KIND.as_bytes()).is_none() {
        return false;
    }
    match serde_json::from_str::<Object<'_>>(json) {
        Ok(object) => object.kind == CSV_KIND,
        // opm looks for the kind with its YAML parser, which accepts more than JSON.
        Err(_) => with_first_document(json, |object| {
            object.get_ignore_case("kind").text() == CSV_KIND
        })
        .unwrap_or(false),
    }
}

fn with_first_document<T>(text: &str, read: fn(&Value<'_>) -> T) -> Result<T, Diagnostic> {
    match yaml::Reader::new(text).document() {
        Ok(Some((_, value))) => Ok(read(&value)),
        Ok(None) => Ok(read(&Value::Null)),
        Err(error) => match yaml::rewrite_go_yaml_quirks(text, &error) {
            Some(rewritten) => with_first_document(&rewritten, read),
            None => Err(error),
        },
    }
}

//! The manifests that a bundle embeds as `olm.bundle.object` properties.

use std::borrow::Cow;

use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use base64::{DecodeError, Engine, alphabet};

use super::{Remark, Value, canonical, piece, yaml};

/// As Go decodes it: padding is needed, and stray trailing bits are not minded.
pub(super) const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

#[derive(Clone, Debug, Default)]
pub struct Manifests {
    /// JSON texts, in property order.
    pub objects: Vec<String>,
    /// The first of them that is a ClusterServiceVersion.
    pub csv: Option<usize>,
}

impl Manifests {
    /// JSON is kept byte for byte, unchecked. Of YAML, the first document is kept, as JSON.
    pub(super) fn push(&mut self, data: Vec<u8>) -> Result<(), Remark> {
        let text = String::from_utf8(data).unwrap_or_else(|error| piece::lossy(error.as_bytes()));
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

pub(super) fn is_csv(json: &str) -> bool {
    use super::legacy::CSV_KIND as KIND;

    #[derive(serde::Deserialize)]
    struct Object<'a> {
        #[serde(borrow)]
        kind: Cow<'a, str>,
    }
    // Searching spares the parsing of CRDs, which are most of the bytes.
    memchr::memmem::find(json.as_bytes(), KIND.as_bytes()).is_some()
        && match serde_json::from_str::<Object<'_>>(json) {
            Ok(object) => object.kind == KIND,
            // opm looks for the kind with its YAML parser, which takes more than JSON.
            Err(_) => {
                with_first_document(json, |object| object.get_ignore_case("kind").text() == KIND)
                    .unwrap_or(false)
            }
        }
}

fn with_first_document<T>(text: &str, read: fn(&Value<'_>) -> T) -> Result<T, Remark> {
    match yaml::Reader::new(text).document() {
        Ok(first) => Ok(read(&first.map_or(Value::Null, |(_, value)| value))),
        Err(error) => with_first_document(&yaml::mend(text, &error).ok_or(error)?, read),
    }
}

pub(super) fn decode_base64(text: &str) -> Result<Vec<u8>, DecodeError> {
    match memchr::memchr2(b'\r', b'\n', text.as_bytes()) {
        None => BASE64.decode(text),
        Some(_) => BASE64.decode(text.replace(['\r', '\n'], "")),
    }
}

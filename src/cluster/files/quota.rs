//! Bounds the memory that a state from a server's client can take. Parsed objects take many times
//! the size of their text, so a limit on the text alone is not enough.

use crate::format::{RawDocument, Value, yaml};

/// This is above the 1.5 MiB that etcd stores of one object.
const MAX_OBJECT_MIB: usize = 2;
const MAX_OBJECT_VALUES: usize = 50_000;
/// Nearly every value needs one of these, so counting them bounds the parser's memory before it runs.
const DELIMITERS: &[u8] = b"\n,-?[{";
const MAX_DELIMITERS: usize = 2 * MAX_OBJECT_VALUES;
const MAX_OBJECTS: usize = 10_000;
/// The state keeps only a few fields of most objects, but the whole schema of a CRD.
const MAX_CRD_VALUES: usize = 50_000;

/// The limit that a state is over.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Exceeded {
    #[error("this object is over the limit of {MAX_OBJECT_MIB} MiB")]
    ObjectSize,
    #[error("this object is over the limit of {MAX_OBJECT_VALUES} values")]
    ObjectValues,
    #[error("this object has more than {MAX_DELIMITERS} lines, commas, dashes and brackets")]
    Delimiters,
    #[error("there are more than {MAX_OBJECTS} objects")]
    Objects,
    #[error("the CRDs are over the limit of {MAX_CRD_VALUES} values in all")]
    CrdValues,
    #[error("this has a YAML anchor, which kubectl never prints and the server does not expand")]
    Anchor,
}

/// Counts what has been read so far.
#[derive(Default)]
pub struct Quota {
    objects: usize,
    crd_values: usize,
}

impl Quota {
    /// Checks a document before it is parsed.
    pub fn check_text(raw: &RawDocument) -> Result<(), Exceeded> {
        if raw.bytes.len() > MAX_OBJECT_MIB << 20 {
            return Err(Exceeded::ObjectSize);
        }
        let delimiters = raw.bytes.iter().filter(|byte| DELIMITERS.contains(byte));
        if delimiters.count() > MAX_DELIMITERS {
            return Err(Exceeded::Delimiters);
        }
        if yaml::has_anchor(&raw.bytes) {
            return Err(Exceeded::Anchor);
        }
        Ok(())
    }

    /// Counts an object, or a List with the items that are still in it.
    pub fn count(&mut self, object: &Value<'_>) -> Result<(), Exceeded> {
        let values = count_values(object);
        if values > MAX_OBJECT_VALUES {
            return Err(Exceeded::ObjectValues);
        }
        self.objects += 1;
        if self.objects > MAX_OBJECTS {
            return Err(Exceeded::Objects);
        }
        // An item with no kind is held whole too, until its List says what it is.
        if ["CustomResourceDefinition", ""].contains(&object.get_exact("kind").text()) {
            self.crd_values += values;
        }
        if self.crd_values > MAX_CRD_VALUES {
            return Err(Exceeded::CrdValues);
        }
        let mut items = object.get_exact("items").items().iter();
        items.try_for_each(|item| self.count(item))
    }
}

fn count_values(value: &Value<'_>) -> usize {
    let inner = match value {
        Value::List(items) => items.iter().map(count_values).sum(),
        Value::Map(map) => map.iter().map(|(_, value)| count_values(value)).sum(),
        Value::Null | Value::Bool(..) | Value::Number(..) | Value::Text(_) => 0,
    };
    1 + inner
}

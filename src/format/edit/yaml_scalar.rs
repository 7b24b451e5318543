//! Spells a string in YAML.

use super::parse::reads_as;
use crate::format::{Value, canonical};

/// Returns the plainest spelling that reads back as this string: bare, or else in single quotes,
/// or else in double quotes.
pub(super) fn yaml_scalar(text: &str) -> String {
    if !text.contains('\n') {
        let expected = canonical::to_string(&Value::map([("key", text.into())]));
        for spelling in [text.to_owned(), format!("'{text}'")] {
            if reads_as(&format!("key: {spelling}\n"), &expected) {
                return spelling;
            }
        }
    }
    canonical::quoted(text)
}

/// Returns a spelling that may also stand between brackets, where commas and brackets end a word.
pub(super) fn flow_scalar(text: &str) -> String {
    if text.contains([',', '[', ']', '{', '}', ':', '?']) {
        return canonical::quoted(text);
    }
    yaml_scalar(text)
}

//! What can still be learnt from the text of a document that could not be parsed.

use std::collections::HashSet;

/// A load remembers at most this many words.
const MAX_WORDS: usize = 100_000;
/// A longer word is no Kubernetes name.
const MAX_WORD_BYTES: usize = 253;
/// A longer word is no package name.
const MAX_PACKAGE_NAME_BYTES: usize = 63;
const MAX_PACKAGES_PER_DOCUMENT: usize = 1000;

/// The words of the documents that could not be read.
///
/// A name that seems to be missing from the catalog may well be defined in one of those. Checks
/// keep quiet about such a name, so that one syntax error does not lead to many other errors.
#[derive(Clone, Debug, Default)]
pub struct UnreadNames(HashSet<String>);

impl UnreadNames {
    /// Tells whether the name occurs in a document that could not be read.
    pub fn contains(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    pub(super) fn add_words_of(&mut self, text: &str) {
        let words = text
            .split(|c: char| c.is_whitespace() || "\"',:{}[]".contains(c))
            .filter(|word| (1..=MAX_WORD_BYTES).contains(&word.len()));
        self.extend(words.map(str::to_owned));
    }

    pub(super) fn append(&mut self, other: Self) {
        self.extend(other.0.into_iter());
    }

    fn extend(&mut self, words: impl Iterator<Item = String>) {
        let room = MAX_WORDS.saturating_sub(self.0.len());
        self.0.extend(words.take(room));
    }
}

/// Finds the values of what look like `package` keys, in JSON or YAML that does not parse.
pub(super) fn packages_named_in(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices("package")
        .filter_map(|(start, key)| value_after_key(&text[start + key.len()..]))
        .filter(|name| (1..=MAX_PACKAGE_NAME_BYTES).contains(&name.len()))
        .take(MAX_PACKAGES_PER_DOCUMENT)
}

/// Reads `etcd` from text that starts like `": "etcd"` or `: etcd`.
fn value_after_key(text: &str) -> Option<&str> {
    const PADDING: [char; 3] = ['"', '\'', ' '];
    let after_colon = text.trim_start_matches(PADDING).strip_prefix(':')?;
    let value = after_colon.trim_start_matches(PADDING);
    value
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
        .next()
}

//! The names that may be defined in documents that could not be parsed.

use std::collections::HashSet;

/// A load remembers at most this many words.
const MAX_WORDS: usize = 100_000;
/// A longer word is no Kubernetes name.
const MAX_WORD_BYTES: usize = 253;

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

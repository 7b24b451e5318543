//! Reads the text of a search as people type or paste it.

use std::fmt;

const API_PREFIX: &str = "api:";
/// Terms past this many are ignored, since each costs a pass over every description.
const MAX_TERMS: usize = 32;
const QUOTES: [char; 7] = ['"', '\'', '`', '“', '”', '‘', '’'];

/// People add these words to a search, though they are true of every package or mean nothing.
const STOP_WORDS: [&str; 14] = [
    "a",
    "an",
    "and",
    "for",
    "k8s",
    "kubernetes",
    "of",
    "on",
    "openshift",
    "operator",
    "operators",
    "or",
    "the",
    "with",
];

/// What to search for. Letter case never counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SearchQuery {
    /// The distinct words, in lower case. A package must have at least one.
    pub words: Vec<String>,
    /// The APIs that a package must all provide.
    pub apis: Vec<String>,
}

impl SearchQuery {
    /// Splits a text at white space and commas. What follows `api:` names an API, as `api` does.
    pub fn parse(text: &str, api: Option<&str>) -> Self {
        let mut query = Self::default();
        let is_separator = |character: char| character.is_whitespace() || character == ',';
        let terms = text.split(is_separator).map(without_punctuation);
        let mut terms = terms.filter(|term| !term.is_empty()).take(MAX_TERMS);
        while let Some(term) = terms.next() {
            match after_api_prefix(term) {
                Some("") => query.apis.extend(terms.next().map(str::to_owned)),
                Some(api) => query.apis.push(api.to_owned()),
                None => query.add_word(term),
            }
        }
        if let Some(api) = api.map(without_punctuation) {
            let api = after_api_prefix(api).unwrap_or(api);
            query.apis.push(api.to_owned());
        }
        query
    }

    pub(super) fn add_word(&mut self, word: &str) {
        let word = word.to_lowercase();
        if !self.words.contains(&word) {
            self.words.push(word);
        }
    }

    /// Tells whether a word only breaks ties. A stop word does, unless there are no other words.
    pub(super) fn is_tie_breaker(&self, word: &str) -> bool {
        let is_stop_word = |word: &str| STOP_WORDS.contains(&word);
        let has_other_terms =
            !self.apis.is_empty() || !self.words.iter().all(|word| is_stop_word(word));
        is_stop_word(word) && has_other_terms
    }
}

/// Writes a text that [`SearchQuery::parse`] reads as the same query.
impl fmt::Display for SearchQuery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut terms = self.words.clone();
        for api in &self.apis {
            terms.push(format!("{API_PREFIX}{}", api.replace(' ', "/")));
        }
        f.write_str(&terms.join(" "))
    }
}

fn without_punctuation(term: &str) -> &str {
    term.trim_matches(|character: char| {
        character.is_whitespace() || character == ',' || QUOTES.contains(&character)
    })
}

fn after_api_prefix(term: &str) -> Option<&str> {
    let (prefix, rest) = term.split_at_checked(API_PREFIX.len())?;
    prefix
        .eq_ignore_ascii_case(API_PREFIX)
        .then(|| without_punctuation(rest))
}

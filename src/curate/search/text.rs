//! Scores how well a word matches the texts of one package.

use crate::curate::display::DisplayMetadata;

// A word scores the weight of each field that has it, times how closely it matches there.
const NAME_WEIGHT: u32 = 32;
const DISPLAY_NAME_WEIGHT: u32 = 24;
const KEYWORDS_WEIGHT: u32 = 8;
const SUMMARY_WEIGHT: u32 = 6;
const PROVIDER_WEIGHT: u32 = 4;
const APIS_WEIGHT: u32 = 4;

const WHOLE_FIELD_MATCH: u32 = 8;
const WHOLE_WORD_MATCH: u32 = 2;
const PARTIAL_MATCH: u32 = 1;

/// A word that names one of the package's APIs scores at least this.
pub const API_NAME_SCORE: u32 = APIS_WEIGHT * WHOLE_WORD_MATCH;
/// A word that is only in the long text scores less than one in any field.
const LONG_TEXT_SCORE: u32 = 1;

/// The texts of a package, in lower case.
#[derive(Debug)]
pub struct PackageText {
    fields: [Field; 6],
    /// The long description and the categories.
    long_text: String,
}

/// A short text of a package.
#[derive(Debug)]
struct Field {
    text: String,
    weight: u32,
}

impl PackageText {
    /// `api_words` are the kinds and groups that the package provides.
    pub fn new(name: &str, metadata: &DisplayMetadata, api_words: &[&str]) -> Self {
        let long_text = format!("{}\n{}", metadata.description, metadata.categories);
        Self {
            fields: [
                Field::new(name, NAME_WEIGHT),
                Field::new(&metadata.display_name, DISPLAY_NAME_WEIGHT),
                Field::new(&metadata.keywords.join(" "), KEYWORDS_WEIGHT),
                Field::new(&metadata.summary, SUMMARY_WEIGHT),
                Field::new(&metadata.provider, PROVIDER_WEIGHT),
                Field::new(&api_words.join(" "), APIS_WEIGHT),
            ],
            long_text: long_text.to_lowercase(),
        }
    }

    /// Scores a word in lower case. The score is 0 if no text has it.
    pub fn score(&self, word: &str) -> u32 {
        let score: u32 = self.fields.iter().map(|field| field.score(word)).sum();
        if score > 0 {
            return score;
        }
        // A long text holds any few letters somewhere, so there a match must start a word.
        let mut matches = self.long_text.match_indices(word);
        let is_found = matches.any(|(start, _)| starts_word(&self.long_text, start));
        if is_found { LONG_TEXT_SCORE } else { 0 }
    }
}

impl Field {
    fn new(text: &str, weight: u32) -> Self {
        Self {
            text: text.to_lowercase(),
            weight,
        }
    }

    fn score(&self, word: &str) -> u32 {
        if self.text == word {
            return self.weight * WHOLE_FIELD_MATCH;
        }
        let mut closeness = 0;
        for (start, _) in self.text.match_indices(word) {
            if starts_word(&self.text, start) && ends_word(&self.text, start + word.len()) {
                return self.weight * WHOLE_WORD_MATCH;
            }
            closeness = PARTIAL_MATCH;
        }
        self.weight * closeness
    }
}

fn starts_word(text: &str, offset: usize) -> bool {
    !text[..offset].ends_with(char::is_alphanumeric)
}

fn ends_word(text: &str, offset: usize) -> bool {
    !text[offset..].starts_with(char::is_alphanumeric)
}

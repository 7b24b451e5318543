//! A finding as data. It points into a document by path; lines and excerpts are worked out only to report it.

use std::collections::HashSet;

use super::{Code, Severity};
use crate::model::Origin;
use crate::model::names::Quoted;

/// How many findings of each severity a load keeps. The rest are only counted.
const KEPT: usize = 10_000;
/// How many words of unreadable documents a load remembers.
const UNREAD_WORDS: usize = 100_000;

#[derive(Clone, Debug)]
pub struct Finding {
    pub code: Code,
    pub origin: Origin,
    pub spot: Spot,
    pub message: String,
    pub hint: String,
    /// A second document that takes part, such as the first of two duplicates.
    pub other: Option<Origin>,
}

/// A place in a document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spot {
    /// The value at this path or, if there is none, the nearest thing above it.
    Value(Vec<Step>),
    /// The last key of this path.
    Key(Vec<Step>),
    /// This many bytes into the document's text.
    Offset(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Key(String),
    Index(usize),
}

impl From<&str> for Step {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

impl From<usize> for Step {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// `at!["entries", 3, "name"]` is the [`Spot`] of that value.
macro_rules! at {
    ($($step:expr),*) => { $crate::check::Spot::Value(vec![$($crate::check::Step::from($step)),*]) };
}
pub(crate) use at;

impl Finding {
    pub fn new(code: Code, origin: Origin, spot: Spot, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code, origin, spot, message: message.into(), hint: hint.into(), other: None }
    }

    pub fn beside(self, other: Origin) -> Self {
        Self { other: Some(other), ..self }
    }
}

/// The findings of a load, in bounded memory.
#[derive(Debug, Default)]
pub struct Findings {
    kept: Vec<Finding>,
    errors: usize,
    warnings: usize,
    unread_words: HashSet<String>,
}

impl Findings {
    pub fn push(&mut self, finding: Finding) {
        let count = match finding.code.severity() {
            Severity::Error => &mut self.errors,
            Severity::Warning => &mut self.warnings,
        };
        *count += 1;
        if *count <= KEPT {
            self.kept.push(finding);
        }
    }

    pub fn add(&mut self, code: Code, origin: Origin, spot: Spot, message: impl Into<String>, hint: impl Into<String>) {
        self.push(Finding::new(code, origin, spot, message, hint));
    }

    pub fn append(&mut self, other: Self) {
        let (errors, warnings) = (self.errors + other.errors, self.warnings + other.warnings);
        other.kept.into_iter().for_each(|finding| self.push(finding));
        (self.errors, self.warnings) = (errors, warnings);
        let room = UNREAD_WORDS.saturating_sub(self.unread_words.len());
        self.unread_words.extend(other.unread_words.into_iter().take(room));
    }

    /// Notes the names in a document that could not be read, so that its one error does not breed others.
    pub fn note_unread(&mut self, text: &str) {
        let words = text.split(|c: char| c.is_whitespace() || "\"',:{}[]".contains(c));
        let room = UNREAD_WORDS.saturating_sub(self.unread_words.len());
        self.unread_words.extend(words.filter(|word| (1..=253).contains(&word.len())).take(room).map(str::to_owned));
    }

    /// Whether a name that seems missing may well be in a document that could not be read.
    pub fn may_be_unread(&self, name: &str) -> bool {
        self.unread_words.contains(name)
    }

    /// A hint that offers the nearest name, or else `otherwise`. Searching stops once a reader has enough to do,
    /// so that a catalog with a fault in every line costs no more than its size.
    pub fn suggest<'a>(&self, name: &str, candidates: impl IntoIterator<Item = &'a str>, otherwise: &str) -> String {
        let nearest = (self.errors < 100).then(|| crate::model::names::nearest(name, candidates)).flatten();
        match nearest {
            Some(nearest) => format!("did you mean {}? If not, {otherwise}", Quoted(nearest)),
            None => otherwise.to_owned(),
        }
    }

    pub fn errors(&self) -> usize {
        self.errors
    }

    pub fn warnings(&self) -> usize {
        self.warnings
    }

    pub fn kept(&self) -> &[Finding] {
        &self.kept
    }
}

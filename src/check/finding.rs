//! A finding as data. It points into a document by path; lines and excerpts are worked out only to report it.

use std::collections::{BTreeSet, HashSet};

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
    pub fn new(
        code: Code,
        origin: Origin,
        spot: Spot,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Self {
        Self {
            code,
            origin,
            spot,
            message: message.into(),
            hint: hint.into(),
            other: None,
        }
    }

    pub fn beside(self, other: Origin) -> Self {
        Self {
            other: Some(other),
            ..self
        }
    }
}

/// The findings of a load, in bounded memory.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    kept: Vec<Finding>,
    errors: usize,
    warnings: usize,
    unread_words: HashSet<String>,
    /// The packages that an error belongs to.
    blamed: BTreeSet<String>,
    /// Whether what is being judged comes from a legacy source.
    is_legacy: bool,
    has_recounted: bool,
}

impl Findings {
    /// Runs checks of one package. Their errors are blamed on it, unless they break only a rule that it is spared.
    pub fn judge<T>(
        &mut self,
        package: &str,
        is_legacy: bool,
        checks: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (errors, was_legacy) = (
            self.errors,
            std::mem::replace(&mut self.is_legacy, is_legacy),
        );
        let outcome = checks(self);
        self.is_legacy = was_legacy;
        if self.errors > errors {
            self.blame(package);
        }
        outcome
    }

    pub fn blame(&mut self, package: &str) {
        self.blamed.insert(package.to_owned());
    }

    pub fn blamed(&self) -> &BTreeSet<String> {
        &self.blamed
    }

    /// Counts warnings that an earlier load has found.
    pub fn count_warnings(&mut self, count: usize) {
        self.warnings += count;
        self.has_recounted |= count > 0;
    }

    /// Whether some warnings are known only by their number.
    pub fn has_recounted(&self) -> bool {
        self.has_recounted
    }

    pub fn push(&mut self, mut finding: Finding) {
        if self.is_legacy && finding.code.spares_legacy() {
            finding.code = Code::LegacyOnly;
            finding.message += "; a file-based catalog would be refused for that";
        }
        let count = match finding.code.severity() {
            Severity::Error => &mut self.errors,
            Severity::Warning => &mut self.warnings,
        };
        *count += 1;
        if *count <= KEPT {
            self.kept.push(finding);
        }
    }

    pub fn add(
        &mut self,
        code: Code,
        origin: Origin,
        spot: Spot,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) {
        self.push(Finding::new(code, origin, spot, message, hint));
    }

    pub fn append(&mut self, other: Self) {
        let (errors, warnings) = (self.errors + other.errors, self.warnings + other.warnings);
        other
            .kept
            .into_iter()
            .for_each(|finding| self.push(finding));
        (self.errors, self.warnings) = (errors, warnings);
        self.blamed.extend(other.blamed);
        let room = UNREAD_WORDS.saturating_sub(self.unread_words.len());
        self.unread_words
            .extend(other.unread_words.into_iter().take(room));
    }

    /// Notes the names in a document that could not be read, so that its one error does not breed others.
    pub fn note_unread(&mut self, text: &str) {
        let words = text.split(|c: char| c.is_whitespace() || "\"',:{}[]".contains(c));
        let room = UNREAD_WORDS.saturating_sub(self.unread_words.len());
        self.unread_words.extend(
            words
                .filter(|word| (1..=253).contains(&word.len()))
                .take(room)
                .map(str::to_owned),
        );
        // Its package has lost a document, even if what is left of it is valid.
        let keyed = text
            .match_indices("package")
            .map(|(at, key)| text[at + key.len()..].trim_start_matches(['"', '\'', ' ']));
        let values = keyed
            .filter_map(|rest| rest.strip_prefix(':'))
            .map(|rest| rest.trim_start_matches(['"', '\'', ' ']));
        let names = values.filter_map(|rest| {
            rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
                .next()
        });
        self.blamed.extend(
            names
                .filter(|name| (1..=63).contains(&name.len()))
                .take(1000)
                .map(str::to_owned),
        );
    }

    /// Whether a name that seems missing may well be in a document that could not be read.
    pub fn may_be_unread(&self, name: &str) -> bool {
        self.unread_words.contains(name)
    }

    /// A hint that offers the nearest name, or else `otherwise`. Searching stops once a reader has enough to do,
    /// so that a catalog with a fault in every line costs no more than its size.
    pub fn suggest<'a>(
        &self,
        name: &str,
        candidates: impl IntoIterator<Item = &'a str>,
        otherwise: &str,
    ) -> String {
        let nearest = (self.errors < 100)
            .then(|| crate::model::names::nearest(name, candidates))
            .flatten();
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

    pub fn kept_errors(&self) -> impl Iterator<Item = &Finding> {
        self.kept
            .iter()
            .filter(|finding| finding.code.severity() == Severity::Error)
    }

    pub fn kept(&self) -> &[Finding] {
        &self.kept
    }
}

//! Version ranges in OLM's grammar, which is that of Go's blang/semver 4 and not Cargo's or npm's.
//!
//! Its accidents are kept, since OLM evaluates ranges with them. Each one met is noted as a
//! [`Quirk`].

pub(super) mod spans;

use std::cmp::Ordering;

use super::names::Quoted;
use super::version::{self, Version};

/// A set of versions, as a `skipRange` or a required `versionRange` gives it.
#[derive(Clone, Debug)]
pub struct Range {
    /// A version must pass every term of some alternative.
    alternatives: Vec<Vec<Term>>,
    quirks: Vec<Quirk>,
}

#[derive(Clone, Debug)]
struct Term {
    operator: Operator,
    bound: Version,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Equal,
    Unequal,
    Below,
    AtMost,
    Above,
    AtLeast,
}

/// A range as its author wrote it, which need not be valid.
#[derive(Clone, Debug)]
pub struct DeclaredRange {
    text: String,
    parsed: Result<Range, Error>,
}

impl DeclaredRange {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn parsed(&self) -> Result<&Range, &Error> {
        self.parsed.as_ref()
    }
}

impl From<String> for DeclaredRange {
    fn from(text: String) -> Self {
        let parsed = Range::parse(&text);
        Self { text, parsed }
    }
}

/// Why a text is no range.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("it has no terms")]
    Empty,
    #[error("`||` needs a term on each side")]
    DanglingOr,
    #[error("{} has no version", Quoted(.0))]
    NoVersion(String),
    #[error("{} is not an operator", Quoted(.0))]
    Operator(String),
    #[error("{} is not a version", Quoted(.0))]
    Version(String),
    #[error("OLM treats the `x` in {} as a wildcard", Quoted(.0))]
    Wildcard(String),
}

/// A place where OLM reads a range otherwise than its author probably meant.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Quirk {
    #[error("OLM ignores the stray {}", Quoted(.0))]
    Dropped(String),
    #[error("OLM reads {} as {}", Quoted(.written), Quoted(.read))]
    Rewritten { written: String, read: String },
    #[error("OLM crashes on the empty alternative between two `||`")]
    EmptyAlternative,
}

impl Range {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut quirks = Vec::new();
        let tokens = tokens(text, &mut quirks);
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else {
            return Err(Error::Empty);
        };
        if first == "||" || last == "||" {
            return Err(Error::DanglingOr);
        }
        let mut alternatives = Vec::new();
        for tokens in tokens.split(|token| token == "||") {
            let mut terms = Vec::new();
            for token in tokens {
                terms.extend(terms_of(token, &mut quirks)?);
            }
            if terms.is_empty() {
                quirks.push(Quirk::EmptyAlternative);
            } else {
                alternatives.push(terms);
            }
        }
        Ok(Self {
            alternatives,
            quirks,
        })
    }

    pub fn contains(&self, version: &Version) -> bool {
        self.alternatives
            .iter()
            .any(|terms| terms.iter().all(|term| term.holds(version)))
    }

    pub fn quirks(&self) -> &[Quirk] {
        &self.quirks
    }

    /// Tells whether no version at all is in it.
    pub fn is_empty(&self) -> bool {
        !self.reaches(&version::parse("0.0.0-0").expect("the lowest version parses"))
    }

    /// Tells whether it holds any version above this one.
    pub fn extends_above(&self, version: &Version) -> bool {
        self.reaches(&version::successor(version))
    }

    /// Tells whether it holds any version from `floor` up. It raises `floor` past each
    /// alternative's lower bounds and holes, and sees whether its upper bounds allow that.
    fn reaches(&self, floor: &Version) -> bool {
        self.alternatives.iter().any(|terms| {
            let mut rising: Vec<&Term> = terms.iter().collect();
            rising.sort_by(|a, b| {
                a.bound
                    .cmp_precedence(&b.bound)
                    .then(a.excludes_bound().cmp(&b.excludes_bound()))
            });
            let mut lowest = floor.clone();
            for term in rising {
                if term.holds(&lowest) || term.bound.cmp_precedence(&lowest).is_lt() {
                    continue;
                }
                match term.operator {
                    Operator::Below | Operator::AtMost => {}
                    Operator::Equal | Operator::AtLeast => lowest = term.bound.clone(),
                    Operator::Above | Operator::Unequal => lowest = version::successor(&term.bound),
                }
            }
            terms.iter().all(|term| term.holds(&lowest))
        })
    }
}

impl Term {
    fn parse(operator: &str, bound: &str) -> Result<Self, Error> {
        let operator = match operator {
            "" | "=" | "==" => Operator::Equal,
            "!" | "!=" => Operator::Unequal,
            "<" => Operator::Below,
            "<=" => Operator::AtMost,
            ">" => Operator::Above,
            ">=" => Operator::AtLeast,
            other => return Err(Error::Operator(other.to_owned())),
        };
        Ok(Self {
            operator,
            bound: version::parse(bound).map_err(|_| Error::Version(bound.to_owned()))?,
        })
    }

    fn holds(&self, version: &Version) -> bool {
        let order = version.cmp_precedence(&self.bound);
        let test = match self.operator {
            Operator::Equal => Ordering::is_eq,
            Operator::Unequal => Ordering::is_ne,
            Operator::Below => Ordering::is_lt,
            Operator::AtMost => Ordering::is_le,
            Operator::Above => Ordering::is_gt,
            Operator::AtLeast => Ordering::is_ge,
        };
        test(order)
    }

    fn excludes_bound(&self) -> bool {
        !self.holds(&self.bound)
    }
}

/// Splits at each space that does not follow an operator.
fn tokens(text: &str, quirks: &mut Vec<Quirk>) -> Vec<String> {
    let mut after_operator = false;
    let pieces = text.split(|character| {
        if character != ' ' {
            after_operator = matches!(character, '<' | '>' | '=');
        }
        character == ' ' && !after_operator
    });
    let mut tokens = Vec::new();
    for piece in pieces {
        match piece.len() {
            0 => {}
            1 => quirks.push(Quirk::Dropped(piece.to_owned())),
            _ => tokens.push(piece.replace(' ', "")),
        }
    }
    tokens
}

/// Reads one token. An `x` anywhere in it makes OLM expand it as a wildcard, into one or two terms.
fn terms_of(token: &str, quirks: &mut Vec<Quirk>) -> Result<Vec<Term>, Error> {
    let digit = token
        .find(|c: char| c.is_ascii_digit())
        .ok_or_else(|| Error::NoVersion(token.to_owned()))?;
    let operator = token[..digit].trim();
    let written = &token[digit..];
    if !token.contains('x') {
        return Ok(vec![Term::parse(operator, written)?]);
    }

    let mut low = written.replacen(".x.x", ".x", 1).replacen(".x", ".0", 1);
    if low.split('.').count() == 2 {
        low.push_str(".0");
    }
    let high = || wildcard_end(written, &low).ok_or_else(|| Error::Wildcard(token.to_owned()));
    let (terms, operator_is_sound) = match operator {
        ">=" | "<" => (vec![(operator, low.clone())], true),
        ">" => (vec![(">=", high()?)], true),
        "<=" => (vec![("<", high()?)], true),
        "" | "=" | "==" => (vec![(">=", low.clone()), ("<", high()?)], true),
        "!" | "!=" => (vec![("<", low.clone()), (">=", high()?)], false),
        _ => (vec![("=", low.clone())], false),
    };
    let is_plain_wildcard = written
        .strip_suffix(".x")
        .is_some_and(|numbers| !numbers.contains(['x', '-', '+']));
    let only_needs_start = matches!(operator, ">=" | "<") && written.ends_with(".x.x");
    if !(operator_is_sound && (is_plain_wildcard || only_needs_start || low == written)) {
        let read = terms
            .iter()
            .map(|(operator, bound)| format!("{operator}{bound}"))
            .collect::<Vec<_>>()
            .join(" ");
        quirks.push(Quirk::Rewritten {
            written: token.to_owned(),
            read,
        });
    }
    terms
        .iter()
        .map(|(operator, bound)| Term::parse(operator, bound))
        .collect()
}

/// Returns the first version past a wildcard: the next major for `1.x`, the next minor for `1.2.x`.
fn wildcard_end(written: &str, low: &str) -> Option<String> {
    let raised = match written.split('.').collect::<Vec<_>>()[..] {
        [_, "x"] => 0,
        [_, _, "x"] => 1,
        _ => return None,
    };
    let mut parts: Vec<String> = low.split('.').map(str::to_owned).collect();
    let part = parts.get_mut(raised)?;
    *part = part.parse::<i64>().ok()?.checked_add(1)?.to_string();
    Some(parts.join("."))
}

#[cfg(test)]
mod tests;

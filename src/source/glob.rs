//! Matches a file name against a pattern of Go's `filepath.Match`.
//!
//! An `.indexignore` may have a megabyte of patterns. A compiled regular expression for each would
//! take kilobytes and have a size limit, whereas a [`Glob`] takes a few bytes for each character.

use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::str::Chars;

/// A pattern for one component of a path.
pub struct Glob(Vec<Token>);

enum Token {
    /// A `*` matches any run of characters.
    Star,
    /// A `?` matches any one character.
    AnyCharacter,
    Literal(char),
    /// A `[a-z]` or a `[^a-z]` matches one character.
    Class {
        is_negated: bool,
        ranges: Vec<RangeInclusive<char>>,
    },
}

impl Glob {
    /// Parses a pattern, or returns `None` if it is malformed.
    pub fn parse(pattern: &str) -> Option<Self> {
        let mut tokens = Vec::new();
        let mut rest = pattern.chars().peekable();
        while let Some(character) = rest.next() {
            tokens.push(match character {
                '*' => Token::Star,
                '?' => Token::AnyCharacter,
                '\\' => Token::Literal(rest.next()?),
                '[' => parse_class(&mut rest)?,
                _ => Token::Literal(character),
            });
        }
        Some(Self(tokens))
    }

    /// Tells whether the pattern matches the whole name.
    pub fn matches(&self, name: &str) -> bool {
        let mut tokens = self.0.iter();
        let mut rest = name.chars();
        // After a mismatch the latest star takes one more character. Earlier stars never need to.
        let mut after_latest_star = None;
        loop {
            match tokens.next() {
                Some(Token::Star) => {
                    after_latest_star = Some((tokens.clone(), rest.clone()));
                    continue;
                }
                Some(token) if rest.next().is_some_and(|next| token.accepts(next)) => continue,
                None if rest.as_str().is_empty() => return true,
                Some(_) | None => {}
            }
            let Some((star_tokens, star_rest)) = &mut after_latest_star else {
                return false;
            };
            if star_rest.next().is_none() {
                return false;
            }
            tokens = star_tokens.clone();
            rest = star_rest.clone();
        }
    }
}

impl Token {
    fn accepts(&self, character: char) -> bool {
        match self {
            Self::Star | Self::AnyCharacter => true,
            Self::Literal(literal) => *literal == character,
            Self::Class { is_negated, ranges } => {
                ranges.iter().any(|range| range.contains(&character)) != *is_negated
            }
        }
    }
}

/// Parses what follows a `[`.
fn parse_class(rest: &mut Peekable<Chars<'_>>) -> Option<Token> {
    let is_negated = rest.next_if_eq(&'^').is_some();
    let mut ranges = Vec::new();
    loop {
        let low = parse_class_member(rest)?;
        let high = match rest.next_if_eq(&'-') {
            Some(_) => parse_class_member(rest)?,
            None => low,
        };
        if high < low {
            return None;
        }
        ranges.push(low..=high);
        if rest.next_if_eq(&']').is_some() {
            return Some(Token::Class { is_negated, ranges });
        }
    }
}

fn parse_class_member(rest: &mut Peekable<Chars<'_>>) -> Option<char> {
    match rest.next()? {
        '\\' => rest.next(),
        '-' | ']' => None,
        character => Some(character),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_glob_matches_what_its_regular_expression_does(
            pattern in r"(a|b|é|\*|\*|\?|\[a-b\]|\[\^a\]){0,5}",
            names in proptest::collection::vec("[abé]{0,5}", 30),
        ) {
            let glob = Glob::parse(&pattern).unwrap();
            let expression = pattern.replace('*', ".*").replace('?', ".");
            let regex = regex::Regex::new(&format!("^{expression}$")).unwrap();
            for name in names {
                assert_eq!(glob.matches(&name), regex.is_match(&name), "{pattern} on {name}");
            }
        }
    }
}

//! Matches a file name against a pattern of Go's `filepath.Match`.
//!
//! An `.indexignore` may have a megabyte of patterns, so they are not compiled but read in place.

use std::str::Chars;

/// Tells whether a pattern matches the whole name. A malformed pattern matches nothing.
pub fn matches(pattern: &str, name: &str) -> bool {
    let mut pattern = pattern.chars();
    let mut rest = name.chars();
    // After a mismatch the latest star takes one more character. Earlier stars never need to.
    let mut after_latest_star = None;
    loop {
        if skip(&mut pattern, '*') {
            after_latest_star = Some((pattern.clone(), rest.clone()));
            continue;
        }
        match rest.next() {
            None => return pattern.as_str().is_empty(),
            Some(character) if test_token(&mut pattern, character) == Some(true) => continue,
            Some(_) => {}
        }
        let Some((star_pattern, star_rest)) = &mut after_latest_star else {
            return false;
        };
        star_rest.next();
        pattern = star_pattern.clone();
        rest = star_rest.clone();
    }
}

/// Returns the runs of plain characters in a pattern. A name that it matches contains them all.
pub fn literals(pattern: &str) -> Vec<&str> {
    let mut literals = Vec::new();
    let mut rest = pattern;
    while let Some(end) = rest.find(['*', '?', '[', '\\']) {
        literals.push(&rest[..end]);
        let mut after_token = rest[end..].chars();
        // Only the token's length matters here, not what it accepts.
        test_token(&mut after_token, char::default());
        rest = after_token.as_str();
    }
    literals.push(rest);
    literals.retain(|literal| !literal.is_empty());
    literals
}

/// Reads the token that stands for one character, and tells whether it accepts this one. Returns
/// `None` if the token is malformed, or the pattern has ended.
fn test_token(pattern: &mut Chars<'_>, character: char) -> Option<bool> {
    match pattern.next()? {
        '?' => Some(true),
        '\\' => Some(pattern.next()? == character),
        '[' => test_class(pattern, character),
        literal => Some(literal == character),
    }
}

/// Reads the rest of a class such as `[a-z]` or `[^a-z]`, after its `[`.
fn test_class(pattern: &mut Chars<'_>, character: char) -> Option<bool> {
    let is_negated = skip(pattern, '^');
    let mut is_member = false;
    loop {
        let low = class_member(pattern)?;
        let high = if skip(pattern, '-') {
            class_member(pattern)?
        } else {
            low
        };
        if high < low {
            return None;
        }
        is_member |= (low..=high).contains(&character);
        if skip(pattern, ']') {
            return Some(is_member != is_negated);
        }
    }
}

fn class_member(pattern: &mut Chars<'_>) -> Option<char> {
    match pattern.next()? {
        '\\' => pattern.next(),
        '-' | ']' => None,
        character => Some(character),
    }
}

/// Passes over the next character if it is this one, and tells whether it was.
fn skip(pattern: &mut Chars<'_>, character: char) -> bool {
    let is_next = pattern.as_str().starts_with(character);
    if is_next {
        pattern.next();
    }
    is_next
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
            let expression = pattern.replace('*', ".*").replace('?', ".");
            let regex = regex::Regex::new(&format!("^{expression}$")).unwrap();
            for name in names {
                assert_eq!(matches(&pattern, &name), regex.is_match(&name), "{pattern} on {name}");
            }
        }
    }
}

//! Text that opm's parser, go-yaml, accepts although it is not valid YAML.

use std::collections::BTreeSet;

use granit_parser::{Parser, ScalarStyle, Scanner, StrInput, TokenType};

use super::forgiving_input::ForgivingInput;
use crate::check::Code;
use crate::format::diagnostic::Diagnostic;

/// Rewrites the escape `\'`, and a comment with no space before it, in a text that failed with
/// `error`. Returns `None` unless something was rewritten and the result parses.
pub fn rewrite_go_yaml_quirks(text: &str, error: &Diagnostic) -> Option<String> {
    if error.code != Code::Syntax {
        return None;
    }
    let slips = find_slips(text).filter(|slips| !slips.is_empty())?;
    let mut rewritten = String::with_capacity(text.len() + slips.len());
    for (offset, character) in text.char_indices() {
        match character {
            '#' if slips.contains(&offset) => rewritten.push_str(" #"),
            '\\' if slips.contains(&offset) => {}
            _ => rewritten.push(character),
        }
    }
    let parses = Parser::new_from_str(&rewritten).all(|event| event.is_ok());
    parses.then_some(rewritten)
}

/// Returns the offset of each slip's `#` or `\`, or `None` if the text has another fault too.
fn find_slips(text: &str) -> Option<BTreeSet<usize>> {
    // The scanner would stop at a `\'` in double quotes. Anywhere else a backslash is as ordinary
    // as `_`, so this keeps every token where it is. Escaped backslashes must be paired first.
    let masked = text.replace(r"\\", "__");
    let backslashes: BTreeSet<usize> = masked.match_indices(r"\'").map(|(at, _)| at).collect();
    let masked = masked.replace(r"\'", "_'");

    let mut comments = Vec::new();
    let mut slips = BTreeSet::new();
    for token in Scanner::new(ForgivingInput {
        input: StrInput::new(&masked),
        unseparated_comments: &mut comments,
    }) {
        let (span, token_type) = token.ok()?.into_parts();
        if let TokenType::Scalar {
            style: ScalarStyle::DoubleQuoted { .. },
            ..
        } = token_type
        {
            slips.extend(backslashes.range(span.byte_range()?));
        }
    }
    slips.extend(comments);
    Some(slips)
}

#[cfg(test)]
mod tests {
    use granit_parser::ErrorKind;

    use super::*;

    fn rewrite(text: &str) -> Option<String> {
        rewrite_go_yaml_quirks(text, &Diagnostic::new(Code::Syntax, 0, "", ""))
    }

    /// Mends the first error of a parse, again and again.
    fn rewrite_one_by_one(text: &str) -> Option<String> {
        let mut rewritten = text.to_owned();
        while let Some(error) = Parser::new_from_str(&rewritten.clone()).find_map(Result::err) {
            let offset = error.marker().byte_offset()?;
            let rest = &rewritten[offset..];
            match error.kind() {
                ErrorKind::CommentNotSeparated => rewritten.insert(offset + rest.find('#')?, ' '),
                ErrorKind::UnknownQuotedScalarEscape => {
                    rewritten.remove(offset + rest.replace(r"\\", "  ").find(r"\'")?);
                }
                _ => return None,
            }
        }
        (rewritten != text).then_some(rewritten)
    }

    #[test]
    fn any_number_of_slips_is_forgiven() {
        let text = "- \"it\\'s\"#c\n".repeat(2000);
        assert_eq!(rewrite(&text), Some("- \"it's\" #c\n".repeat(2000)));
    }

    /// In these, `S` stands for a scalar and `C` for a place where a comment may be.
    const ENTRIES: &[&str] = &[
        "k: SC",
        "k: [C\n  S,C\n  b]C",
        "k: {S: S}C",
        "k: |C\n  SC",
        "k: >-C\n  S",
        "S: bC",
    ];
    const SCALAR: &str =
        r##""(é|#|\\'|\\\\|\\"|'| ){0,4}"|'(a|#|\\|"){0,3}'|a(#|\\'|"|'|\]){0,3}"##;
    const COMMENT: &str = r#"( ?#(c|\\'|"){0,2})?"#;

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn one_scan_finds_the_slips_that_a_parse_for_each_does(
            lines in proptest::collection::vec((proptest::sample::select(ENTRIES), SCALAR, COMMENT), 1..4),
        ) {
            let line = |(shape, scalar, comment): &(&str, String, String)| {
                shape.replace('S', scalar).replace('C', comment) + "\n"
            };
            let text: String = lines.iter().map(line).collect();
            assert_eq!(rewrite(&text), rewrite_one_by_one(&text), "{text}");
        }
    }
}

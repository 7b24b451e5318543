//! Text that opm's parser, go-yaml, accepts although it is not valid YAML.

use granit_parser::{ErrorKind, Parser};

use crate::check::Code;
use crate::format::diagnostic::Diagnostic;

/// Each rewrite costs another scan of the text, so the work is bounded in bytes and in rewrites.
const MAX_SCANNED_BYTES: usize = 64 << 20;
const MAX_REWRITES: usize = 1000;

/// Rewrites the escape `\'`, and a comment with no space before it, in a text that failed with
/// `error`. Returns `None` unless something was rewritten and the result parses.
pub fn rewrite_go_yaml_quirks(text: &str, error: &Diagnostic) -> Option<String> {
    if error.code != Code::Syntax {
        return None;
    }
    let mut rewritten = text.to_owned();
    let max_rewrites = (MAX_SCANNED_BYTES / text.len().max(1)).min(MAX_REWRITES);
    for _ in 0..=max_rewrites {
        let Some(error) = Parser::new_from_str(&rewritten).find_map(Result::err) else {
            return (rewritten != text).then_some(rewritten);
        };
        let offset = error.marker().byte_offset()?;
        let rest = rewritten.get(offset..)?;
        match error.kind() {
            ErrorKind::CommentNotSeparated => {
                let hash = offset + rest.find('#')?;
                rewritten.insert(hash, ' ');
            }
            ErrorKind::UnknownQuotedScalarEscape => {
                // Blanking escaped backslashes keeps the offsets, and leaves only real escapes.
                let backslash = offset + rest.replace(r"\\", "  ").find(r"\'")?;
                rewritten.remove(backslash);
            }
            _ => return None,
        }
    }
    None
}

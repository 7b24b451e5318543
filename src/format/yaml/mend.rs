//! Slips that opm's parser forgives and YAML does not.

use granit_parser::{ErrorKind, Parser};

use crate::check::Code;
use crate::format::Remark;

/// Rewrites the escape `\'`, and a comment with no space before it. Gives `None` unless the text then parses, and
/// needed it.
pub fn mend(text: &str, error: &Remark) -> Option<String> {
    /// Each slip costs another scan, so the work is bounded in bytes.
    const SCANNED_BYTES: usize = 64 << 20;
    let mut mended = (error.code == Code::Syntax).then(|| text.to_owned())?;
    for _ in 0..=(SCANNED_BYTES / text.len().max(1)).min(1000) {
        let Some(error) = Parser::new_from_str(&mended).find_map(Result::err) else {
            return (mended != text).then_some(mended);
        };
        let at = error.marker().byte_offset()?;
        match error.kind() {
            ErrorKind::CommentNotSeparated => mended.insert(at + mended.get(at..)?.find('#')?, ' '),
            ErrorKind::UnknownQuotedScalarEscape => {
                mended.remove(at + mended.get(at..)?.replace(r"\\", "  ").find(r"\'")?);
            }
            _ => return None,
        }
    }
    None
}

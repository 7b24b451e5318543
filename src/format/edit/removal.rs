//! Finds the bytes that leave a file with one of its documents.

use std::ops::Range;

use crate::format::text::leading_trivia;
use crate::format::write::Syntax;

/// Which `---` line goes with a YAML document. One must, since opm refuses an empty document.
#[derive(Clone, Copy, Debug)]
pub enum Separator {
    Before,
    /// No document stays before this one. The comments above it head the file, and so they stay.
    After,
}

/// Returns the bytes to remove with the document at `document`, in order. `text` is the document
/// with some of the file on both sides. Comments below its last line stay.
pub fn spans_to_remove(
    text: &[u8],
    document: Range<usize>,
    syntax: Syntax,
    separator: Separator,
) -> Vec<Range<usize>> {
    let content_start = document.start + leading_trivia(&text[document.clone()]);
    let content_end = content_end(text, document.clone());
    let mut content = content_start..content_end;
    let mut separator_after = None;
    match (syntax, separator) {
        (Syntax::Json, _) => {}
        (Syntax::Yaml, Separator::Before) => {
            let last_line = lines(&text[..document.start]).next_back();
            let separator = last_line.filter(|line| is_separator(line));
            content.start = document.start - separator.map_or(0, <[u8]>::len);
        }
        (Syntax::Yaml, Separator::After) => {
            let start = content_end + leading_trivia(&text[content_end..]);
            let next_line = lines(&text[start..]).next();
            let separator = next_line.filter(|line| is_separator(line));
            separator_after = separator.map(|line| start..start + line.len());
        }
    }
    std::iter::once(content).chain(separator_after).collect()
}

/// Returns the end of a document's last line, less the comments at the margin that follow it.
fn content_end(text: &[u8], document: Range<usize>) -> usize {
    let mut end = document.end;
    let mut line_start = document.end;
    for line in lines(&text[document.clone()]).rev() {
        line_start -= line.len();
        if line.starts_with(b"#") {
            end = line_start;
        } else if !line.trim_ascii().is_empty() {
            break;
        }
    }
    // A JSON document may stop at its bracket, short of its line end.
    match lines(&text[end..]).next() {
        Some(rest) if text[..end].ends_with(b"}") && rest.trim_ascii().is_empty() => {
            end + rest.len()
        }
        Some(_) | None => end,
    }
}

fn lines(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

fn is_separator(line: &[u8]) -> bool {
    let rest = line.strip_prefix(b"---");
    rest.is_some_and(|rest| leading_trivia(rest) == rest.len())
}

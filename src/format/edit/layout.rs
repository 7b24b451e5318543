//! Finds where values and lines start and end in a document's text.

use std::ops::Range;

use crate::format::yaml::{FieldSpans, SpanTree};

/// The text that takes the place of some bytes of a document.
pub(super) type Replacement = (Range<usize>, String);

/// Returns the offset just after a value. That of a block scalar is before its last line end.
pub(super) fn value_end(text: &str, node: &SpanTree) -> usize {
    match (node.flow_end, node.items.last(), node.fields.last()) {
        (Some(end), _, _) => end,
        (None, Some(item), _) => value_end(text, item),
        (None, None, Some(field)) => field_span(text, field).end,
        (None, None, None) => text[..node.span.end].trim_end().len(),
    }
}

/// Returns the bytes of a key and its value, or of a key and its colon if the value is left out.
pub(super) fn field_span(text: &str, field: &FieldSpans) -> Range<usize> {
    let key = &field.key_span;
    let colon = text[key.end..].find(':');
    let after_colon = colon.map_or(key.end, |colon| key.end + colon + 1);
    let value = &field.value;
    let is_left_out = value.span.is_empty() && value.items.is_empty() && value.fields.is_empty();
    if is_left_out {
        return key.start..after_colon;
    }
    key.start..value_end(text, value).max(after_colon)
}

/// Returns the start of the line that an offset is on.
pub(super) fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |newline| newline + 1)
}

/// Returns the end of the line that an offset is on, before its LF or CRLF.
pub(super) fn line_end(text: &str, offset: usize) -> usize {
    let length = text[offset..].find(['\r', '\n']);
    length.map_or(text.len(), |length| offset + length)
}

/// Returns the start of the line after the one that an offset is on.
pub(super) fn next_line_start(text: &str, offset: usize) -> usize {
    let length = text[offset..].find('\n');
    length.map_or(text.len(), |length| offset + length + 1)
}

//! Hands out the documents in a template's `entries`, each with its own place in the file, so that
//! a finding about one has a line.

use super::manifests::first_document;
use super::value::Value;
use super::yaml::SpanTree;
use crate::model::{FileId, Origin};

/// Visits each item of `entries`. `text` is the template's whole file, in UTF-8.
pub fn for_each_entry(text: &[u8], file: FileId, mut visit: impl FnMut(Origin, &Value<'_>)) {
    first_document(text, file, |location, template| {
        let entries = template.get_ignore_case("entries").items();
        let origins = entry_origins(text, location.origin)
            .filter(|origins| origins.len() == entries.len())
            .unwrap_or_else(|| vec![Origin::file(file); entries.len()]);
        for (origin, entry) in origins.into_iter().zip(entries) {
            visit(origin, entry);
        }
    });
}

/// Returns the place of each entry, which reaches to the start of the next.
fn entry_origins(text: &[u8], template: Origin) -> Option<Vec<Origin>> {
    let from_template = text.get(template.offset as usize..)?;
    let text = from_template.get(..template.length as usize)?;
    let spans = SpanTree::of(std::str::from_utf8(text).ok()?);
    let items = &spans.field("entries")?.value.items;
    let starts: Vec<usize> = items.iter().map(start_of).chain([text.len()]).collect();

    let mut origins = Vec::new();
    let mut origin = template.after(text.get(..starts[0])?);
    for bounds in starts.windows(2) {
        let entry = text.get(bounds[0]..bounds[1])?;
        origin.length = entry.len() as u32;
        origins.push(origin);
        origin = origin.after(entry);
    }
    Some(origins)
}

/// Returns the offset of a value's opening bracket, or else of its first key.
fn start_of(value: &SpanTree) -> usize {
    let first_key = value.fields.first().map(|field| field.key_span.start);
    first_key.map_or(value.span.start, |key| key.min(value.span.start))
}

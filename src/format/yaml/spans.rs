//! Where a document's values stand in its text.

use std::ops::Range;

use granit_parser::{Event, Parser, Span};

/// The places, in bytes, of a value and of all that it holds.
#[derive(Debug, Default)]
pub struct SpanTree {
    pub span: Range<usize>,
    /// The items, if the value is a list.
    pub items: Vec<SpanTree>,
    /// The fields, if the value is a map.
    pub fields: Vec<FieldSpans>,
}

/// The places of one key of a map, and of its value.
#[derive(Debug)]
pub struct FieldSpans {
    pub name: String,
    pub key_span: Range<usize>,
    pub value: SpanTree,
}

impl SpanTree {
    /// Reads the first document, as far as it parses. JSON is YAML, so this serves both.
    pub fn of(text: &str) -> Self {
        let mut events = Parser::new_from_str(text)
            .map_while(Result::ok)
            .filter(|(event, _)| event.is_node() || is_end(event));
        next_node(&mut events)
            .map(|(_, tree)| tree)
            .unwrap_or_default()
    }

    /// Finds the last field with this very name, or else the last in any letter case.
    pub fn field(&self, name: &str) -> Option<&FieldSpans> {
        let exact = self.fields.iter().rfind(|field| field.name == name);
        exact.or_else(|| {
            self.fields
                .iter()
                .rfind(|field| field.name.eq_ignore_ascii_case(name))
        })
    }
}

fn is_end(event: &Event<'_>) -> bool {
    matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. })
}

/// Reads the next node, and its text if it is a scalar. Returns `None` at the end of its parent.
fn next_node<'a>(
    events: &mut impl Iterator<Item = (Event<'a>, Span)>,
) -> Option<(String, SpanTree)> {
    let (event, span) = events.next()?;
    if is_end(&event) {
        return None;
    }
    let mut text = String::new();
    let mut node = SpanTree {
        span: span.byte_range().unwrap_or_default(),
        ..SpanTree::default()
    };
    match event {
        Event::Scalar { value, .. } => text = value.into_owned(),
        Event::SequenceStart { .. } => {
            while let Some((_, item)) = next_node(events) {
                node.items.push(item);
            }
        }
        Event::MappingStart { .. } => {
            while let Some((name, key)) = next_node(events)
                && let Some((_, value)) = next_node(events)
            {
                node.fields.push(FieldSpans {
                    name,
                    key_span: key.span,
                    value,
                });
            }
        }
        _ => {}
    }
    Some((text, node))
}

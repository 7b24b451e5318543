//! Where a document's values stand in its text.

use std::ops::Range;

use granit_parser::{Event, Parser, Span, StructureStyle};

/// The places, in bytes, of a value and of all that it holds.
#[derive(Debug, Default)]
pub struct SpanTree {
    /// The span of a scalar, or the start of a list or a map.
    pub span: Range<usize>,
    /// The offset just after the closing bracket, if the value is a list or a map in brackets.
    pub flow_end: Option<usize>,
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
        match events.next() {
            Some(first) => read_node(first, &mut events).1,
            None => Self::default(),
        }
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

/// Reads the node that an event starts, and its text if it is a scalar.
fn read_node<'a>(
    (event, span): (Event<'a>, Span),
    events: &mut impl Iterator<Item = (Event<'a>, Span)>,
) -> (String, SpanTree) {
    let mut node = SpanTree {
        span: span.byte_range().unwrap_or_default(),
        ..SpanTree::default()
    };
    let (is_map, style) = match event {
        Event::Scalar { value, .. } => return (value.into_owned(), node),
        Event::SequenceStart { style, .. } => (false, style),
        Event::MappingStart { style, .. } => (true, style),
        _ => return (String::new(), node),
    };
    let mut key = None;
    while let Some(next) = events.next() {
        if is_end(&next.0) {
            if matches!(style, StructureStyle::Flow) {
                node.flow_end = next.1.byte_range().map(|bracket| bracket.start + 1);
            }
            break;
        }
        let (text, child) = read_node(next, events);
        match key.take() {
            None if is_map => key = Some((text, child.span)),
            None => node.items.push(child),
            Some((name, key_span)) => node.fields.push(FieldSpans {
                name,
                key_span,
                value: child,
            }),
        }
    }
    (String::new(), node)
}

//! Where a document's values stand in its text.

use std::ops::Range;

use granit_parser::{Event, Parser, Span};

/// The places of a value and of what it holds.
#[derive(Debug, Default)]
pub struct Outline {
    pub span: Range<usize>,
    pub items: Vec<Outline>,
    /// Each with its name and the place of its key.
    pub fields: Vec<(String, Range<usize>, Outline)>,
}

impl Outline {
    /// Of the first document, as far as it parses. JSON is YAML, so this serves both.
    pub fn of(text: &str) -> Self {
        let mut events = Parser::new_from_str(text)
            .map_while(Result::ok)
            .filter(|(event, _)| {
                event.is_node()
                    || matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. })
            });
        outline_next(&mut events)
            .map(|(_, outline)| outline)
            .unwrap_or_default()
    }
}

/// The next node, with its text if it is a scalar, or `None` at the end of its parent.
fn outline_next<'a>(
    events: &mut impl Iterator<Item = (Event<'a>, Span)>,
) -> Option<(String, Outline)> {
    let (event, span) = events.next()?;
    let mut node = Outline {
        span: span.byte_range().unwrap_or_default(),
        ..Outline::default()
    };
    match event {
        Event::SequenceEnd { .. } | Event::MappingEnd { .. } => return None,
        Event::Scalar { value, .. } => return Some((value.into_owned(), node)),
        Event::SequenceStart { .. } => node
            .items
            .extend(std::iter::from_fn(|| Some(outline_next(events)?.1))),
        Event::MappingStart { .. } => node.fields.extend(std::iter::from_fn(|| {
            let (name, key) = outline_next(events)?;
            Some((name, key.span, outline_next(events)?.1))
        })),
        _ => {}
    }
    Some((String::new(), node))
}

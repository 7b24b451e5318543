//! What a diagram is made of, whatever its format.

use std::fmt;
use std::ops::{Index, IndexMut};

use crate::plan::Via;

/// A drawing of some channels of one package.
pub struct Diagram {
    pub(super) package: String,
    pub(super) panels: Vec<Panel>,
}

/// The drawing of one channel.
pub struct Panel {
    /// The channel's name, and whether it is the default or is deprecated.
    pub title: String,
    /// The reason why OLM cannot put the channel in order.
    pub problem: Option<String>,
    /// The entries come first, newest first: each one of a chain of `replaces`, then those that it
    /// skips. Absent bundles and ranges follow.
    pub shapes: Vec<Shape>,
    pub arrows: Vec<Arrow>,
}

/// The index of a shape in its panel.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ShapeId(pub usize);

/// A labelled box, which stands for a bundle or a range.
pub struct Shape {
    pub label: String,
    pub kind: ShapeKind,
    pub is_head: bool,
    pub notes: Vec<String>,
    pub is_on_path: bool,
    /// The entry that it is drawn under, if only a `skips` leads to it.
    pub skipped_by: Option<ShapeId>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ShapeKind {
    /// The shape is an entry that OLM may choose.
    Entry,
    /// The shape is an entry that another one skips.
    Skipped,
    /// An edge or the path names the bundle, but the channel does not hold it.
    Absent,
    /// The shape stands for all that a skipRange holds.
    Range,
}

/// An upgrade, which points from the older to the newer.
pub struct Arrow {
    pub from: ShapeId,
    pub to: ShapeId,
    pub via: Via,
    pub is_on_path: bool,
}

impl Panel {
    pub fn add(&mut self, shape: Shape) -> ShapeId {
        self.shapes.push(shape);
        ShapeId(self.shapes.len() - 1)
    }

    pub fn ids(&self) -> impl Iterator<Item = ShapeId> + use<> {
        (0..self.shapes.len()).map(ShapeId)
    }

    /// Returns the title, and the problem on a second line, in a format's own escapes.
    pub fn caption(&self, escape: fn(&str) -> String, line_break: &str) -> String {
        let title = escape(&self.title);
        match &self.problem {
            Some(problem) => format!("{title}{line_break}{}", escape(problem)),
            None => title,
        }
    }
}

impl Shape {
    pub fn new(label: String, kind: ShapeKind) -> Self {
        Self {
            label,
            kind,
            is_head: false,
            notes: Vec::new(),
            is_on_path: false,
            skipped_by: None,
        }
    }

    pub fn with_note(mut self, note: &str) -> Self {
        self.notes.push(note.to_owned());
        self
    }

    /// Joins the notes. They hold no text from the catalog, and so need no escapes.
    pub fn notes_text(&self) -> String {
        self.notes.join(", ")
    }

    /// Returns the label, and the notes on a second line, in a format's own escapes.
    pub fn caption(&self, escape: fn(&str) -> String, line_break: &str) -> String {
        let label = escape(&self.label);
        if self.notes.is_empty() {
            label
        } else {
            format!("{label}{line_break}{}", self.notes_text())
        }
    }
}

impl Index<ShapeId> for Panel {
    type Output = Shape;

    fn index(&self, id: ShapeId) -> &Shape {
        &self.shapes[id.0]
    }
}

impl IndexMut<ShapeId> for Panel {
    fn index_mut(&mut self, id: ShapeId) -> &mut Shape {
        &mut self.shapes[id.0]
    }
}

impl fmt::Display for ShapeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

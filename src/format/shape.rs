//! The types that opm expects of a document, and the check of a value against them.

use super::canonical;
use super::value::{Map, Value};
use crate::check::{Code, Findings, PathStep, Spot};
use crate::model::Origin;
use crate::model::names::{self, Quoted};

/// The type that a value must have. Null fits every shape, and stands for its zero value.
#[derive(Debug)]
pub enum Shape {
    Text,
    Bool,
    /// A signed integer of this many bits.
    Integer(i32),
    Any,
    List(&'static Shape),
    /// A map with any keys, whose values are strings.
    TextMap,
    /// A Go struct. Keys match in any letter case, and unknown ones are ignored.
    Record(&'static [Field]),
}

/// One field of a [`Shape::Record`].
#[derive(Debug)]
pub struct Field {
    pub name: &'static str,
    pub shape: Shape,
    /// Whether it is written even when it holds its zero value.
    pub is_always_written: bool,
}

pub const fn always(name: &'static str, shape: Shape) -> Field {
    Field {
        name,
        shape,
        is_always_written: true,
    }
}

pub const fn optional(name: &'static str, shape: Shape) -> Field {
    Field {
        name,
        shape,
        is_always_written: false,
    }
}

/// These keys belong in a channel's entry. Anywhere else they are ignored, and an upgrade edge is
/// lost.
const EDGE_KEYS: [&str; 3] = ["replaces", "skips", "skipRange"];

/// The path from the root of a document to a value, kept on the stack so that a sound document
/// costs no allocation.
#[derive(Clone, Copy)]
pub enum ValuePath<'a> {
    Root,
    Key(&'a ValuePath<'a>, &'a str),
    Index(&'a ValuePath<'a>, usize),
}

impl ValuePath<'_> {
    pub fn steps(&self) -> Vec<PathStep> {
        let (parent, step) = match *self {
            Self::Root => return Vec::new(),
            Self::Key(parent, key) => (parent, key.into()),
            Self::Index(parent, index) => (parent, index.into()),
        };
        let mut steps = parent.steps();
        steps.push(step);
        steps
    }

    /// Writes the path as in `entries[2].name`.
    fn text(&self) -> String {
        match *self {
            Self::Root => String::new(),
            Self::Key(Self::Root, key) => key.to_owned(),
            Self::Key(parent, key) => format!("{}.{key}", parent.text()),
            Self::Index(parent, index) => format!("{}[{index}]", parent.text()),
        }
    }
}

/// Checks the values of one document.
pub struct ShapeChecker<'a> {
    pub origin: Origin,
    /// The document, as messages name it.
    pub subject: String,
    pub findings: &'a mut Findings,
}

impl ShapeChecker<'_> {
    /// Reports everything in the value that does not fit the shape.
    pub fn check(&mut self, shape: &Shape, value: &Value<'_>, path: &ValuePath<'_>) {
        match (shape, value) {
            (Shape::Any, _)
            | (_, Value::Null)
            | (Shape::Text, Value::Text(_))
            | (Shape::Bool, Value::Bool(..)) => {}
            (Shape::Integer(bits), Value::Number(number, _)) if is_integer(*number, *bits) => {}
            (Shape::List(item_shape), Value::List(items)) => {
                for (index, item) in items.iter().enumerate() {
                    self.check(item_shape, item, &ValuePath::Index(path, index));
                }
            }
            (Shape::TextMap, Value::Map(map)) => {
                self.check_duplicate_keys(map, path);
                for (key, value) in map.iter() {
                    self.check(&Shape::Text, value, &ValuePath::Key(path, key));
                }
            }
            (Shape::Record(fields), Value::Map(map)) => {
                self.check_duplicate_keys(map, path);
                for (key, value) in map.iter() {
                    match fields
                        .iter()
                        .find(|field| field.name.eq_ignore_ascii_case(key))
                    {
                        Some(field) => self.check(&field.shape, value, &ValuePath::Key(path, key)),
                        None => self.check_unknown_key(key, fields, path),
                    }
                }
            }
            _ => self.wrong_type(shape, value, path),
        }
    }

    /// Reports that the value at `path` is `cause`, a phrase such as "has no value".
    pub fn report(
        &mut self,
        code: Code,
        path: &ValuePath<'_>,
        cause: &str,
        hint: impl Into<String>,
    ) {
        let message = format!("{} of {} {cause}", Quoted(&path.text()), self.subject);
        let is_about_the_key = matches!(
            code,
            Code::MisspeltKey | Code::DuplicateKey | Code::AmbiguousKey
        );
        let spot = if is_about_the_key {
            Spot::Key(path.steps())
        } else {
            Spot::Value(path.steps())
        };
        self.findings.add(code, self.origin, spot, message, hint);
    }

    pub fn wrong_type(&mut self, shape: &Shape, value: &Value<'_>, path: &ValuePath<'_>) {
        let expected = match shape {
            Shape::Text | Shape::Any => "a string".to_owned(),
            Shape::Bool => "`true` or `false`".to_owned(),
            Shape::Integer(bits) => format!("a whole number of {bits} bits"),
            Shape::List(_) => "a list".to_owned(),
            Shape::TextMap | Shape::Record(_) => "a map".to_owned(),
        };
        let written = match value {
            Value::Bool(_, "") | Value::Number(_, "") => canonical::to_string(value),
            _ => value.text().to_owned(),
        };
        let (found, hint) = match (shape, value) {
            (Shape::Text, Value::Bool(..) | Value::Number(..)) => (
                format!("the bare {} is {}", Quoted(&written), value.noun()),
                format!("put it in quotes: \"{written}\""),
            ),
            (Shape::Bool | Shape::Integer(_), Value::Text(_)) => {
                ("it is a string".to_owned(), "remove the quotes".to_owned())
            }
            (Shape::List(_), _) => (
                format!("it is {}", value.noun()),
                "put it in `[` and `]`".to_owned(),
            ),
            _ => (
                format!("it is {}", value.noun()),
                format!("write {expected} here; in YAML, check the indentation"),
            ),
        };
        self.report(
            Code::WrongType,
            path,
            &format!("must be {expected}, but {found}"),
            hint,
        );
    }

    fn check_duplicate_keys(&mut self, map: &Map<'_>, path: &ValuePath<'_>) {
        let hint = match path {
            ValuePath::Root => {
                "remove one; if these are two documents, put a `---` line between them"
            }
            _ => "remove one; if these are two items of a list, start each with `- `",
        };
        for key in map.duplicate_keys() {
            let cause = "is given twice, and only the last counts";
            self.report(Code::DuplicateKey, &ValuePath::Key(path, key), cause, hint);
        }
    }

    /// Reports an unknown key only if it looks like a mistake.
    fn check_unknown_key(&mut self, key: &str, fields: &[Field], path: &ValuePath<'_>) {
        let edits = if key.len() < 6 { 1 } else { 2 };
        let hint = match names::nearest_within(edits, key, fields.iter().map(|field| field.name)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if matches!(path, ValuePath::Root)
                && EDGE_KEYS.iter().any(|edge| edge.eq_ignore_ascii_case(key)) =>
            {
                "it belongs in an item of a channel's `entries`".to_owned()
            }
            None => return,
        };
        self.report(
            Code::MisspeltKey,
            &ValuePath::Key(path, key),
            "is not a key that OLM knows there, and is ignored",
            hint,
        );
    }
}

fn is_integer(number: f64, bits: i32) -> bool {
    let limit = 2f64.powi(bits - 1);
    number.fract() == 0.0 && (-limit..limit).contains(&number)
}

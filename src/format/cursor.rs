//! Reads a configuration file strictly, and finds the line of its first fault.

use std::marker::PhantomData;

use crate::check::{Findings, PathStep, Severity, Spot};
use crate::format::{Locator, Splitter, Value};
use crate::model::names::{Quoted, listed, nearest};
use crate::model::{FileId, Origin};

/// What can be wrong with any configuration file.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The text is neither YAML nor JSON. This holds the parser's message.
    #[error("{0}")]
    Syntax(String),
    #[error("`{key}` is missing")]
    Missing { key: &'static str },
    #[error("`{key}` is {found}, not {expected}")]
    WrongType {
        key: &'static str,
        found: &'static str,
        expected: &'static str,
    },
    #[error("an item of `{list}` is {found}, not a map with `{first_key}`")]
    ItemNotAMap {
        list: &'static str,
        found: &'static str,
        first_key: &'static str,
    },
    #[error("{} is given twice: is a `-` missing?", Quoted(.0))]
    DuplicateKey(String),
    #[error("an item of `{list}` has the unknown key {}: {}", Quoted(.key), key_hint(.key, .known))]
    UnknownKey {
        list: &'static str,
        key: String,
        known: &'static [&'static str],
    },
}

/// An error with its line, which counts from 1. An error of the whole file has none.
#[derive(Debug)]
pub struct LocatedError<E> {
    pub line: Option<usize>,
    pub error: E,
}

/// The result of reading a part of a document. An error comes with its place.
pub type Parsed<T, E> = Result<T, (Spot, E)>;

/// Parses the UTF-8 text of a file, and returns what `read` makes of each document that it does not
/// pass over.
pub fn read_documents<T, E: From<Error>>(
    bytes: &[u8],
    mut read: impl FnMut(&Cursor<'_, E>) -> Option<Parsed<T, E>>,
) -> Result<Vec<Result<T, LocatedError<E>>>, LocatedError<E>> {
    let locate = |origin, spot: &Spot, error| LocatedError {
        line: Some(line_of(bytes, origin, spot)),
        error,
    };
    let mut findings = Findings::default();
    let mut documents = Vec::new();
    let mut splitter = Splitter::new(bytes, FileId::default(), false);
    while let Some(raw) = splitter
        .next_document()
        .expect("reading a slice cannot fail")
    {
        raw.parse(&mut findings, &mut |origin, value, _| {
            if let Some(parsed) = read(&Cursor::new(value, Vec::new())) {
                documents.push(parsed.map_err(|(spot, error)| locate(origin, &spot, error)));
            }
        });
    }

    let mut kept = findings.kept().iter();
    if let Some(finding) = kept.find(|finding| finding.code.severity() == Severity::Error) {
        let error = Error::Syntax(finding.message.clone());
        return Err(locate(finding.origin, &finding.spot, error.into()));
    }
    Ok(documents)
}

/// A value of the document, and the path to it. `E` is the error of the file's reader.
pub struct Cursor<'a, E> {
    pub value: &'a Value<'a>,
    path: Vec<PathStep>,
    error: PhantomData<E>,
}

impl<'a, E: From<Error>> Cursor<'a, E> {
    fn new(value: &'a Value<'a>, path: Vec<PathStep>) -> Self {
        Self {
            value,
            path,
            error: PhantomData,
        }
    }

    fn child(&self, step: PathStep, value: &'a Value<'a>) -> Self {
        let mut path = self.path.clone();
        path.push(step);
        Self::new(value, path)
    }

    pub fn field(&self, key: &str) -> Self {
        self.child(key.into(), self.value.get_ignore_case(key))
    }

    pub fn fail<T>(&self, error: impl Into<E>) -> Parsed<T, E> {
        Err((Spot::Value(self.path.clone()), error.into()))
    }

    pub fn wrong_type<T>(&self, key: &'static str, expected: &'static str) -> Parsed<T, E> {
        let field = self.field(key);
        let found = field.value.noun();
        field.fail(Error::WrongType {
            key,
            found,
            expected,
        })
    }

    /// Reads a string. An unquoted `4.10` is taken as it is spelt.
    pub fn text(&self, key: &'static str) -> Parsed<Option<&'a str>, E> {
        let value = self.value.get_ignore_case(key);
        if !value.text().is_empty() {
            Ok(Some(value.text()))
        } else if matches!(value, Value::Null | Value::Text(_)) {
            Ok(None)
        } else {
            self.wrong_type(key, "a string")
        }
    }

    pub fn required_text(&self, key: &'static str) -> Parsed<&'a str, E> {
        match self.text(key)? {
            Some(text) => Ok(text),
            None => self.fail(Error::Missing { key }),
        }
    }

    pub fn flag(&self, key: &'static str) -> Parsed<bool, E> {
        match self.value.get_ignore_case(key) {
            Value::Null => Ok(false),
            Value::Bool(flag, _) => Ok(*flag),
            Value::Number(..) | Value::Text(_) | Value::List(_) | Value::Map(_) => {
                self.wrong_type(key, "`true` or `false`")
            }
        }
    }

    /// Reads a list of maps that may have only the `known` keys.
    pub fn records(
        &self,
        key: &'static str,
        known: &'static [&'static str],
    ) -> Parsed<Vec<Self>, E> {
        let list = self.field(key);
        if !matches!(list.value, Value::List(_) | Value::Null) {
            return self.wrong_type(key, "a list");
        }
        let mut records = Vec::new();
        for (index, value) in list.value.items().iter().enumerate() {
            let record = list.child(PathStep::Index(index), value);
            record.check_keys(key, known)?;
            records.push(record);
        }
        Ok(records)
    }

    /// Returns the keys of a map that are not `known`, less those with an empty value. It refuses a
    /// key that comes twice, since the first value would be lost.
    pub fn other_keys(&self, known: &[&str]) -> Parsed<Vec<String>, E> {
        let mut others = Vec::new();
        let Value::Map(map) = self.value else {
            return Ok(others);
        };
        if let Some(key) = map.duplicate_keys().next() {
            return self.field(key).fail(Error::DuplicateKey(key.to_owned()));
        }
        for (key, value) in map.iter() {
            let is_empty = match value {
                Value::Null => true,
                Value::List(items) => items.is_empty(),
                Value::Map(fields) => fields.is_empty(),
                Value::Bool(..) | Value::Number(..) | Value::Text(_) => false,
            };
            if !is_empty && !known.iter().any(|name| name.eq_ignore_ascii_case(key)) {
                others.push(key.to_owned());
            }
        }
        Ok(others)
    }

    /// Refuses an unknown key in an item of `list`, since a misspelt one would be ignored in silence.
    fn check_keys(&self, list: &'static str, known: &'static [&'static str]) -> Parsed<(), E> {
        let Value::Map(map) = self.value else {
            return self.fail(Error::ItemNotAMap {
                list,
                found: self.value.noun(),
                first_key: known[0],
            });
        };
        if let Some(key) = map.duplicate_keys().next() {
            return self.fail(Error::DuplicateKey(key.to_owned()));
        }
        for (key, _) in map.iter() {
            if !known.iter().any(|name| name.eq_ignore_ascii_case(key)) {
                let field = self.field(key);
                let key = key.to_owned();
                return field.fail(Error::UnknownKey { list, key, known });
            }
        }
        Ok(())
    }
}

/// Returns the line of the file on which a spot of one of its documents is.
fn line_of(bytes: &[u8], document: Origin, spot: &Spot) -> usize {
    let rest = bytes.get(document.offset as usize..).unwrap_or_default();
    let rest = String::from_utf8_lossy(rest);
    let text = &rest[..rest.floor_char_boundary(document.length as usize)];
    document.line.max(1) as usize + Locator::new(text).locate(spot).line
}

fn key_hint(unknown: &str, known: &[&str]) -> String {
    match nearest(unknown, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("it may have {}", listed(known.iter().copied())),
    }
}

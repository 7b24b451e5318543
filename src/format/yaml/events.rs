//! Any YAML to a [`Value`], from the events of a general parser.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput, Tag};

use super::scalar::{self, PlainScalar};
use crate::check::Code;
use crate::format::canonical;
use crate::format::diagnostic::Diagnostic;
use crate::format::limits::{DocumentQuota, Exceeded};
use crate::format::text::{decode_base64, decode_lossily};
use crate::format::value::{Map, Value};
use crate::model::names::Quoted;

/// Reads the documents of a text, one at a time.
pub struct Reader<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    quota: DocumentQuota,
    anchors: HashMap<usize, Anchored<'a>>,
    /// The memory that the values read so far stand for, aliases expanded.
    weight: usize,
    /// The greatest depth reached since the innermost open node began.
    deepest: usize,
    has_line_separators: bool,
    /// The offset that reading has reached.
    pub reached: usize,
    /// The warnings so far.
    pub diagnostics: Vec<Diagnostic>,
}

/// The value of an anchor, which each alias copies.
struct Anchored<'a> {
    value: Value<'a>,
    /// The memory that a copy takes, in bytes.
    weight: usize,
    /// The number of levels that it nests.
    height: usize,
}

/// An event of the parser, and its place in the text.
type Next<'a> = (Event<'a>, Range<usize>);

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        let has_line_separators = ["\u{2028}", "\u{2029}"]
            .iter()
            .any(|separator| text.contains(separator));
        Self {
            text,
            parser: Parser::new_from_str(text),
            quota: DocumentQuota::new(text.len()),
            anchors: HashMap::new(),
            weight: 0,
            deepest: 0,
            has_line_separators,
            reached: 0,
            diagnostics: Vec::new(),
        }
    }

    /// Returns the offset at which the next document starts, and its value.
    pub fn document(&mut self) -> Result<Option<(usize, Value<'a>)>, Diagnostic> {
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(None),
                (Event::DocumentStart { .. }, span) => {
                    self.anchors.clear();
                    let first = self.next()?;
                    let line_start = self.text[..span.start]
                        .rfind(['\n', '\r'])
                        .map_or(0, |at| at + 1);
                    return Ok(Some((line_start, self.value(first, 0)?)));
                }
                _ => {}
            }
        }
    }

    fn next(&mut self) -> Result<Next<'a>, Diagnostic> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                let bytes = span.byte_range().unwrap_or_default();
                self.reached = self.reached.max(bytes.end);
                Ok((event, bytes))
            }
            Some(Err(error)) => Err(scan_error(self.text, &error)),
            None => Err(invalid(
                self.text.len(),
                "the document ends too soon",
                "check whether the file is truncated",
            )),
        }
    }

    fn value(&mut self, (event, span): Next<'a>, depth: usize) -> Result<Value<'a>, Diagnostic> {
        let start = span.start;
        let over = |exceeded: Exceeded| exceeded.at(start);
        self.quota.count_value(depth).map_err(over)?;
        let anchor = event.anchor_id();
        let weight_before = self.weight;
        let deepest_outside = std::mem::replace(&mut self.deepest, depth);
        self.weight += size_of::<Value<'_>>();
        let value = match event {
            Event::Scalar {
                value, style, tag, ..
            } => self.scalar(value, style, tag.as_deref(), span)?,
            Event::SequenceStart { .. } => self.list(depth)?,
            Event::MappingStart { .. } => self.map(depth)?,
            Event::Alias { anchor_id, .. } => {
                let circular = || {
                    invalid(
                        start,
                        "an alias is inside its own anchor",
                        "remove the alias",
                    )
                };
                let anchored = self.anchors.get(&anchor_id).ok_or_else(circular)?;
                self.deepest = depth + anchored.height;
                self.quota.count_value(self.deepest).map_err(over)?;
                self.quota.count_copy(anchored.weight).map_err(over)?;
                self.weight += anchored.weight;
                anchored.value.clone()
            }
            _ => return Err(invalid(start, "a value is missing", SYNTAX_HINT)),
        };
        if let Some(anchor) = anchor {
            let weight = self.weight - weight_before;
            self.quota.count_copy(weight).map_err(over)?;
            self.anchors.insert(
                anchor,
                Anchored {
                    value: value.clone(),
                    weight,
                    height: self.deepest - depth,
                },
            );
        }
        self.deepest = self.deepest.max(deepest_outside);
        Ok(value)
    }

    fn list(&mut self, depth: usize) -> Result<Value<'a>, Diagnostic> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(Value::List(items)),
                item => items.push(self.value(item, depth + 1)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Value<'a>, Diagnostic> {
        let mut entries = Vec::new();
        let mut has_merged = false;
        loop {
            let key = self.next()?;
            let start = key.1.start;
            match &key.0 {
                Event::MappingEnd { .. } => break,
                Event::Scalar {
                    value,
                    style: ScalarStyle::Plain { .. },
                    tag: None,
                    ..
                } if value == "<<" => {
                    let merged = self.next()?;
                    merge(self.value(merged, depth)?, start, &mut entries)?;
                    has_merged = true;
                }
                _ => {
                    let key = key_text(self.value(key, depth + 1)?, start)?;
                    let value = self.next()?;
                    entries.push((key, self.value(value, depth + 1)?));
                }
            }
        }
        if has_merged {
            // Overriding is what a merge is for, so these are not duplicates to report.
            entries = BTreeMap::from_iter(entries).into_iter().collect();
        }
        Ok(Value::Map(Map::new(entries)))
    }

    fn scalar(
        &mut self,
        text: Cow<'a, str>,
        style: ScalarStyle,
        tag: Option<&Tag>,
        span: Range<usize>,
    ) -> Result<Value<'a>, Diagnostic> {
        self.weight += text.len();
        let written = self.text.get(span.clone()).unwrap_or_default();
        let is_double_quoted = matches!(style, ScalarStyle::DoubleQuoted { .. });
        if is_double_quoted && written.split(r"\\").any(|part| part.contains(r"\/")) {
            let message = r"opm would refuse the escape `\/`";
            self.diagnostic(Diagnostic::new(
                Code::OpmRefuses,
                span.start,
                message,
                "write a plain `/`",
            ));
        }
        let plain = match tag {
            Some(tag) if is_binary(tag) => {
                let bytes = decode_base64(&text).map_err(|_| {
                    invalid(
                        span.start,
                        "`!!binary` is not valid base64",
                        "remove the tag",
                    )
                })?;
                return Ok(Value::Text(decode_lossily(&bytes).into()));
            }
            Some(tag) => resolve_tagged(&text, tag, span.start)?,
            None if matches!(style, ScalarStyle::Plain { .. }) => scalar::resolve(&text),
            None => PlainScalar::Text,
        };
        if self.has_line_separators && written.contains(LINE_SEPARATORS) {
            return Ok(Value::Text(unindent_after_line_separators(&text).into()));
        }
        let spelling = if let Cow::Borrowed(spelling) = text {
            spelling
        } else {
            written
        };
        let (value, reading) = match plain {
            PlainScalar::Text => return Ok(Value::Text(text)),
            PlainScalar::Null => return Ok(Value::Null),
            PlainScalar::NotFinite => {
                return Err(invalid(
                    span.start,
                    &format!("JSON has no {}", Quoted(&text)),
                    QUOTE_HINT,
                ));
            }
            PlainScalar::Bool(value) => (Value::Bool(value, spelling), value.to_string()),
            PlainScalar::Integer(value) => (
                Value::Number(value as f64, spelling),
                canonical::number(value as f64),
            ),
            PlainScalar::Float(value) => (Value::Number(value, spelling), canonical::number(value)),
        };
        if tag.is_none() && !reading.eq_ignore_ascii_case(&text) {
            let message = format!("YAML reads the bare {} as `{reading}`", Quoted(&text));
            self.diagnostic(Diagnostic::new(
                Code::YamlChangedValue,
                span.start,
                message,
                QUOTE_HINT,
            ));
        }
        Ok(value)
    }

    fn diagnostic(&mut self, diagnostic: Diagnostic) {
        if self.diagnostics.len() < MAX_DIAGNOSTICS {
            self.diagnostics.push(diagnostic);
        }
    }
}

const LINE_SEPARATORS: [char; 2] = ['\u{2028}', '\u{2029}'];
const QUOTE_HINT: &str = "put it in quotes to keep it as written";
const SYNTAX_HINT: &str =
    "check the indentation here and just above, and quote values that hold `: ` or ` #`";

/// A text keeps no more warnings than this.
const MAX_DIAGNOSTICS: usize = 1000;

fn is_binary(tag: &Tag) -> bool {
    tag.suffix_in_namespace("tag:yaml.org,2002:")
        .is_some_and(|name| name == "binary")
}

/// Reads a scalar as the type that its tag names. Any tag but those four makes it a string.
fn resolve_tagged(text: &str, tag: &Tag, offset: usize) -> Result<PlainScalar, Diagnostic> {
    let Some(name @ ("null" | "bool" | "int" | "float")) = tag.core_suffix() else {
        return Ok(PlainScalar::Text);
    };
    let plain = scalar::resolve(text);
    match (name, plain) {
        ("null", PlainScalar::Null)
        | ("bool", PlainScalar::Bool(_))
        | ("int" | "float", PlainScalar::Integer(_))
        | ("float", PlainScalar::Float(_)) => Ok(plain),
        _ => Err(invalid(
            offset,
            &format!("{} is not a valid `!!{name}`", Quoted(text)),
            "remove the tag",
        )),
    }
}

/// opm's YAML ends a line at U+2028 and U+2029 too, so the spaces after one are indentation.
/// `opm render` writes such text.
fn unindent_after_line_separators(text: &str) -> String {
    let mut lines = text.split_inclusive(LINE_SEPARATORS);
    let mut joined = lines.next().unwrap_or_default().to_owned();
    joined.extend(lines.map(|line| line.trim_start_matches(' ')));
    joined
}

/// A merge overrides the keys before it, and in a list of maps the earlier wins.
fn merge<'a>(
    merged: Value<'a>,
    start: usize,
    entries: &mut Vec<(Cow<'a, str>, Value<'a>)>,
) -> Result<(), Diagnostic> {
    let maps = if let Value::List(maps) = merged {
        maps
    } else {
        vec![merged]
    };
    for map in maps.into_iter().rev() {
        let Value::Map(map) = map else {
            return Err(invalid(
                start,
                "`<<` needs a map or a list of maps",
                "quote the key, if it is not a merge",
            ));
        };
        entries.extend(map.into_entries());
    }
    Ok(())
}

fn key_text(key: Value<'_>, start: usize) -> Result<Cow<'_, str>, Diagnostic> {
    match key {
        Value::Text(text) => Ok(text),
        Value::Bool(value, _) => Ok(value.to_string().into()),
        Value::Number(value, spelling) => match scalar::resolve(spelling) {
            PlainScalar::Integer(exact) => Ok(exact.to_string().into()),
            _ => Ok(scalar::float_key(value).into()),
        },
        other => {
            let hint = "put the key in quotes; `{{ … }}` is a template that was never filled in";
            Err(invalid(start, &format!("a key is {}", other.noun()), hint))
        }
    }
}

fn invalid(offset: usize, cause: &str, hint: &'static str) -> Diagnostic {
    Diagnostic::new(
        Code::Syntax,
        offset,
        format!("not valid YAML: {cause}"),
        hint,
    )
}

fn scan_error(text: &str, error: &ScanError) -> Diagnostic {
    let offset = error
        .marker()
        .byte_offset()
        .unwrap_or(0)
        .min(text.trim_end().len().saturating_sub(1));
    match error.kind() {
        ErrorKind::RecursionLimitExceeded => Exceeded::Depth.at(offset),
        _ => invalid(
            offset,
            &crate::model::names::Plain(&error.info()).to_string(),
            SYNTAX_HINT,
        ),
    }
}

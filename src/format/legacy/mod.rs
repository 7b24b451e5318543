//! The formats that came before the file-based catalog: bundles, package manifests and ConfigMaps.
//!
//! Each is read into a few facts, from which [`Draft`] makes the `olm.bundle` that the rest of opshelf knows.

pub mod crd;
mod csv;
mod draft;
mod manifest;
mod metadata;
mod package;
mod property;

pub use csv::{Csv, Presentation};
pub use draft::{Draft, channel_document, package_document};
pub use manifest::{CSV_KIND, Manifest, split_stored};
pub use metadata::{Annotations, Metadata, mode};
pub use package::PackageManifest;
pub use property::{Property, requirement};

use super::piece::skip_trivia;
use super::shape::{Checker, Path, Shape};
use super::yaml::scalar::{self, Plain};
use super::{Splitter, Value};
use crate::check::{Code, Finding, Findings, Spot, Step};
use crate::model::Origin;

/// Where a value is: a document, and the way down from its top.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub origin: Origin,
    pub path: Vec<Step>,
}

impl Site {
    pub fn of(origin: Origin) -> Self {
        Self {
            origin,
            path: Vec::new(),
        }
    }

    pub fn below(&self, step: impl Into<Step>) -> Self {
        Self {
            origin: self.origin,
            path: self.path.iter().cloned().chain([step.into()]).collect(),
        }
    }

    /// `spot` counts from this site.
    pub fn finding(
        &self,
        code: Code,
        spot: Spot,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Finding {
        let spot = match spot {
            Spot::Value(steps) => Spot::Value([&self.path[..], &steps].concat()),
            other => other,
        };
        Finding::new(code, self.origin, spot, message, hint)
    }

    /// Reports the values of a wrong type, and says whether there were none. A manifest has many keys that a
    /// catalog has no use for, so nothing is said of those.
    fn check(
        &self,
        shape: &Shape,
        value: &Value<'_>,
        subject: String,
        findings: &mut Findings,
    ) -> bool {
        let mut found = Findings::default();
        Checker {
            origin: self.origin,
            subject,
            findings: &mut found,
        }
        .check(shape, value, &Path::Root);
        for error in found.kept_errors() {
            findings.push(self.finding(
                error.code,
                error.spot.clone(),
                &error.message,
                &error.hint,
            ));
        }
        found.errors() == 0
    }
}

/// The first document of a file, which is all that these formats read.
pub struct First<T> {
    /// `None` if there is no document, or it cannot be read.
    pub read: Option<T>,
    /// Why it cannot be read.
    pub errors: Vec<Finding>,
    /// The next document, if there is one.
    pub next: Option<Origin>,
}

impl<T> First<T> {
    pub fn or_report(self, findings: &mut Findings) -> Option<T> {
        self.errors
            .into_iter()
            .for_each(|error| findings.push(error));
        self.read
    }

    /// For a file that opm goes on without if it does not parse.
    pub fn or_ignore(self, findings: &mut Findings) -> Option<T> {
        for error in self.errors {
            let message = format!("this file is ignored: {}", error.message);
            findings.push(Finding {
                code: Code::IgnoredContent,
                message,
                ..error
            });
        }
        self.read
    }

    pub fn warn_of_more(self, findings: &mut Findings) -> Self {
        if let Some(origin) = self.next {
            let message =
                "this document and those after it are ignored: only the first of a file is read";
            findings.add(
                Code::IgnoredContent,
                origin,
                Spot::Offset(0),
                message,
                "give each object a file of its own",
            );
        }
        self
    }
}

/// `text` is a whole file, in UTF-8.
pub fn first_document<T>(
    text: &[u8],
    file: u32,
    read: impl FnOnce(Site, &Value<'_>) -> T,
) -> First<T> {
    let (mut first, mut read) = (
        First {
            read: None,
            errors: Vec::new(),
            next: None,
        },
        Some(read),
    );
    let mut splitter = Splitter::new(text, file, false);
    while let Ok(Some(piece)) = splitter.next_piece() {
        let mut found = Findings::default();
        if first.read.is_none() {
            piece.parse(&mut found, &mut |origin, value, _| match read.take() {
                Some(read) => first.read = Some(read(Site::of(origin), value)),
                None => first.next = first.next.or(Some(origin)),
            });
        } else if !matches!(&piece.bytes[skip_trivia(&piece.bytes)..], b"" | b"---") {
            first.next = Some(piece.origin);
        }
        if first.read.is_none() {
            first.errors.extend(found.kept_errors().cloned());
        }
        if first.next.is_some() || !first.errors.is_empty() {
            break;
        }
    }
    first
}

/// A scalar as opm reads it where it coerces: a bare `4.10` is `4.1`, and a bare `yes` is `true`.
fn coerced(value: &Value<'_>, site: &Site, findings: &mut Findings) -> String {
    let text = match value {
        Value::Bool(value, _) => value.to_string(),
        Value::Number(_, spelling) if let Plain::Integer(exact) = scalar::resolve(spelling) => {
            exact.to_string()
        }
        Value::Number(value, _) => scalar::float_key(*value),
        other => return other.text().to_owned(),
    };
    if !value.text().is_empty() && value.text() != text {
        let message = format!("YAML reads the bare `{}` as `{text}`", value.text());
        let hint = "put it in quotes to keep it as written";
        findings.push(site.finding(
            Code::YamlChangedValue,
            Spot::Value(Vec::new()),
            message,
            hint,
        ));
    }
    text
}

//! A file of containers-registries.d(5). Keys that are not known here are ignored, as in Podman:
//! the file says only where to look for signatures, and not whom to trust.

use crate::check::{Finding, Spot};
use crate::format::Value;
use crate::format::manifests::first_document;
use crate::model::FileId;
use crate::model::names::Quoted;

/// This key holds the section for the images that no scope holds.
pub const DEFAULT_KEY: &str = "default-docker";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("line {line}: {message}")]
    Syntax { line: usize, message: String },
    #[error("{place} must be {expected}, not {found}")]
    Type {
        place: String,
        expected: &'static str,
        found: &'static str,
    },
}

#[derive(Default)]
pub struct File {
    pub default: Option<Section>,
    pub scopes: Vec<(String, Section)>,
}

pub struct Section {
    pub lookaside: Option<String>,
    pub use_sigstore_attachments: Option<bool>,
}

impl File {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let document = first_document(text.as_bytes(), FileId::default(), |_, root| {
            Self::read(root)
        });
        match document.errors.first() {
            Some(finding) => Err(syntax_error(text, finding)),
            None => document.value.unwrap_or_else(|| Ok(Self::default())),
        }
    }

    fn read(root: &Value<'_>) -> Result<Self, Error> {
        require_map(root, "the file")?;
        let default = match root.get_exact(DEFAULT_KEY) {
            Value::Null => None,
            section => Some(Section::read(section, DEFAULT_KEY)?),
        };
        let docker = root.get_exact("docker");
        require_map(docker, "`docker`")?;
        let mut scopes = Vec::new();
        if let Value::Map(sections) = docker {
            for (scope, section) in sections.iter() {
                scopes.push((scope.to_owned(), Section::read(section, scope)?));
            }
        }
        Ok(Self { default, scopes })
    }
}

impl Section {
    fn read(section: &Value<'_>, scope: &str) -> Result<Self, Error> {
        require_map(section, &Quoted(scope).to_string())?;
        let wrong_type = |key: &str, expected| Error::Type {
            place: format!("`{key}` of {}", Quoted(scope)),
            expected,
            found: section.get_exact(key).noun(),
        };
        let url = |key: &str| match section.get_exact(key) {
            Value::Null => Ok(None),
            Value::Text(url) => Ok(Some(url.to_string()).filter(|url| !url.is_empty())),
            _ => Err(wrong_type(key, "a URL")),
        };
        let use_sigstore_attachments = match section.get_exact("use-sigstore-attachments") {
            Value::Null => None,
            Value::Bool(is_on, _) => Some(*is_on),
            _ => return Err(wrong_type("use-sigstore-attachments", "true or false")),
        };
        Ok(Self {
            // `sigstore` is the old name, which Red Hat's own files still use.
            lookaside: url("lookaside")?.or(url("sigstore")?),
            use_sigstore_attachments,
        })
    }
}

/// An empty value stands for an empty map.
fn require_map(value: &Value<'_>, place: &str) -> Result<(), Error> {
    match value {
        Value::Null | Value::Map(_) => Ok(()),
        _ => Err(Error::Type {
            place: place.to_owned(),
            expected: "a map",
            found: value.noun(),
        }),
    }
}

fn syntax_error(text: &str, finding: &Finding) -> Error {
    let in_document = match finding.spot {
        Spot::Offset(offset) => offset,
        Spot::Value(_) | Spot::Key(_) => 0,
    };
    let before = text
        .bytes()
        .take(finding.origin.offset as usize + in_document);
    Error::Syntax {
        line: 1 + before.filter(|byte| *byte == b'\n').count(),
        message: finding.message.clone(),
    }
}

//! Writes a catalog's documents as a template, laid out as `opm alpha convert-template` does.

use super::shape::Shape;
use super::value::Value;
use super::write::{Syntax, start_line, write_json};
use super::{canonical, emit, records, template};
use crate::model::names::Quoted;
use crate::model::schema;

/// The items of `entries` are this deep in the JSON.
const ENTRY_DEPTH: usize = 2;
const YAML_START: &[u8] = b"---\n";

/// The kinds of template that any catalog can be written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TemplateKind {
    /// Each bundle is cut down to its image.
    Basic,
    /// Every document is kept whole, and there are no substitutions yet.
    Substitutes,
}

/// A basic template would lose a bundle, because it has no image to name it by.
#[derive(Debug, thiserror::Error)]
#[error(
    "bundle {} has no image, and a basic template holds nothing else of a bundle: push the \
     bundle, and give it that image",
    Quoted(.bundle)
)]
pub struct NoImage {
    bundle: String,
}

/// Builds the text of a template, one document at a time.
pub struct TemplateWriter {
    kind: TemplateKind,
    syntax: Syntax,
    /// This is the text of the items of `entries`.
    entries: Vec<u8>,
}

impl TemplateWriter {
    pub fn new(kind: TemplateKind, syntax: Syntax) -> Self {
        Self {
            kind,
            syntax,
            entries: Vec::new(),
        }
    }

    /// Adds a document to the template's `entries`.
    pub fn push(&mut self, document: Value<'_>) -> Result<(), NoImage> {
        if self.kind != TemplateKind::Basic || document.string("schema") != schema::BUNDLE {
            self.append_entry(document, &Shape::Any);
            return Ok(());
        }
        let image = document.string("image");
        if image.is_empty() {
            let bundle = document.string("name");
            return Err(NoImage { bundle });
        }
        let reference = Value::map([
            ("schema", schema::BUNDLE.into()),
            ("image", image.as_str().into()),
        ]);
        self.append_entry(reference, &records::BUNDLE);
        Ok(())
    }

    /// Returns the whole template.
    pub fn finish(self) -> Vec<u8> {
        match self.syntax {
            Syntax::Json => self.to_json(),
            Syntax::Yaml => self.to_yaml(),
        }
    }

    fn append_entry(&mut self, entry: Value<'_>, shape: &Shape) {
        let mut text = Vec::new();
        match self.syntax {
            Syntax::Json => {
                if !self.entries.is_empty() {
                    text.push(b',');
                }
                start_line(ENTRY_DEPTH, &mut text);
                write_json(&entry, shape, ENTRY_DEPTH, &mut text);
                canonical::append_html_escaped(&text, &mut self.entries);
            }
            Syntax::Yaml => {
                // A list stands level with its key, so an item looks the same at the root.
                emit::document(&Value::list([entry]), &mut text);
                self.entries.extend(&text[YAML_START.len()..]);
            }
        }
    }

    fn schema(&self) -> &'static str {
        match self.kind {
            TemplateKind::Basic => template::BASIC,
            TemplateKind::Substitutes => template::SUBSTITUTES,
        }
    }

    fn to_json(&self) -> Vec<u8> {
        let schema = self.schema();
        let mut text = format!("{{\n    \"schema\": \"{schema}\",\n    \"entries\": ").into_bytes();
        if self.entries.is_empty() {
            text.extend(b"null");
        } else {
            text.push(b'[');
            text.extend(&self.entries);
            text.extend(b"\n    ]");
        }
        if self.kind == TemplateKind::Substitutes {
            text.extend(b",\n    \"substitutions\": []");
        }
        text.extend(b"\n}\n");
        text
    }

    fn to_yaml(&self) -> Vec<u8> {
        let mut text = YAML_START.to_vec();
        if self.entries.is_empty() {
            text.extend(b"entries: null\n");
        } else {
            text.extend(b"entries:\n");
            text.extend(&self.entries);
        }
        text.extend(format!("schema: {}\n", self.schema()).bytes());
        if self.kind == TemplateKind::Substitutes {
            text.extend(b"substitutions: []\n");
        }
        text.push(b'\n');
        text
    }
}

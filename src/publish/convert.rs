//! Writes any source as a basic or a substitutes template.

use std::io::{ErrorKind, Write};
use std::sync::Arc;

use super::render::Error;
use crate::format::parse_json;
use crate::format::template_writer::{TemplateKind, TemplateWriter};
use crate::format::write::Syntax;
use crate::{load, store};

/// Writes the template, whole or not at all. Its documents keep their order and their unknown keys.
pub fn to_template(
    sources: &load::Request,
    kind: TemplateKind,
    syntax: Syntax,
    mut out: impl Write,
) -> Result<(), Error> {
    let snapshot = Arc::new(load::inspect(sources)?);
    let mut writer = TemplateWriter::new(kind, syntax);
    for document in snapshot.documents_with_rules() {
        let document = document?;
        let json = String::from_utf8_lossy(&document.json);
        writer.push(parse_json(&json).map_err(store::Error::from)?)?;
    }
    match out.write_all(&writer.finish()).and_then(|()| out.flush()) {
        // A reader that has closed the pipe has had enough, which is no failure.
        Err(cause) if cause.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.map_err(Error::Output),
    }
}

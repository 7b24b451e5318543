//! Tells a file of an earlier result from one that a person has written or edited.
//!
//! A result cannot carry a mark: opm reads every file, and git keeps nothing but files. But its
//! text follows from its documents, so it is recognised by writing those again.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use crate::check::Findings;
use crate::format::write::{Style, Syntax};
use crate::format::{self, RawDocument, Splitter, fbc};
use crate::model::FileId;

/// Tells whether a file holds only documents of the package that its folder is named after, laid
/// out exactly as opshelf writes them. `file` is relative to the catalog's folder.
pub(super) fn is_as_rendered(catalog: &Path, file: &Path) -> io::Result<bool> {
    let package = file.parent().unwrap_or(Path::new(""));
    let mut style = Style::default();
    if file
        .extension()
        .is_some_and(|extension| extension == Syntax::Yaml.extension())
    {
        style.syntax = Syntax::Yaml;
    }

    let path = catalog.join(file);
    let mut splitter = Splitter::new(File::open(&path)?, FileId::default(), false);
    let mut actual = BufReader::new(File::open(&path)?);
    while let Some(document) = splitter.next_document()? {
        let Some(expected) = render(&document, package, style) else {
            return Ok(false);
        };
        if read_up_to(&mut actual, expected.len())? != expected.as_bytes() {
            return Ok(false);
        }
    }
    Ok(read_up_to(&mut actual, 1)?.is_empty())
}

/// Writes a document again. Returns `None` for text that is no catalog document of the package.
fn render(document: &RawDocument, package: &Path, style: Style) -> Option<String> {
    let mut texts = Vec::new();
    document.parse(&mut Findings::default(), &mut |_, value, _| {
        let has_schema = !value.get_ignore_case("schema").text().is_empty();
        if has_schema && Path::new(fbc::owner(value)) == package {
            texts.push(format::edit::to_text(value.clone(), style).ok());
        } else {
            texts.push(None);
        }
    });
    texts.into_iter().collect()
}

fn read_up_to(reader: &mut impl Read, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length);
    reader.take(length as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

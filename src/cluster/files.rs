//! Reads a [`ClusterState`] from files of Kubernetes objects, in YAML or JSON.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::objects;
use crate::check::{Findings, Spot};
use crate::format::{RawDocument, Splitter, canonical, utf8};
use crate::model::FileId;
use crate::plan::ClusterState;

/// The path that stands for standard input.
const STDIN_PATH: &str = "-";

/// Which input cannot be read. Its source says why.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the state in {}", .path.display())]
    File { path: PathBuf, source: StreamError },
    #[error("cannot read the state in standard input")]
    Stdin(#[source] StreamError),
}

/// Why a stream of objects cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum StreamError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("line {line}: {message}")]
    Syntax { line: u32, message: String },
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("line {line}: {problem}")]
    Object { line: u32, problem: objects::Error },
    /// There is no document, as when the command that should have written the file has failed.
    #[error("it is empty")]
    Empty,
}

/// Reads the objects of all the files into one state. `-` is standard input.
pub fn read_state(paths: &[PathBuf]) -> Result<ClusterState, Error> {
    let mut state = ClusterState::default();
    for path in paths {
        if path == Path::new(STDIN_PATH) {
            add_stream(&mut state, io::stdin()).map_err(Error::Stdin)?;
        } else {
            add_file(&mut state, path).map_err(|source| Error::File {
                path: path.clone(),
                source,
            })?;
        }
    }
    Ok(state)
}

fn add_file(state: &mut ClusterState, path: &Path) -> Result<(), StreamError> {
    add_stream(state, File::open(path)?)
}

fn add_stream(state: &mut ClusterState, stream: impl Read) -> Result<(), StreamError> {
    let mut splitter = Splitter::new(utf8(stream), FileId::default(), false);
    let mut is_empty = true;
    while let Some(raw) = splitter.next_document()? {
        for JsonDocument { line, json } in to_json(&raw)? {
            is_empty = false;
            let object = serde_json::from_str(&json)?;
            objects::add(state, object).map_err(|problem| StreamError::Object { line, problem })?;
        }
    }
    if is_empty {
        return Err(StreamError::Empty);
    }
    Ok(())
}

struct JsonDocument {
    /// The line of the stream that it starts on.
    line: u32,
    json: String,
}

/// Of what the parser finds, only what loses data is an error. The rest is about catalogs.
fn to_json(raw: &RawDocument) -> Result<Vec<JsonDocument>, StreamError> {
    let mut findings = Findings::default();
    let mut documents = Vec::new();
    raw.parse(&mut findings, &mut |origin, value, _| {
        documents.push(JsonDocument {
            line: origin.line,
            json: canonical::to_string(value),
        });
    });
    let Some(finding) = findings
        .kept()
        .iter()
        .find(|finding| finding.code.loses_data())
    else {
        return Ok(documents);
    };
    let mut place = raw.origin;
    if let Spot::Offset(offset) = finding.spot {
        place = place.after(&raw.bytes[..offset.min(raw.bytes.len())]);
    }
    Err(StreamError::Syntax {
        line: place.line,
        message: finding.message.clone(),
    })
}

//! Streams files of JSON or YAML documents to the sink, holding about one document at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use crate::check::{Code, Findings};
use crate::format::{ByteOrderMark, RawDocument, Splitter, utf8};
use crate::model::{FileId, Origin, Rules};
use crate::source::digest::HashingReader;
use crate::source::files::{FileRole, FileTable, report_file, report_unreadable};
use crate::source::folder::{EntryKind, WalkEntry};
use crate::source::read::sink::{Sink, Stopped};

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Stopped(#[from] Stopped),
    #[error(transparent)]
    Read(#[from] io::Error),
}

/// Lists every file that a walk has found, hidden ones too, as opm does.
pub fn list(
    entries: Vec<WalkEntry>,
    role: FileRole,
    files: &mut FileTable,
    findings: &mut Findings,
) -> Vec<FileId> {
    let mut ids = Vec::new();
    for WalkEntry { path, name, kind } in entries {
        match kind {
            Ok(EntryKind::File) => ids.push(files.add(path, name, role)),
            Ok(EntryKind::VolumeLink) => report_file(
                Code::OpmRefuses,
                files.mention(&path),
                "opm would refuse this mounted volume, for its link to a folder",
                "add a key `.indexignore` that holds `..*`",
                findings,
            ),
            Err(error) => report_unreadable(files.mention(&path), &error, findings),
        }
    }
    ids
}

/// Hands a file's documents and its digest to the sink, or reports that it cannot be read.
pub fn read<'a>(
    file: FileId,
    rules: &Rules,
    files: &FileTable,
    sink: &mut impl Sink<'a>,
) -> Result<(), Stopped> {
    match stream(file, files.path(file), rules, sink) {
        Ok(()) => Ok(()),
        Err(Error::Stopped(stopped)) => Err(stopped),
        Err(Error::Read(error)) => {
            report_unreadable(file, &error, sink.findings());
            Ok(())
        }
    }
}

fn stream<'a>(
    file: FileId,
    path: &Path,
    rules: &Rules,
    sink: &mut impl Sink<'a>,
) -> Result<(), Error> {
    let mut reader = BufReader::new(HashingReader::new(File::open(path)?));
    let mark = ByteOrderMark::of(reader.fill_buf()?);
    if mark == Some(ByteOrderMark::Utf16) {
        let message = "opm would refuse this file, or drop most of it, because it is UTF-16";
        report_file(
            Code::OpmRefuses,
            file,
            message,
            "save it as UTF-8",
            sink.findings(),
        );
    }
    let had_utf8_mark = mark == Some(ByteOrderMark::Utf8);
    let mut splitter = Splitter::new(utf8(&mut reader), file, had_utf8_mark);
    while let Some(document) = splitter.next_document()? {
        // A binary file gets one finding, so the rest of it is not worth reading.
        let is_binary = document.is_binary();
        sink.add_document(document, rules.clone())?;
        if is_binary {
            break;
        }
    }
    drop(splitter);
    sink.set_digest(file, reader.get_ref().digest());
    Ok(())
}

/// Wraps JSON that comes from a file, but has no lines there for a finding to point at.
pub fn generated_json(file: FileId, json: Vec<u8>) -> RawDocument {
    let origin = Origin {
        length: json.len() as u32,
        ..Origin::file(file)
    };
    RawDocument::json(origin, json.into())
}

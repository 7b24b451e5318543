//! Reads manifests and templates into memory whole, within the size limits.

use std::fs::File;
use std::io::{self, Read};

use crate::check::{Code, Findings, Spot};
use crate::format::limits::DOCUMENT_BYTES;
use crate::format::utf8;
use crate::model::{FileId, Origin};
use crate::source::files::{FileTable, report_file, report_unreadable};

/// The manifests of one bundle must still fit in a document once they are in base64.
const MAX_BUNDLE_BYTES: usize = DOCUMENT_BYTES / 2;

/// Returns a file's text in UTF-8, or reports why it cannot be had.
pub fn read(file: FileId, files: &FileTable, findings: &mut Findings) -> Option<Vec<u8>> {
    let text = match read_past_limit(file, files) {
        Ok(text) => text,
        Err(error) => {
            report_unreadable(file, &error, findings);
            return None;
        }
    };
    if text.len() > DOCUMENT_BYTES {
        let message = format!(
            "the file is over the size limit of {} MiB",
            DOCUMENT_BYTES >> 20
        );
        let hint = "move it out, or list it in `.indexignore`";
        report_file(Code::Limit, file, message, hint, findings);
        return None;
    }
    Some(text)
}

/// Reads up to one byte more than the limit, which shows that a file is over it.
fn read_past_limit(file: FileId, files: &FileTable) -> io::Result<Vec<u8>> {
    let mut text = Vec::with_capacity(total_size(&[file], files).min(DOCUMENT_BYTES) + 1);
    let reader = utf8(File::open(files.path(file))?);
    reader
        .take(DOCUMENT_BYTES as u64 + 1)
        .read_to_end(&mut text)?;
    Ok(text)
}

/// Returns how many bytes some files have on disk. One that is missing has none.
pub fn total_size(ids: &[FileId], files: &FileTable) -> usize {
    ids.iter()
        .filter_map(|&file| files.path(file).metadata().ok())
        .map(|metadata| metadata.len() as usize)
        .sum()
}

/// Tells whether a bundle with this many bytes of manifests may be read, and reports it if not.
pub fn check_bundle_size(bytes: usize, origin: Origin, findings: &mut Findings) -> bool {
    if bytes > MAX_BUNDLE_BYTES {
        report_large_bundle(origin, findings);
        return false;
    }
    true
}

pub fn report_large_bundle(origin: Origin, findings: &mut Findings) {
    let limit = MAX_BUNDLE_BYTES >> 20;
    findings.add(
        Code::Limit,
        origin,
        Spot::Offset(0),
        format!("the bundle's manifests are over the size limit of {limit} MiB"),
        "move out the files that are not part of it",
    );
}

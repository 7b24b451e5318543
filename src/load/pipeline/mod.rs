//! Writes the documents of an input to a new snapshot, in three stages.
//!
//! ```text
//! ReadStage ──Task──▶ Task::run ──TaskOutput──▶ WriteStage
//! one thread          several threads           the calling thread
//! ```
//!
//! - `read` drives the readers of `source`, and gathers what they produce into tasks.
//! - `parse` parses, checks and encodes the documents of one task. Tasks share no state.
//! - `write` inserts the rows and merges the findings.
//!
//! The [`queue`] between the stages hands on the outputs in the order that the tasks were made, so
//! the rows and the findings do not depend on the timing of threads. It also blocks the reading
//! while too many bytes are in flight, so memory does not grow with the catalog.
//!
//! A fault in the input is a finding, and the load goes on. Only a failure of the store stops it.

mod parse;
mod read;
mod write;

use std::collections::HashMap;

pub use self::parse::decode_stored;
use self::parse::{ReusedFile, Task};
use self::read::ReadStage;
use self::write::WriteStage;
use super::input::Input;
use super::queue;
use super::threads::threads;
use crate::check::{Assessment, Finding, Findings};
use crate::model::FileId;
use crate::source::{Digest, FileRole, FileTable};
use crate::store::{self, ReusableRows, Snapshot, Storage, Writer};

/// The snapshot that has the rows of unchanged files, and the digest that each file of the table has now.
#[derive(Clone, Copy)]
pub struct Previous<'a> {
    pub snapshot: &'a Snapshot,
    pub digests: &'a [Digest],
    pub file_warnings: &'a FileWarnings,
}

/// The warnings that parsing each file gave, by the file's digest. A file with none is left out.
pub type FileWarnings = HashMap<String, Vec<Finding>>;

/// What a snapshot records of its input, so that the next load can tell what has changed.
pub struct Summary {
    pub catalog_digest: String,
    pub files: Vec<FileSummary>,
}

/// What a snapshot records of one file.
pub struct FileSummary {
    pub id: FileId,
    pub name: String,
    pub digest: Digest,
    /// Parsing the file gave these warnings. It is `None` if a reload may not reuse its rows.
    pub warnings: Option<Vec<Finding>>,
}

/// Starts a snapshot with every document of the input, and adds what is wrong with them to the assessment.
pub fn write_documents(
    input: &Input<'_>,
    previous: Option<Previous<'_>>,
    storage: &Storage,
    assessment: &mut Assessment,
) -> Result<(Writer, Summary), store::Error> {
    let digests = match previous {
        Some(previous) => previous.digests.to_vec(),
        // A reusable file is hashed while it is read. Any other is hashed before, so that a change
        // during the load shows at the next one.
        None => input
            .inventory
            .file_digests(|_, role| role == FileRole::AlwaysRead, threads()),
    };
    let reusable = match previous {
        Some(previous) => find_reusable(input.files(), previous)?,
        None => Vec::new(),
    };
    let kept: Vec<_> = reusable.iter().map(|file| (file.file, file.rows)).collect();
    let mut writer = match previous.filter(|_| !kept.is_empty()) {
        Some(previous) => Writer::keeping(storage, previous.snapshot, &kept)?,
        None => Writer::create(storage)?,
    };
    let reusable = reusable.into_iter().map(|file| (file.file, file)).collect();

    let mut write_stage = WriteStage::new(&mut writer, assessment);
    let read = queue::in_order(
        threads(),
        |queue| {
            ReadStage::new(queue, input.request.priority, digests, reusable).run(&input.inventory)
        },
        Task::run,
        |output| write_stage.write(output),
    )?;
    assessment.append(read.assessment);
    // A reload has remembered them while it looked for changes.
    if previous.is_none() {
        input.remember_digests(&read.digests);
    }
    Ok((
        writer,
        summarize(input, &read.digests, &assessment.findings),
    ))
}

/// Returns the rows that the previous snapshot has for unchanged files, in catalog order.
///
/// Rows never move, so a file that has moved ahead of others is parsed, or they are. So is the second
/// of two files with the same bytes.
fn find_reusable(
    files: &FileTable,
    previous: Previous<'_>,
) -> Result<Vec<ReusedFile>, store::Error> {
    let mut by_digest = previous.snapshot.reusable_files()?;
    let documents_before: usize = by_digest.values().map(ReusableRows::documents).sum();
    let mut reused: Vec<ReusedFile> = Vec::new();
    for (id, file) in files.readable() {
        let digest = previous.digests[id.index()].to_string();
        if file.role == FileRole::Reusable
            && let Some(rows) = by_digest.remove(&digest)
            && reused
                .last()
                .is_none_or(|last| rows.comes_after(&last.rows))
        {
            let warnings = previous
                .file_warnings
                .get(&digest)
                .cloned()
                .unwrap_or_default();
            // Of a cached snapshot's warnings only the number is known, so such a file is parsed.
            if warnings.len() == rows.warnings {
                reused.push(ReusedFile {
                    file: id,
                    rows,
                    warnings,
                });
            }
        }
    }
    // Deleting most of a snapshot would save little time, and leave most of its file unused.
    let documents_kept: usize = reused.iter().map(|file| file.rows.documents()).sum();
    if documents_kept < documents_before / 4 {
        reused.clear();
    }
    Ok(reused)
}

fn summarize(input: &Input<'_>, digests: &[Digest], findings: &Findings) -> Summary {
    // After an error, rows may be missing. Of a warning that was not kept, the file is not known.
    let is_all_known = findings.errors() == 0 && findings.kept().len() == findings.warnings();
    let mut warnings: HashMap<FileId, Vec<Finding>> = HashMap::new();
    if is_all_known {
        // The findings of the listing come first, and every load makes those anew.
        for warning in &findings.kept()[input.findings.kept().len()..] {
            warnings
                .entry(warning.origin.file)
                .or_default()
                .push(warning.clone());
        }
    }

    let mut files = Vec::new();
    for (id, file) in input.files().readable() {
        let is_reusable = is_all_known && file.role == FileRole::Reusable;
        files.push(FileSummary {
            id,
            name: file.name.clone(),
            digest: digests[id.index()],
            warnings: is_reusable.then(|| warnings.remove(&id).unwrap_or_default()),
        });
    }
    Summary {
        catalog_digest: input.digest(digests),
        files,
    }
}

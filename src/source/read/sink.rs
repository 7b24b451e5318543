//! The interface between the readers and the load's pipeline, which has the threads and the store.

use crate::check::{Assessment, Findings};
use crate::format::{RawDocument, Value};
use crate::model::{FileId, Origin, Rules};
use crate::source::digest::Digest;

/// The sink takes nothing more, so the reader should return. The pipeline knows the reason.
#[derive(Debug, thiserror::Error)]
#[error("the writer has stopped")]
pub struct Stopped;

/// Takes what a reader produces. Documents enter the catalog in the order that they, or the jobs
/// that make them, were handed over. A call may block, which bounds the memory in use.
pub trait Sink<'a> {
    /// Returns what the readers themselves have found so far, which leaves out their jobs.
    fn assessment(&mut self) -> &mut Assessment;

    /// Returns the findings of [`Self::assessment`].
    fn findings(&mut self) -> &mut Findings {
        &mut self.assessment().findings
    }

    /// Takes text to parse and check on another thread.
    fn add_document(&mut self, document: RawDocument, rules: Rules) -> Result<(), Stopped>;

    /// Takes work that makes documents, to run on another thread. `bytes` is about how much text
    /// the job reads or holds.
    fn add_job(
        &mut self,
        bytes: usize,
        job: impl FnOnce(&mut dyn JobOutput) + Send + 'a,
    ) -> Result<(), Stopped>;

    /// Takes the documents of a file from the previous snapshot, and tells whether that has them.
    fn reuse_file(&mut self, file: FileId) -> Result<bool, Stopped>;

    /// Records the digest of the bytes that a file had when it was read.
    fn set_digest(&mut self, file: FileId, digest: Digest);

    /// Applies a function to each item on several threads, and returns the results in order. What
    /// the function finds is added to [`Self::assessment`].
    fn map_in_parallel<Item: Sync, Mapped: Send>(
        &mut self,
        items: &'a [Item],
        map: impl Fn(&'a Item, &mut Assessment) -> Mapped + Sync,
    ) -> Vec<Mapped>;
}

/// Takes what one job produces.
pub trait JobOutput {
    /// Returns what the job has found so far.
    fn assessment(&mut self) -> &mut Assessment;

    /// Returns the findings of [`Self::assessment`].
    fn findings(&mut self) -> &mut Findings {
        &mut self.assessment().findings
    }

    /// Checks a document and adds it to the catalog.
    fn add_document(&mut self, origin: Origin, value: &Value<'_>, rules: &Rules);
}

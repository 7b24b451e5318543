//! The first stage of the pipeline, which turns what the readers produce into tasks.

use std::collections::HashMap;
use std::convert::Infallible;
use std::mem;

use super::parse::{ReusedFile, Task, TaskOutput};
use crate::check::Assessment;
use crate::format::RawDocument;
use crate::load::memory;
use crate::load::queue::{self, Closed, Priority, Queue};
use crate::load::threads::threads;
use crate::model::{FileId, Rules};
use crate::source::{Digest, Inventory, JobOutput, Sink, Stopped};

/// Small documents travel in batches of this size, so that threads seldom have to wake each other.
const BATCH_BYTES: usize = 128 << 10;
/// A batch counts as at least this much in flight. A few keep every thread busy, and more would only
/// take memory.
const MIN_BATCH_COST: usize = 3 * BATCH_BYTES;
/// A job holds several copies of its text while it runs, and its output has the CSV twice. So it counts
/// as this many times its text.
const JOB_GROWTH: usize = 2;
/// A job with more text than this takes megabytes while it runs.
const LARGE_JOB_BYTES: usize = 256 << 10;
/// A document or a job costs about this much memory beyond its text.
const OVERHEAD_BYTES: usize = 1024;
/// [`Sink::map_in_parallel`] gives a thread this many items at a time.
const MAP_CHUNK_ITEMS: usize = 8;
/// Each such chunk counts as this much in flight, which bounds how many wait with their findings.
const MAP_CHUNK_BYTES: usize = 64 << 10;

/// The [`Sink`] that the readers are given. Their jobs may borrow from the input for `'a`.
pub struct ReadStage<'a, 'queue, 'run> {
    queue: &'queue Queue<'run, Task<'a>, TaskOutput>,
    priority: Priority,
    /// These documents have not been queued yet.
    batch: Vec<(RawDocument, Rules)>,
    batch_bytes: usize,
    reusable: HashMap<FileId, ReusedFile>,
    output: ReadOutput,
}

/// What the reading itself has learnt.
pub struct ReadOutput {
    /// There is one of these for each file of the table.
    pub digests: Vec<Digest>,
    pub assessment: Assessment,
}

impl<'a, 'queue, 'run> ReadStage<'a, 'queue, 'run> {
    pub fn new(
        queue: &'queue Queue<'run, Task<'a>, TaskOutput>,
        priority: Priority,
        digests: Vec<Digest>,
        reusable: HashMap<FileId, ReusedFile>,
    ) -> Self {
        Self {
            queue,
            priority,
            batch: Vec::new(),
            batch_bytes: 0,
            reusable,
            output: ReadOutput {
                digests,
                assessment: Assessment::default(),
            },
        }
    }

    /// Reads all the sources, unless the writing fails first.
    pub fn run(mut self, inventory: &'a Inventory) -> ReadOutput {
        // The only error is that the write stage has failed, and that stage returns the cause.
        let _ = inventory.read(&mut self).and_then(|()| self.flush_batch());
        self.output
    }

    fn flush_batch(&mut self) -> Result<(), Stopped> {
        if self.batch.is_empty() {
            return Ok(());
        }
        let task = Task::Parse(mem::take(&mut self.batch));
        let cost = self.priority.cost(mem::take(&mut self.batch_bytes));
        self.push(task, cost.max(MIN_BATCH_COST))
    }

    /// Queues a task behind the documents that came before it.
    fn push_after_batch(&mut self, task: Task<'a>, bytes: usize) -> Result<(), Stopped> {
        self.flush_batch()?;
        self.push(task, bytes + OVERHEAD_BYTES)
    }

    fn push(&self, task: Task<'a>, bytes: usize) -> Result<(), Stopped> {
        self.queue.push(task, bytes).map_err(|Closed| Stopped)
    }
}

impl<'a> Sink<'a> for ReadStage<'a, '_, '_> {
    fn assessment(&mut self) -> &mut Assessment {
        &mut self.output.assessment
    }

    fn add_document(&mut self, document: RawDocument, rules: Rules) -> Result<(), Stopped> {
        self.batch_bytes += document.bytes.len() + OVERHEAD_BYTES;
        self.batch.push((document, rules));
        if self.batch_bytes >= BATCH_BYTES {
            self.flush_batch()?;
        }
        Ok(())
    }

    fn add_job(
        &mut self,
        bytes: usize,
        job: impl FnOnce(&mut dyn JobOutput) + Send + 'a,
    ) -> Result<(), Stopped> {
        // What the last large job has freed is in one thread's heap, and this may run on another.
        if bytes > LARGE_JOB_BYTES {
            memory::release_free_memory();
        }
        self.push_after_batch(Task::Job(Box::new(job)), JOB_GROWTH * bytes)
    }

    fn reuse_file(&mut self, file: FileId) -> Result<bool, Stopped> {
        let Some(reused) = self.reusable.remove(&file) else {
            return Ok(false);
        };
        self.push_after_batch(Task::Reuse(reused), 0)?;
        Ok(true)
    }

    fn set_digest(&mut self, file: FileId, digest: Digest) {
        self.output.digests[file.index()] = digest;
    }

    /// This has a queue of its own, because its results go back to the reader and not to the store.
    fn map_in_parallel<Item: Sync, Mapped: Send>(
        &mut self,
        items: &'a [Item],
        map: impl Fn(&'a Item, &mut Assessment) -> Mapped + Sync,
    ) -> Vec<Mapped> {
        let mut all = Vec::with_capacity(items.len());
        let Ok(()) = queue::in_order(
            threads(),
            |queue| push_chunks(items, queue),
            |chunk| map_chunk(chunk, &map),
            |(mapped, assessment)| {
                all.extend(mapped);
                self.output.assessment.append(assessment);
                Ok::<(), Infallible>(())
            },
        );
        all
    }
}

fn push_chunks<'a, Item, Output>(items: &'a [Item], queue: &Queue<'_, &'a [Item], Output>) {
    for chunk in items.chunks(MAP_CHUNK_ITEMS) {
        if queue.push(chunk, MAP_CHUNK_BYTES).is_err() {
            return;
        }
    }
}

fn map_chunk<'a, Item, Mapped>(
    chunk: &'a [Item],
    map: impl Fn(&'a Item, &mut Assessment) -> Mapped,
) -> (Vec<Mapped>, Assessment) {
    let mut assessment = Assessment::default();
    let mapped = chunk
        .iter()
        .map(|item| map(item, &mut assessment))
        .collect();
    (mapped, assessment)
}

//! Streams bodies of any length in little memory. Between batches a slow client holds no thread and
//! no connection to SQLite.

use axum::body::Body;
use bytes::{Buf, Bytes};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::error::Error;
use crate::server::budget::Client;
use crate::server::http::blocking;
use crate::store::{self, JsonLines};

pub const JSON_LINES: &str = "application/jsonl";

/// A body that is shorter than this is sent whole, with its length.
const FIRST_BATCH_BYTES: usize = 256 << 10;
/// This much more is read in each later visit to a blocking thread.
const LATER_BATCH_BYTES: usize = 96 << 10;
/// A long line is cut up, so that no chunk keeps an async thread compressing for long.
const MAX_CHUNK_BYTES: usize = 64 << 10;

/// The bytes of a body. Taking the next chunk may read the snapshot, so it blocks.
pub type Chunks = Box<dyn Iterator<Item = Result<Bytes, store::Error>> + Send>;

/// Reads the first batch at once, so that an early failure is still a status code. A later one
/// breaks the connection, and so no client takes part of a catalog for the whole.
pub async fn start(chunks: Chunks) -> Result<Body, Error> {
    let first = blocking::scan(|| Batch::read(chunks, FIRST_BATCH_BYTES)).await?;
    if first.rest.is_none() {
        return Ok(Body::from(first.chunks.concat()));
    }
    let later_batches = stream::try_unfold(first.rest, next_batch);
    let chunks = stream::iter([Ok(first.chunks)])
        .chain(later_batches)
        .map_ok(|batch| stream::iter(batch).map(Ok::<_, store::Error>))
        .try_flatten()
        .inspect_err(|error| tracing::error!("cannot read the snapshot: {error}"));
    Ok(Body::from_stream(chunks))
}

async fn next_batch(
    rest: Option<Chunks>,
) -> Result<Option<(Vec<Bytes>, Option<Chunks>)>, store::Error> {
    let Some(rest) = rest else {
        return Ok(None);
    };
    let batch = blocking::scan(|| Batch::read(rest, LATER_BATCH_BYTES)).await?;
    Ok(Some((batch.chunks, batch.rest)))
}

struct Batch {
    chunks: Vec<Bytes>,
    /// This is `None` if the body ends with this batch.
    rest: Option<Chunks>,
}

impl Batch {
    fn read(mut source: Chunks, min_bytes: usize) -> Result<Self, store::Error> {
        let mut chunks = Vec::new();
        let mut length = 0;
        while length < min_bytes {
            let Some(chunk) = source.next().transpose()? else {
                return Ok(Self { chunks, rest: None });
            };
            length += chunk.len();
            chunks.push(chunk);
        }
        Ok(Self {
            chunks,
            rest: Some(source),
        })
    }
}

/// Yields all the bytes of the lines.
pub fn whole(lines: JsonLines, client: Client) -> Chunks {
    slice(lines, 0, u64::MAX, client)
}

/// Yields at most `length` bytes of the lines, after the first `skip`.
pub fn slice(lines: JsonLines, skip: u64, length: u64, client: Client) -> Chunks {
    Box::new(Slice {
        lines,
        client,
        line: Bytes::new(),
        to_skip: skip,
        to_take: length,
    })
}

struct Slice {
    lines: JsonLines,
    client: Client,
    /// This much of the current line, or part of one, is still to be yielded.
    line: Bytes,
    to_skip: u64,
    to_take: u64,
}

impl Iterator for Slice {
    type Item = Result<Bytes, store::Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.line.is_empty() {
            if self.to_take == 0 {
                return None;
            }
            self.line = match self.lines.next()? {
                // Any one chunk of a long line keeps all of it in memory.
                Ok(line) if line.len() > MAX_CHUNK_BYTES => self.client.track(line.into()),
                Ok(line) => Bytes::from(line),
                Err(error) => return Some(Err(error)),
            };
            let skipped = self.to_skip.min(self.line.len() as u64);
            self.line.advance(skipped as usize);
            self.to_skip -= skipped;

            let taken = self.to_take.min(self.line.len() as u64);
            self.line.truncate(taken as usize);
            self.to_take -= taken;
        }
        let length = self.line.len().min(MAX_CHUNK_BYTES);
        Some(Ok(self.line.split_to(length)))
    }
}

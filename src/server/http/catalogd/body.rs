//! Bodies of any length in little memory. Between batches a slow client holds no thread and no connection to SQLite.

use std::sync::Arc;

use axum::body::Body;
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::Semaphore;

use super::Refusal;
use crate::server::http::threads::scan;
use crate::store::{Error, Pages};

/// How many long bodies may be under way.
const DOWNLOADS: usize = 64;
/// How much is read in one visit to a blocking thread. A shorter body is sent whole, with its length.
const BATCH_BYTES: usize = 256 << 10;
/// A long line is cut up, so that no batch keeps an async thread compressing for long.
const CHUNK_BYTES: usize = 64 << 10;

pub type Chunks = Box<dyn Iterator<Item = Result<Bytes, Error>> + Send>;

pub struct Downloads(Arc<Semaphore>);

impl Default for Downloads {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(DOWNLOADS)))
    }
}

impl Downloads {
    /// Reads the first batch at once, so that an early failure is still a status code. A later one breaks the
    /// connection, and so no client takes part of a catalog for the whole.
    pub(super) async fn body(&self, chunks: Chunks) -> Result<Body, Refusal> {
        let (first, rest) = next_batch(chunks).await?;
        if rest.is_none() {
            return Ok(Body::from(first.concat()));
        }
        let permit = Arc::clone(&self.0)
            .try_acquire_owned()
            .map_err(|_| Refusal::Busy)?;
        let later = stream::try_unfold((rest, permit), async |(rest, permit)| {
            let Some(chunks) = rest else { return Ok(None) };
            let (batch, rest) = next_batch(chunks).await?;
            Ok::<_, Error>(Some((batch, (rest, permit))))
        });
        let batches = stream::iter([Ok(first)]).chain(later);
        let chunks = batches
            .map_ok(|batch| stream::iter(batch).map(Ok::<_, Error>))
            .try_flatten();
        Ok(Body::from_stream(chunks.inspect_err(|error| {
            tracing::error!("cannot read the snapshot: {error}")
        })))
    }
}

/// The batch, and the chunks after it unless they have ended.
async fn next_batch(mut chunks: Chunks) -> Result<(Vec<Bytes>, Option<Chunks>), Error> {
    scan(move || {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES {
            let Some(chunk) = chunks.next().transpose()? else {
                return Ok((batch, None));
            };
            bytes += chunk.len();
            batch.push(chunk);
        }
        Ok((batch, Some(chunks)))
    })
    .await
}

/// At most `length` bytes of the lines, after the first `skip`.
pub fn slice(mut lines: Pages<Vec<u8>>, mut skip: u64, mut length: u64) -> Chunks {
    let mut line = Bytes::new();
    Box::new(std::iter::from_fn(move || {
        while line.is_empty() {
            if length == 0 {
                return None;
            }
            line = match lines.next()? {
                Ok(line) => Bytes::from(line),
                Err(error) => return Some(Err(error)),
            };
            let start = skip.min(line.len() as u64);
            let kept = length.min(line.len() as u64 - start);
            line = line.slice(start as usize..(start + kept) as usize);
            (skip, length) = (skip - start, length - kept);
        }
        Some(Ok(line.split_to(line.len().min(CHUNK_BYTES))))
    }))
}

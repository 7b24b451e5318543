//! Receives the body of a request into memory, within limits that are for the whole process.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use http_body_util::BodyExt;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use crate::server::budget::{Client, Purpose, Reservation};

/// All uploads together may take this much. The budget leaves that to requests even when replies
/// have their full share. `web/js/views/cluster.js` has the same figure.
const MAX_MIB: usize = 8;
const MAX_BYTES: usize = MAX_MIB << 20;
/// A slow client keeps others out for no longer than this.
const TIMEOUT: Duration = Duration::from_secs(30);

/// This has one permit for each byte.
static ROOM: Semaphore = Semaphore::const_new(MAX_BYTES);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the upload is over the limit of {MAX_MIB} MiB")]
    TooLarge,
    #[error("the server is busy with other uploads: try again shortly")]
    Busy,
    #[error("the upload did not arrive within {} s", TIMEOUT.as_secs())]
    TimedOut,
    #[error("the upload was interrupted: {0}")]
    Interrupted(axum::Error),
}

/// A whole body. Its memory counts as held until it is dropped.
pub struct Upload {
    bytes: Vec<u8>,
    _room: SemaphorePermit<'static>,
    _reservation: Reservation,
}

impl Upload {
    /// Refuses a body before reading any of it, if its length is too great or there is no room.
    pub async fn receive(body: Body, client: &Client) -> Result<Self, Error> {
        // A body that does not state its length may have the greatest.
        let length = body.size_hint().exact().unwrap_or(MAX_BYTES as u64);
        if length > MAX_BYTES as u64 {
            return Err(Error::TooLarge);
        }
        let room = ROOM.try_acquire_many(length as u32);
        let mut upload = Self {
            _room: room.map_err(|_| Error::Busy)?,
            _reservation: client.reserve(Purpose::Request, length as usize),
            bytes: Vec::with_capacity(length as usize),
        };
        let outcome = timeout(TIMEOUT, upload.read(body, client)).await;
        outcome.map_err(|_| Error::TimedOut)??;
        Ok(upload)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    async fn read(&mut self, mut body: Body, client: &Client) -> Result<(), Error> {
        while let Some(frame) = body.frame().await {
            let Ok(data) = frame.map_err(Error::Interrupted)?.into_data() else {
                continue;
            };
            if self.bytes.len() + data.len() > MAX_BYTES {
                return Err(Error::TooLarge);
            }
            client.note_transfer(data.len());
            self.bytes.extend_from_slice(&data);
        }
        Ok(())
    }
}

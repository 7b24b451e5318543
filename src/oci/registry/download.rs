//! Reads a blob, and carries on from where a download was cut.

use std::io::{self, Read};

use http::StatusCode;
use reqwest::blocking::Response;
use tracing::warn;

use super::http::header;
use crate::oci::error::Error;
use crate::oci::net::root_cause;

/// A download that has been resumed must bring this much before it is resumed again.
const MIN_PROGRESS_BYTES: u64 = 64 * 1024;

/// The body of a blob. `request_from` asks for the blob again, from an offset on.
pub struct Download<F> {
    response: Response,
    request_from: F,
    size: u64,
    received: u64,
    /// A cut before this offset ends the download.
    resumable_from: u64,
}

impl<F: Fn(u64) -> Result<Response, Error>> Download<F> {
    pub fn new(response: Response, size: u64, request_from: F) -> Self {
        Self {
            response,
            request_from,
            size,
            received: 0,
            resumable_from: 1,
        }
    }

    fn resume(&mut self) -> io::Result<()> {
        self.resumable_from = self.received + MIN_PROGRESS_BYTES;
        let requested = (self.request_from)(self.received);
        self.response = requested.map_err(|error| io::Error::other(error.to_string()))?;
        if self.response.status() != StatusCode::PARTIAL_CONTENT {
            // The server knows no ranges, and starts again.
            let mut repeated = (&mut self.response).take(self.received);
            return io::copy(&mut repeated, &mut io::sink()).map(drop);
        }
        let range = header(&self.response, "content-range").unwrap_or_default();
        if !range.starts_with(&format!("bytes {}-", self.received)) {
            return Err(io::Error::other("the server sent the wrong range"));
        }
        Ok(())
    }
}

impl<F: Fn(u64) -> Result<Response, Error>> Read for Download<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let error = match self.response.read(buffer) {
                Ok(0) if !buffer.is_empty() && self.received < self.size => {
                    io::ErrorKind::UnexpectedEof.into()
                }
                Ok(count) => {
                    self.received += count as u64;
                    return Ok(count);
                }
                Err(error) => error,
            };
            if self.received < self.resumable_from {
                return Err(error);
            }
            let cause = root_cause(&error);
            warn!("resuming a download after {} bytes: {cause}", self.received);
            self.resume()?;
        }
    }
}

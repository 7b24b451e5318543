//! Reserves the memory of requests that have begun and not ended.
//!
//! tonic sets aside a message's whole length as soon as it is announced, so a thousand calls of
//! five bytes each would take 4 GiB.

use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use http::Request;
use http_body::{Body, Frame};
use hyper::body::Incoming;
use tonic::Status;

use crate::server::budget::{Client, Purpose, Reservation};

/// This is tonic's own limit, past which it refuses a message unread.
const MAX_MESSAGE_BYTES: usize = 4 << 20;
/// A message up to this size is never refused. Anything that OLM asks is smaller.
const SMALL_MESSAGE_BYTES: usize = 16 << 10;
/// A larger one is refused if its connection's requests would take more than this.
const MAX_CONNECTION_MIB: usize = 12;
/// tonic's decoder starts with a buffer of this size.
const DECODER_BYTES: usize = 8 << 10;
/// gzip cannot shrink anything by a greater factor than this.
const MAX_GZIP_RATIO: usize = 1032;
/// A message's prefix is one byte that says whether it is compressed, and its length in four.
const PREFIX_BYTES: usize = 5;

/// Wraps the body of a request that has its [`Client`] among its extensions.
pub fn meter(mut request: Request<Incoming>) -> Request<MeteredBody> {
    let client = request.extensions_mut().remove::<Client>();
    let client = client.expect("each connection adds its client");
    request.map(|body| MeteredBody {
        body,
        scanner: PrefixScanner::default(),
        reservation: client.reserve(Purpose::Request, 0),
    })
}

/// A request's body, which reserves memory for its largest message until it is dropped.
pub struct MeteredBody {
    body: Incoming,
    scanner: PrefixScanner,
    reservation: Reservation,
}

impl MeteredBody {
    /// Grows the reservation, if these next bytes of the body announce a larger message.
    fn reserve_for(&mut self, data: &[u8]) -> Result<(), Status> {
        let needed = self.scanner.largest_announced(data);
        if self.body.is_end_stream() {
            return Ok(());
        }
        let client = self.reservation.client();
        if needed == 0 {
            // The start of a message is no progress, or opening more calls would hide a stall.
            client.note_transfer(data.len());
        }
        let growth = needed.saturating_sub(self.reservation.bytes());
        if needed > SMALL_MESSAGE_BYTES
            && client.request_bytes() + growth > MAX_CONNECTION_MIB << 20
        {
            return Err(Status::resource_exhausted(format!(
                "the limit of {MAX_CONNECTION_MIB} MiB of unfinished requests is reached"
            )));
        }
        self.reservation.grow_to(needed);
        Ok(())
    }
}

impl Body for MeteredBody {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let Poll::Ready(frame) = Pin::new(&mut self.body).poll_frame(context) else {
            self.reservation.grow_to(DECODER_BYTES);
            return Poll::Pending;
        };
        let Some(frame) = frame else {
            return Poll::Ready(None);
        };
        let frame = frame.map_err(|error| Status::from_error(error.into()))?;
        if let Some(data) = frame.data_ref() {
            self.reserve_for(data)?;
        }
        Poll::Ready(Some(Ok(frame)))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}

/// Finds the prefix of each message in a stream, however the stream is cut into frames.
#[derive(Default)]
struct PrefixScanner {
    prefix: [u8; PREFIX_BYTES],
    /// This many bytes of the next prefix have come.
    prefix_length: usize,
    /// This many bytes of the current message are still to come.
    message_remainder: usize,
}

impl PrefixScanner {
    /// Scans the next bytes of the stream, and returns the most memory that a message whose prefix
    /// ends in them may take.
    fn largest_announced(&mut self, mut data: &[u8]) -> usize {
        let mut largest = 0;
        loop {
            let skipped = self.message_remainder.min(data.len());
            self.message_remainder -= skipped;
            let Some((&byte, rest)) = data[skipped..].split_first() else {
                return largest;
            };
            data = rest;

            self.prefix[self.prefix_length] = byte;
            self.prefix_length += 1;
            if self.prefix_length == PREFIX_BYTES {
                let [compression_flag, length @ ..] = self.prefix;
                let length = u32::from_be_bytes(length) as usize;
                self.prefix_length = 0;
                self.message_remainder = length;
                largest = largest.max(memory_needed(length, compression_flag != 0));
            }
        }
    }
}

fn memory_needed(length: usize, is_compressed: bool) -> usize {
    if length > MAX_MESSAGE_BYTES {
        // tonic refuses it without setting anything aside.
        0
    } else if is_compressed {
        length.saturating_mul(MAX_GZIP_RATIO).min(MAX_MESSAGE_BYTES)
    } else {
        length
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_length_is_found_however_the_stream_is_cut() {
        let two_bytes = [0, 0, 0, 0, 2, 255, 255].as_slice();
        let empty = &[0, 0, 0, 0, 0];
        let start_of_64_kib = &[0, 0, 1, 0, 0, 255, 255, 255, 255, 255];
        let stream = [two_bytes, empty, start_of_64_kib].concat();
        for frame_size in 1..=stream.len() {
            let mut scanner = PrefixScanner::default();
            let largest = stream
                .chunks(frame_size)
                .map(|data| scanner.largest_announced(data))
                .max();
            assert_eq!(largest, Some(64 << 10));
        }
    }
}

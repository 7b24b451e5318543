//! Bounds the memory of requests that have begun and not ended. tonic sets aside a message's whole length as soon as it
//! is announced, so a thousand calls of five bytes each would take 4 GiB.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http_body::{Body, Frame};
use hyper::body::Incoming;
use tokio::sync::{Semaphore, SemaphorePermit};
use tonic::Status;

/// tonic's own limit, past which it refuses a message unread.
const LARGEST: usize = 4 << 20;
/// Anything that OLM asks is smaller, and so is never refused.
const SMALL: usize = 16 << 10;
const ROOM_MIB: usize = 32;
/// The most that gzip can shrink anything by.
const GZIP_RATIO: usize = 1032;

static ROOM: Semaphore = Semaphore::const_new(ROOM_MIB << 20);

/// The body of a request, which holds room for its largest message.
pub struct Metered {
    body: Incoming,
    framing: Framing,
    room: Option<SemaphorePermit<'static>>,
}

impl Metered {
    pub fn new(body: Incoming) -> Self {
        Self {
            body,
            framing: Framing::default(),
            room: None,
        }
    }

    fn make_room(&mut self, data: &[u8]) -> Result<(), Status> {
        let bytes = self.framing.largest_announced(data);
        let held = self
            .room
            .as_ref()
            .map_or(SMALL, SemaphorePermit::num_permits);
        if bytes > held && !self.body.is_end_stream() {
            self.room = None;
            self.room = Some(ROOM.try_acquire_many(bytes as u32).map_err(|_| {
                Status::resource_exhausted(format!(
                    "the limit of {ROOM_MIB} MiB of unfinished requests is reached"
                ))
            })?);
        }
        Ok(())
    }
}

impl Body for Metered {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        Poll::Ready(
            ready!(Pin::new(&mut self.body).poll_frame(context)).map(|frame| {
                let frame = frame.map_err(|error| Status::from_error(error.into()))?;
                frame
                    .data_ref()
                    .map_or(Ok(()), |data| self.make_room(data))
                    .map(|()| frame)
            }),
        )
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}

/// Follows the messages of a stream. Each has a prefix: whether it is compressed, and its length in four bytes.
#[derive(Default)]
struct Framing {
    prefix: [u8; 5],
    filled: usize,
    /// Of the current message.
    left: usize,
}

impl Framing {
    /// How much the largest message whose prefix ends in these bytes may take, unpacked.
    fn largest_announced(&mut self, mut data: &[u8]) -> usize {
        let mut largest = 0;
        loop {
            let skipped = self.left.min(data.len());
            self.left -= skipped;
            let Some((&byte, rest)) = data[skipped..].split_first() else {
                return largest;
            };
            (self.prefix[self.filled], data) = (byte, rest);
            self.filled = (self.filled + 1) % self.prefix.len();
            if let (0, [flag, length @ ..]) = (self.filled, self.prefix) {
                self.left = u32::from_be_bytes(length) as usize;
                if self.left <= LARGEST {
                    largest = largest.max(
                        self.left
                            .saturating_mul(if flag == 0 { 1 } else { GZIP_RATIO })
                            .min(LARGEST),
                    );
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_length_is_found_however_the_stream_is_cut() {
        let stream = [
            0, 0, 0, 0, 2, 255, 255, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 255, 255, 255, 255, 255,
        ];
        for size in 1..=stream.len() {
            let mut framing = Framing::default();
            assert_eq!(
                stream
                    .chunks(size)
                    .map(|data| framing.largest_announced(data))
                    .max(),
                Some(65_536)
            );
        }
    }
}

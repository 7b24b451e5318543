//! Counts the memory of a reply's body.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};

use super::client::Reservation;

/// A body whose frames count as held until they have been written.
pub struct MeteredReply<B> {
    body: B,
    request: Reservation,
    /// This covers what the body holds in order to make its frames.
    buffers: Option<Reservation>,
}

impl<B> MeteredReply<B> {
    pub fn new(body: B, request: Reservation, buffers: Option<Reservation>) -> Self {
        Self {
            body,
            request,
            buffers,
        }
    }
}

impl<B: Body<Data = Bytes> + Unpin> Body for MeteredReply<B> {
    type Data = Bytes;
    type Error = B::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, B::Error>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        let Some(Ok(frame)) = frame else {
            return Poll::Ready(frame);
        };
        let frame = frame.map_data(|bytes| {
            // An encoder keeps a buffer that fits its largest frame.
            if let Some(buffers) = &mut self.buffers {
                buffers.grow_to(bytes.len());
            }
            self.request.client().track(bytes)
        });
        Poll::Ready(Some(Ok(frame)))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl<B> Drop for MeteredReply<B> {
    fn drop(&mut self) {
        self.request.client().note_finished_request();
    }
}

//! Watches a connection's socket, for the progress of its client and for input that piles up.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

use super::client::{Client, Reservation};
use super::usage::Purpose;

/// The protocols buffer no more input than this on their own: a TLS handshake, the head of a
/// request, or HTTP/2's flow-control window.
pub const MAX_BUFFERED_INPUT_BYTES: usize = 1 << 20;

/// A socket that reports what passes through it to its client's account.
pub struct MeteredSocket {
    socket: TcpStream,
    /// This covers what has been read since a request last finished, as it may all be in buffers.
    input: Reservation,
    finished_requests: u64,
}

impl MeteredSocket {
    pub fn new(socket: TcpStream, client: &Client) -> Self {
        Self {
            socket,
            input: client.reserve(Purpose::Request, 0),
            finished_requests: 0,
        }
    }

    fn release_used_input(&mut self) {
        let finished_requests = self.input.client().finished_requests();
        if finished_requests != self.finished_requests {
            self.finished_requests = finished_requests;
            self.input.clear();
        }
    }
}

impl AsyncRead for MeteredSocket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.input.client().must_pause_input() {
            // The connections that were shed must get their turn to close before more comes in.
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        self.release_used_input();
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.socket).poll_read(context, buffer))?;
        let buffered = self.input.bytes() + buffer.filled().len() - before;
        self.input.grow_to(buffered.min(MAX_BUFFERED_INPUT_BYTES));
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for MeteredSocket {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let count = ready!(Pin::new(&mut self.socket).poll_write_vectored(context, slices))?;
        self.input.client().note_transfer(count);
        self.release_used_input();
        Poll::Ready(Ok(count))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}

//! Coalesces HTTP/2 frames into larger writes.
//!
//! h2 flushes after every frame, which is a system call for each 16 KiB of a large reply. "What
//! each optimisation gains" in `docs/performance.md` has the CPU time that this saves.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::AsyncWrite;

/// The buffer has room for four whole frames.
const BUFFER_BYTES: usize = 65 << 10;
/// A smaller write is no part of a large reply, so it does not start a batch.
const MIN_BATCHED_BYTES: usize = 4 << 10;

/// Buffers large writes, and **skips the first flush after each**: that flush only wakes the task
/// again. If the task then has more to write, the batch grows, and if not, its next flush sends it.
///
/// This bends the contract of [`AsyncWrite::poll_flush`]. It suits only a caller that, as h2 does,
/// flushes whenever it is polled.
pub struct CoalescingWriter<W> {
    inner: W,
    /// This is freed when it is empty, so that an idle connection holds no buffer.
    buffer: Vec<u8>,
    /// This many bytes at the start of the buffer have been sent.
    sent: usize,
    should_skip_flush: bool,
}

impl<W: AsyncWrite + Unpin> CoalescingWriter<W> {
    pub fn new(inner: W) -> Self {
        Self {
            inner,
            buffer: Vec::new(),
            sent: 0,
            should_skip_flush: false,
        }
    }

    fn poll_send_buffer(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        while self.sent < self.buffer.len() {
            let unsent = &self.buffer[self.sent..];
            let count = ready!(Pin::new(&mut self.inner).poll_write(context, unsent))?;
            if count == 0 {
                return Poll::Ready(Err(io::ErrorKind::WriteZero.into()));
            }
            self.sent += count;
        }
        self.buffer = Vec::new();
        self.sent = 0;
        Poll::Ready(Ok(()))
    }
}

impl<W: AsyncWrite + Unpin> AsyncWrite for CoalescingWriter<W> {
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
        let length = slices.iter().map(|slice| slice.len()).sum();
        if self.buffer.len() + length > BUFFER_BYTES {
            ready!(self.poll_send_buffer(context))?;
        }
        if self.buffer.is_empty() {
            // Copying is worth it only if a second write of this size would fit too.
            let starts_batch = (MIN_BATCHED_BYTES..BUFFER_BYTES / 2).contains(&length);
            if !starts_batch {
                return Pin::new(&mut self.inner).poll_write_vectored(context, slices);
            }
            self.buffer.reserve_exact(BUFFER_BYTES);
        }
        for slice in slices {
            self.buffer.extend_from_slice(slice);
        }
        self.should_skip_flush = true;
        Poll::Ready(Ok(length))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.should_skip_flush {
            self.should_skip_flush = false;
            context.waker().wake_by_ref();
            return Poll::Ready(Ok(()));
        }
        ready!(self.poll_send_buffer(context))?;
        Pin::new(&mut self.inner).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.poll_send_buffer(context))?;
        Pin::new(&mut self.inner).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use bytes::Bytes;
    use http::{Request, Response};
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    const FRAME_BYTES: usize = 16 << 10;

    #[tokio::test]
    async fn a_small_write_is_sent_at_once_and_frames_are_sent_together() {
        let mut writer = CoalescingWriter::new(Vec::new());
        writer.write_all(b"ping").await.unwrap();
        assert_eq!(writer.inner, b"ping");

        let frames = 40;
        let mut sends = 0;
        for _ in 0..frames {
            let before = writer.inner.len();
            writer.write_all(&[0; FRAME_BYTES]).await.unwrap();
            writer.flush().await.unwrap();
            sends += usize::from(writer.inner.len() > before);
        }
        assert!((1..=frames / 2).contains(&sends), "{sends}");
    }

    /// This fails if h2 ever stops flushing whenever it is polled. The clock is paused, so the
    /// timeout comes as soon as every task is stuck.
    #[tokio::test(start_paused = true)]
    async fn h2_sends_the_end_of_a_reply_with_nothing_to_prompt_it() {
        let (client, server) = tokio::io::duplex(1 << 20);
        tokio::spawn(async move {
            let (reader, writer) = tokio::io::split(server);
            let stream = tokio::io::join(reader, CoalescingWriter::new(writer));
            let mut connection = h2::server::handshake(stream).await.unwrap();
            while let Some(Ok((_, mut respond))) = connection.accept().await {
                let mut body = respond.send_response(Response::new(()), false).unwrap();
                let data = Bytes::from(vec![0; FRAME_BYTES]);
                body.send_data(data, true).unwrap();
            }
        });

        let (mut client, connection) = h2::client::handshake(client).await.unwrap();
        tokio::spawn(connection);
        let request = Request::get("http://localhost/").body(()).unwrap();
        let (response, _) = client.send_request(request, true).unwrap();
        let read = async { response.await.unwrap().into_body().data().await };
        let data = tokio::time::timeout(Duration::from_secs(1), read).await;
        assert_eq!(data.unwrap().unwrap().unwrap().len(), FRAME_BYTES);
    }

    #[tokio::test]
    async fn a_narrow_pipe_gets_every_byte_in_order() {
        let (pipe, mut reader) = tokio::io::duplex(1000);
        let mut lengths = vec![9, MIN_BATCHED_BYTES, 9, BUFFER_BYTES];
        lengths.extend([20_000, 20_000, 20_000, 20_000, 1, MIN_BATCHED_BYTES]);
        let writes: Vec<Vec<u8>> = (0..)
            .zip(lengths)
            .map(|(byte, length)| vec![byte; length])
            .collect();
        let expected = writes.concat();
        tokio::spawn(async move {
            let mut writer = CoalescingWriter::new(pipe);
            for bytes in &writes {
                writer.write_all(bytes).await.unwrap();
            }
            writer.shutdown().await.unwrap();
        });

        let mut received = Vec::new();
        reader.read_to_end(&mut received).await.unwrap();
        assert!(received == expected);
    }
}

//! Gathers HTTP/2 frames into larger writes. h2 flushes after every frame, which is a system call for each 16 KiB.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::AsyncWrite;

/// Four whole frames.
const CAPACITY: usize = 65 << 10;
/// A write of less is no part of a large reply, and is not held back.
const LARGE: usize = 4 << 10;

/// The first flush after a large write only wakes the task again. So this suits only a writer that, as h2 does,
/// flushes whenever it is polled.
pub struct Gathering<W> {
    writer: W,
    /// Freed when it is empty, so that an idle connection holds none.
    held: Vec<u8>,
    sent: usize,
    expects_more: bool,
}

impl<W: AsyncWrite + Unpin> Gathering<W> {
    pub fn new(writer: W) -> Self {
        Self {
            writer,
            held: Vec::new(),
            sent: 0,
            expects_more: false,
        }
    }

    fn poll_send(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        while self.sent < self.held.len() {
            match ready!(Pin::new(&mut self.writer).poll_write(context, &self.held[self.sent..]))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                count => self.sent += count,
            }
        }
        (self.held, self.sent) = (Vec::new(), 0);
        Poll::Ready(Ok(()))
    }
}

impl<W: AsyncWrite + Unpin> AsyncWrite for Gathering<W> {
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
        if self.held.len() + length > CAPACITY {
            ready!(self.poll_send(context))?;
        }
        if self.held.is_empty() {
            if !(LARGE..CAPACITY / 2).contains(&length) {
                return Pin::new(&mut self.writer).poll_write_vectored(context, slices);
            }
            self.held.reserve_exact(CAPACITY);
        }
        slices
            .iter()
            .for_each(|slice| self.held.extend_from_slice(slice));
        self.expects_more = true;
        Poll::Ready(Ok(length))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        if std::mem::take(&mut self.expects_more) {
            context.waker().wake_by_ref();
            return Poll::Ready(Ok(()));
        }
        ready!(self.poll_send(context))?;
        Pin::new(&mut self.writer).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.poll_send(context))?;
        Pin::new(&mut self.writer).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[tokio::test]
    async fn large_writes_wait_for_a_second_flush() {
        let mut gathering = Gathering::new(Vec::new());
        for (length, flushes, sent) in [
            (10, 1, 10),
            (LARGE, 1, 10),
            (10, 1, 10),
            (LARGE, 2, 20 + 2 * LARGE),
        ] {
            gathering.write_all(&vec![0; length]).await.unwrap();
            for _ in 0..flushes {
                gathering.flush().await.unwrap();
            }
            assert_eq!(gathering.writer.len(), sent);
        }
    }

    #[tokio::test]
    async fn a_narrow_pipe_gets_every_byte_in_order() {
        let (writer, mut reader) = tokio::io::duplex(1000);
        let lengths = [
            9, LARGE, 9, CAPACITY, 20_000, 20_000, 20_000, 20_000, 1, LARGE,
        ];
        let writes: Vec<Vec<u8>> = (0..)
            .zip(lengths)
            .map(|(byte, length)| vec![byte; length])
            .collect();
        let write = async {
            let mut gathering = Gathering::new(writer);
            for bytes in &writes {
                gathering.write_all(bytes).await.unwrap();
            }
            gathering.shutdown().await.unwrap();
        };
        let mut read = Vec::new();
        tokio::join!(write, reader.read_to_end(&mut read))
            .1
            .unwrap();
        assert!(read == writes.concat());
    }
}

//! Runs jobs on several threads and hands on their outputs in order, with backpressure in bytes.
//!
//! Each job gets a channel of its own for its output. The receiving ends are queued for the
//! consumer in the order that the jobs were pushed, so it does not matter which job ends first.

use std::sync::mpsc::{self, Receiver, Sender, SyncSender};

use parking_lot::{Condvar, Mutex};

/// The producer blocks from here on, so what is in flight is at most this and one more job.
const MAX_BYTES_IN_FLIGHT: usize = 2 << 20;

/// What to favour when several large documents follow each other.
#[derive(Clone, Copy, Debug, Default)]
pub enum Priority {
    #[default]
    Speed,
    /// A document of a megabyte, which takes several to parse, is in flight alone.
    Memory,
}

impl Priority {
    /// Returns how much a job with this many bytes of documents counts as in flight.
    pub fn cost(self, bytes: usize) -> usize {
        match self {
            Self::Speed => bytes,
            Self::Memory => 3 * bytes,
        }
    }
}

/// The consumer has failed, so the queue takes no more jobs.
pub struct Closed;

/// The producer's end of [`in_order`].
pub struct Queue<'a, Job, Output> {
    in_flight: &'a BytesInFlight,
    to_workers: Sender<QueuedJob<Job, Output>>,
    to_consumer: Sender<PendingOutput<'a, Output>>,
}

struct QueuedJob<Job, Output> {
    job: Job,
    output: SyncSender<Output>,
}

/// A job's bytes count as in flight until the consumer is done with this.
struct PendingOutput<'a, Output> {
    output: Receiver<Output>,
    _reservation: Reservation<'a>,
}

impl<Job, Output> Queue<'_, Job, Output> {
    /// Queues a job, then blocks until the bytes in flight are under the limit. Queuing first lets
    /// a worker start on an oversized job.
    pub fn push(&self, job: Job, bytes: usize) -> Result<(), Closed> {
        let (sender, receiver) = mpsc::sync_channel(1);
        let pending = PendingOutput {
            output: receiver,
            _reservation: self.in_flight.reserve(bytes),
        };
        self.to_consumer.send(pending).map_err(|_| Closed)?;
        let queued = QueuedJob {
            job,
            output: sender,
        };
        self.to_workers.send(queued).map_err(|_| Closed)?;
        self.in_flight.wait_until_under_limit();
        Ok(())
    }
}

/// Runs `produce` on one new thread, `work` on `threads` others, and `consume` on this one.
///
/// It returns what `produce` does, or else the first error of `consume`, after which the queue is
/// [`Closed`]. All the threads have ended by then, and a panic in any of them is passed on.
pub fn in_order<Job: Send, Output: Send, Produced: Send, E>(
    threads: usize,
    produce: impl FnOnce(&Queue<'_, Job, Output>) -> Produced + Send,
    work: impl Fn(Job) -> Output + Sync,
    consume: impl FnMut(Output) -> Result<(), E>,
) -> Result<Produced, E> {
    let in_flight = BytesInFlight::default();
    let (to_workers, jobs) = mpsc::channel();
    let jobs = Mutex::new(jobs);
    let (to_consumer, outputs) = mpsc::channel();
    let queue = Queue {
        in_flight: &in_flight,
        to_workers,
        to_consumer,
    };
    std::thread::scope(|scope| {
        // The producer owns the queue, so the workers and the consumer finish once it has.
        let producer = scope.spawn(move || produce(&queue));
        for _ in 0..threads {
            scope.spawn(|| run_worker(&jobs, &work));
        }
        run_consumer(outputs, consume)?;
        match producer.join() {
            Ok(produced) => Ok(produced),
            Err(panic) => std::panic::resume_unwind(panic),
        }
    })
}

fn run_worker<Job, Output>(
    jobs: &Mutex<Receiver<QueuedJob<Job, Output>>>,
    work: impl Fn(Job) -> Output,
) {
    loop {
        // The lock is released with this statement, before the work starts.
        let next = jobs.lock().recv();
        let Ok(QueuedJob { job, output }) = next else {
            return;
        };
        // Nobody is listening if the consumer has failed.
        let _ = output.send(work(job));
    }
}

/// Returning drops `outputs`, which closes the queue and frees every reservation in it. So a
/// blocked producer always wakes up.
fn run_consumer<Output, E>(
    outputs: Receiver<PendingOutput<'_, Output>>,
    mut consume: impl FnMut(Output) -> Result<(), E>,
) -> Result<(), E> {
    for pending in outputs {
        let Ok(output) = pending.output.recv() else {
            // The job's worker has panicked, and the scope will pass that on.
            break;
        };
        consume(output)?;
    }
    Ok(())
}

/// Counts the bytes of the jobs that have been pushed and not yet consumed.
#[derive(Default)]
struct BytesInFlight {
    total: Mutex<usize>,
    decreased: Condvar,
}

/// The bytes of one job, which stay in the count until this is dropped.
struct Reservation<'a> {
    in_flight: &'a BytesInFlight,
    bytes: usize,
}

impl BytesInFlight {
    fn reserve(&self, bytes: usize) -> Reservation<'_> {
        *self.total.lock() += bytes;
        Reservation {
            in_flight: self,
            bytes,
        }
    }

    fn wait_until_under_limit(&self) {
        let mut total = self.total.lock();
        while *total >= MAX_BYTES_IN_FLIGHT {
            self.decreased.wait(&mut total);
        }
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        *self.in_flight.total.lock() -= self.bytes;
        self.in_flight.decreased.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn outputs_keep_their_order_and_the_producer_never_runs_far_ahead() {
        let pushed = AtomicUsize::new(0);
        let mut expected = 0;
        let produce = |queue: &Queue<'_, usize, usize>| {
            for job in 0..500 {
                assert!(queue.push(job, MAX_BYTES_IN_FLIGHT / 3).is_ok());
                pushed.fetch_add(1, SeqCst);
            }
            "done"
        };
        let consume = |output| {
            assert_eq!(output, expected * 2);
            assert!(pushed.load(SeqCst) <= expected + 3);
            expected += 1;
            Ok::<_, ()>(())
        };
        assert_eq!(in_order(3, produce, |job| job * 2, consume), Ok("done"));
        assert_eq!(expected, 500);
    }

    #[test]
    fn a_failed_consumer_stops_an_endless_producer() {
        let produce =
            |queue: &Queue<'_, (), ()>| while queue.push((), MAX_BYTES_IN_FLIGHT).is_ok() {};
        let outcome = in_order(2, produce, |()| (), |()| Err("disk full"));
        assert_eq!(outcome, Err("disk full"));
    }
}

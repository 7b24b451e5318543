//! Runs jobs on several threads and hands their results on in order, with a bound on the bytes under way.

use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// The producer stops here, so what is under way is at most this and one more job.
const BYTES_UNDER_WAY: usize = 2 << 20;

/// The consumer has failed, so producing can stop.
pub struct Stopped;

/// Where the producer puts jobs.
pub struct Queue<'a, Job, Output> {
    room: &'a Room,
    jobs: Sender<(Job, SyncSender<Output>)>,
    outputs: Sender<(Receiver<Output>, Claim<'a>)>,
}

impl<Job, Output> Queue<'_, Job, Output> {
    /// Then waits for room: waiting first would hold a large job that no thread can work on.
    pub fn push(&self, job: Job, bytes: usize) -> Result<(), Stopped> {
        let (sender, receiver) = mpsc::sync_channel(1);
        self.outputs
            .send((receiver, self.room.claim(bytes)))
            .map_err(|_| Stopped)?;
        self.jobs.send((job, sender)).map_err(|_| Stopped)?;
        self.room.wait();
        Ok(())
    }
}

/// `produce` has a thread, `work` has `threads` of them, and `consume` runs on this one.
pub fn in_order<Job: Send, Output: Send, Produced: Send, E>(
    threads: usize,
    produce: impl FnOnce(&Queue<'_, Job, Output>) -> Produced + Send,
    work: impl Fn(Job) -> Output + Sync,
    mut consume: impl FnMut(Output) -> Result<(), E>,
) -> Result<Produced, E> {
    let room = Room::default();
    let (jobs, job_receiver) = mpsc::channel();
    let job_receiver = Mutex::new(job_receiver);
    let next_job = || job_receiver.lock().ok()?.recv().ok();
    std::thread::scope(|scope| {
        let (outputs, output_receiver) = mpsc::channel();
        let queue = Queue {
            room: &room,
            jobs,
            outputs,
        };
        let producer = scope.spawn(move || produce(&queue));
        for _ in 0..threads {
            scope.spawn(|| {
                while let Some((job, sender)) = next_job() {
                    // Nobody listens once the consumer has failed.
                    let _ = sender.send(work(job));
                }
            });
        }
        for (receiver, _claim) in output_receiver {
            // No output means that a worker has panicked, which the scope passes on.
            let Ok(output) = receiver.recv() else { break };
            consume(output)?;
        }
        Ok(producer
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

#[derive(Default)]
struct Room {
    used: Mutex<usize>,
    freed: Condvar,
}

struct Claim<'a>(&'a Room, usize);

impl Room {
    fn claim(&self, bytes: usize) -> Claim<'_> {
        *self.used() += bytes;
        Claim(self, bytes)
    }

    fn wait(&self) {
        drop(
            self.freed
                .wait_while(self.used(), |used| *used >= BYTES_UNDER_WAY),
        );
    }

    fn used(&self) -> MutexGuard<'_, usize> {
        self.used.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        *self.0.used() -= self.1;
        self.0.freed.notify_one();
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
            (0..500).all(|job| {
                queue.push(job, BYTES_UNDER_WAY / 3).is_ok() && pushed.fetch_add(1, SeqCst) == job
            })
        };
        let consume = |output| {
            assert_eq!(output, expected * 2);
            assert!(pushed.load(SeqCst) <= expected + 3);
            expected += 1;
            Ok::<_, ()>(())
        };
        assert_eq!(in_order(3, produce, |job| job * 2, consume), Ok(true));
        assert_eq!(expected, 500);
    }

    #[test]
    fn a_failed_consumer_stops_an_endless_producer() {
        let produce = |queue: &Queue<'_, (), ()>| while queue.push((), BYTES_UNDER_WAY).is_ok() {};
        assert_eq!(
            in_order(2, produce, |()| (), |()| Err("disk full")),
            Err("disk full")
        );
    }
}

//! The threads that answer gRPC.
//!
//! A connection stays on one, with all its calls, because handing them between threads costs CPU:
//! see "What each optimisation gains" in `docs/performance.md`. HTTP has other threads, so that no
//! download delays OLM, and for the same reason these threads have priority at the snapshot.

use std::io;
use std::sync::Arc;

use tokio::net::TcpStream;
use tokio::runtime::{Builder, Handle};

use crate::store;

/// Each of these threads runs a single-threaded tokio runtime.
pub struct GrpcThreads {
    /// Each connection holds a clone of its thread's `Arc`, so the reference count is the load.
    runtimes: Vec<Arc<Handle>>,
}

impl GrpcThreads {
    /// Starts the threads, which last as long as the process.
    pub fn start(count: usize) -> io::Result<Self> {
        let mut runtimes = Vec::new();
        for _ in 0..count.min(store::MAX_PRIORITY_THREADS) {
            let runtime = Builder::new_current_thread().enable_all().build()?;
            runtimes.push(Arc::new(runtime.handle().clone()));
            std::thread::Builder::new()
                .name("grpc".to_owned())
                .spawn(move || {
                    store::give_thread_priority();
                    runtime.block_on(std::future::pending::<()>());
                })?;
        }
        Ok(Self { runtimes })
    }

    /// Serves a connection on the thread that has the fewest, and resolves when it has ended.
    pub fn run<F, S>(&self, stream: TcpStream, serve: S) -> impl Future<Output = ()> + use<F, S>
    where
        F: Future<Output = ()> + Send + 'static,
        S: FnOnce(TcpStream) -> F + Send + 'static,
    {
        let least_loaded = self
            .runtimes
            .iter()
            .min_by_key(|runtime| Arc::strong_count(runtime))
            .expect("there is a thread");
        let runtime = Arc::clone(least_loaded);
        async move {
            let task = runtime.spawn(async move {
                // This moves the socket from the accepting runtime's I/O driver to this thread's.
                let stream = TcpStream::from_std(stream.into_std()?)?;
                serve(stream).await;
                io::Result::Ok(())
            });
            // Whichever way it ends, the client sees its connection close.
            let _ = task.await;
        }
    }
}

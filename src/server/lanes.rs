//! The threads that answer gRPC. A connection stays on one, with all its calls: handing them between threads costs
//! a fifth more CPU. HTTP has other threads, so that no download delays OLM.

use std::io;
use std::sync::Arc;

use tokio::net::TcpStream;
use tokio::runtime::{Builder, Handle};

/// Each is shared with the connections that are on it.
pub struct Lanes(Vec<Arc<Handle>>);

impl Lanes {
    /// The threads last as long as the process.
    pub fn start(count: usize) -> io::Result<Self> {
        let start = || {
            let runtime = Builder::new_current_thread().enable_all().build()?;
            let handle = Arc::new(runtime.handle().clone());
            std::thread::Builder::new()
                .name("grpc".to_owned())
                .spawn(move || runtime.block_on(std::future::pending::<()>()))?;
            Ok(handle)
        };
        std::iter::repeat_with(start)
            .take(count)
            .collect::<io::Result<_>>()
            .map(Self)
    }

    /// Serves a connection on the thread that has the fewest, and resolves when it has ended.
    pub fn run<F, S>(&self, stream: TcpStream, serve: S) -> impl Future<Output = ()> + use<F, S>
    where
        F: Future<Output = ()> + Send + 'static,
        S: FnOnce(TcpStream) -> F + Send + 'static,
    {
        let lane = Arc::clone(
            self.0
                .iter()
                .min_by_key(|lane| Arc::strong_count(lane))
                .expect("there is a thread"),
        );
        async move {
            let moved = async move {
                serve(TcpStream::from_std(stream.into_std()?)?).await;
                io::Result::Ok(())
            };
            // Whichever way it ends, the client sees its connection close.
            let _ = lane.spawn(moved).await;
        }
    }
}

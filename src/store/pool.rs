//! A snapshot's pool of connections. Some are kept for the threads that must never wait.

use std::cell::Cell;
use std::ops::Deref;

use parking_lot::{Condvar, Mutex};
use rusqlite::Connection;

use super::sqlite;

/// This many threads may have priority, and as many connections are kept for them.
pub const MAX_PRIORITY_THREADS: usize = 4;
/// All other threads together borrow no more than this many: scans, solvers, reloads and commands.
const SHARED_CONNECTIONS: usize = 4;
pub const POOL_SIZE: usize = MAX_PRIORITY_THREADS + SHARED_CONNECTIONS;

thread_local! {
    static HAS_PRIORITY: Cell<bool> = const { Cell::new(false) };
}

/// Lets the calling thread read any snapshot at once, however long other threads' reads take.
pub fn give_thread_priority() {
    HAS_PRIORITY.set(true);
}

#[derive(Default)]
pub struct Pool {
    state: Mutex<State>,
    returned: Condvar,
}

#[derive(Default)]
struct State {
    /// The last to be returned is lent first, so that light use keeps one page cache warm.
    free: Vec<Pooled>,
    /// This many are lent to threads without priority.
    shared_loans: usize,
}

struct Pooled {
    connection: Connection,
    /// This is set at the first loan, since a connection that has run nothing takes little memory.
    page_cache_kib: Option<i32>,
}

impl Pool {
    /// Takes connections, of which the first is lent first.
    pub fn new(connections: Vec<Connection>) -> Self {
        let pooled = connections.into_iter().rev().map(|connection| Pooled {
            connection,
            page_cache_kib: None,
        });
        Self {
            state: Mutex::new(State {
                free: pooled.collect(),
                shared_loans: 0,
            }),
            returned: Condvar::new(),
        }
    }

    /// Lends a connection, waiting for one if need be. A connection is given another size of page
    /// cache only if none has the size for this thread, and none is unused.
    pub fn lend(&self) -> Loan<'_> {
        let is_shared = !HAS_PRIORITY.get();
        let kib = sqlite::page_cache_kib(!is_shared);
        let mut state = self.state.lock();
        while state.free.is_empty() || (is_shared && state.shared_loans == SHARED_CONNECTIONS) {
            self.returned.wait(&mut state);
        }
        state.shared_loans += usize::from(is_shared);
        let with_cache = |kib| state.free.iter().rposition(|it| it.page_cache_kib == kib);
        let index = with_cache(Some(kib))
            .or_else(|| with_cache(None))
            .unwrap_or(0);
        let mut pooled = state.free.remove(index);
        drop(state);

        if pooled.page_cache_kib != Some(kib) {
            sqlite::set_page_cache(&pooled.connection, kib);
            pooled.page_cache_kib = Some(kib);
        }
        Loan {
            pool: self,
            pooled: Some(pooled),
            is_shared,
        }
    }
}

/// A borrowed connection, which goes back to its pool when this is dropped.
pub struct Loan<'a> {
    pool: &'a Pool,
    /// This is `None` only while the loan is being dropped.
    pooled: Option<Pooled>,
    is_shared: bool,
}

impl Deref for Loan<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        let pooled = self.pooled.as_ref().expect("the loan is not over");
        &pooled.connection
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let mut state = self.pool.state.lock();
        state.free.extend(self.pooled.take());
        state.shared_loans -= usize::from(self.is_shared);
        self.pool.returned.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::thread;
    use std::time::Duration;

    use super::*;

    #[test]
    fn only_a_thread_with_priority_gets_a_large_page_cache() {
        let pool = Pool::new(vec![Connection::open_in_memory().unwrap()]);
        let cache_kib = || -> i32 {
            let size = pool
                .lend()
                .pragma_query_value(None, "cache_size", |row| row.get(0));
            size.map(i32::abs).unwrap()
        };
        let of_a_call = || {
            give_thread_priority();
            cache_kib()
        };
        let small = cache_kib();
        let large = thread::scope(|scope| scope.spawn(of_a_call).join().unwrap());
        assert!(small < large);
        assert_eq!(cache_kib(), small);
    }

    #[test]
    fn long_reads_delay_each_other_but_no_thread_with_priority() {
        let connections = (0..POOL_SIZE).map(|_| Connection::open_in_memory().unwrap());
        let pool = Pool::new(connections.collect());
        let (sender, served) = mpsc::channel();
        thread::scope(|scope| {
            let scans: Vec<_> = (0..SHARED_CONNECTIONS).map(|_| pool.lend()).collect();
            scope.spawn(|| {
                let _loan = pool.lend();
                sender.send("one more scan").unwrap();
            });
            assert!(served.recv_timeout(Duration::from_millis(100)).is_err());
            scope.spawn(|| {
                give_thread_priority();
                let _loans: Vec<_> = (0..MAX_PRIORITY_THREADS).map(|_| pool.lend()).collect();
                sender.send("calls").unwrap();
            });
            assert_eq!(served.recv_timeout(Duration::from_secs(30)), Ok("calls"));
            drop(scans);
            assert_eq!(served.recv(), Ok("one more scan"));
        });
    }
}

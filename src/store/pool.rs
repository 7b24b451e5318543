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
    free: Vec<Connection>,
    /// This many at the start of `free` have run no statement, and so take little memory.
    unused: usize,
    /// This many are lent to threads without priority.
    shared_loans: usize,
}

impl Pool {
    /// Takes connections of which only the first has been used.
    pub fn new(mut connections: Vec<Connection>) -> Self {
        sqlite::limit_page_cache(&connections[0]);
        connections.reverse();
        Self {
            state: Mutex::new(State {
                unused: connections.len() - 1,
                free: connections,
                shared_loans: 0,
            }),
            returned: Condvar::new(),
        }
    }

    /// Lends a connection, waiting for one if need be.
    pub fn lend(&self) -> Loan<'_> {
        let is_shared = !HAS_PRIORITY.get();
        let mut state = self.state.lock();
        while state.free.is_empty() || (is_shared && state.shared_loans == SHARED_CONNECTIONS) {
            self.returned.wait(&mut state);
        }
        state.shared_loans += usize::from(is_shared);
        if state.free.len() == state.unused {
            state.unused -= 1;
            sqlite::limit_page_cache(&state.free[state.unused]);
        }
        Loan {
            pool: self,
            connection: state.free.pop(),
            is_shared,
        }
    }
}

/// A borrowed connection, which goes back to its pool when this is dropped.
pub struct Loan<'a> {
    pool: &'a Pool,
    /// This is `None` only while the loan is being dropped.
    connection: Option<Connection>,
    is_shared: bool,
}

impl Deref for Loan<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.connection.as_ref().expect("the loan is not over")
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let mut state = self.pool.state.lock();
        if let Some(connection) = self.connection.take() {
            state.free.push(connection);
        }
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

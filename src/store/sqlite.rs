//! Sets SQLite's process-wide options.
//!
//! They are set at run time, not by compiler flags in `.cargo/config.toml`, because
//! `cargo install --git` does not read that file.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};

use rusqlite::{Connection, ffi};

/// A connection that answers gRPC calls caches this much of a snapshot.
const LARGE_CACHE_KIB: i32 = 1024;
/// Other connections mostly scan, and seldom read a page twice. The kernel still caches the file.
const SMALL_CACHE_KIB: i32 = 96;

static HAS_MANY_SNAPSHOTS: AtomicBool = AtomicBool::new(false);

/// Turns off SQLite's memory statistics, for which every allocation takes one global lock.
///
/// Call this at start-up, before any thread is spawned or any connection is opened.
#[allow(unsafe_code, reason = "rusqlite has no wrapper for this option")]
pub fn configure() {
    const OFF: c_int = 0;
    // SAFETY: This option takes one `int`, and no other thread is using SQLite yet.
    let code = unsafe { ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, OFF) };
    // SQLite refuses a late call. That costs only speed, so it need not stop a release build.
    debug_assert_eq!(code, ffi::SQLITE_OK, "SQLite is already in use");
}

/// Makes each connection small, for a process that keeps many snapshots open.
///
/// Call this before any thread is spawned or any connection is opened.
#[allow(unsafe_code, reason = "rusqlite has no wrapper for this option")]
pub fn configure_for_many_snapshots() {
    const NONE: c_int = 0;
    HAS_MANY_SNAPSHOTS.store(true, Ordering::Relaxed);
    // Even a connection that is never used would have 48 KiB of "lookaside" memory.
    // SAFETY: This option takes two `int`s, and no other thread is using SQLite yet.
    let code = unsafe { ffi::sqlite3_config(ffi::SQLITE_CONFIG_LOOKASIDE, NONE, NONE) };
    debug_assert_eq!(code, ffi::SQLITE_OK, "SQLite is already in use");
}

/// Returns the size of a reading connection's page cache, in KiB.
pub(super) fn page_cache_kib(answers_calls: bool) -> i32 {
    if answers_calls && !HAS_MANY_SNAPSHOTS.load(Ordering::Relaxed) {
        LARGE_CACHE_KIB
    } else {
        SMALL_CACHE_KIB
    }
}

pub(super) fn set_page_cache(connection: &Connection, kib: i32) {
    // A negative size counts in KiB. If the file cannot be read, the next query reports that.
    let _ = connection.pragma_update(None, "cache_size", -kib);
}

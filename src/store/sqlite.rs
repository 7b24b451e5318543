//! Sets SQLite's process-wide options.
//!
//! They are set at run time, not by compiler flags in `.cargo/config.toml`, because
//! `cargo install --git` does not read that file.

use std::ffi::c_int;

use rusqlite::ffi;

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

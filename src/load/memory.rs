//! Tells glibc's allocator what kind of work is ahead.
//!
//! By itself it lets each thread keep the most that it has ever freed. "What each optimisation
//! gains" in `docs/performance.md` has the memory that these settings save.

use libc::c_int;

/// A load meets a large document now and then, on any thread, so large blocks go back to the system
/// at once.
pub fn before_load() {
    apply(Thresholds {
        mmap: 512 << 10,
        trim: 1 << 20,
    });
}

/// A server makes large replies again and again, and fresh pages for each would cost a third of its
/// time, so it keeps more.
pub fn after_load() {
    apply(Thresholds {
        mmap: 4 << 20,
        trim: 8 << 20,
    });
}

/// Many catalogs have many threads, and glibc would spread those over eight heaps for each core,
/// each of which keeps free memory of its own. Call this before any thread is spawned.
pub fn limit_heaps() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code, reason = "there is no safe way to ask")]
    // SAFETY: this call takes no pointer.
    unsafe {
        const MAX_HEAPS: c_int = 4;
        libc::mallopt(libc::M_ARENA_MAX, MAX_HEAPS);
    }
}

/// Gives back to the system what the threads have freed, since none can use what another keeps.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code, reason = "there is no safe way to ask")]
    // SAFETY: this call takes no pointer, and locks each heap that it trims.
    unsafe {
        libc::malloc_trim(0);
    }
}

#[cfg_attr(
    not(all(target_os = "linux", target_env = "gnu")),
    expect(dead_code, reason = "only glibc has these settings")
)]
struct Thresholds {
    /// A block of this many bytes or more is mapped by itself, and unmapped when it is freed.
    mmap: c_int,
    /// A thread keeps no more than this many free bytes at the top of its heap.
    trim: c_int,
}

/// Sets the thresholds, and gives back what is free now.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "there is no safe way to ask")]
fn apply(thresholds: Thresholds) {
    // SAFETY: these calls take no pointer. Other threads read the two settings unlocked, but left
    // to itself glibc changes them in the same way, in any thread's `free`.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, thresholds.mmap);
        libc::mallopt(libc::M_TRIM_THRESHOLD, thresholds.trim);
    }
    release_free_memory();
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn apply(_: Thresholds) {}

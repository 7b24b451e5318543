//! Tells glibc's allocator what kind of work is ahead. By itself it lets each thread keep the most that it has ever
//! freed, which adds a third to a load's memory and doubles that of a server at rest.

/// A load meets a large document now and then, on any thread, so large blocks go back to the system at once.
pub fn before_load() {
    keep(512 << 10, 1 << 20);
}

/// A server makes large replies again and again, and fresh pages for each would cost a third of its time.
pub fn after_load() {
    keep(4 << 20, 4 << 20);
}

/// Gives back what is free now. From then on a thread keeps no block of `block` bytes, and no more than `spare`.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "there is no safe way to ask")]
fn keep(block: libc::c_int, spare: libc::c_int) {
    // SAFETY: they take no pointer. Other threads read these two settings unlocked, but left to itself glibc changes
    // them in the same way, in any thread's `free`.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, block);
        libc::mallopt(libc::M_TRIM_THRESHOLD, spare);
        libc::malloc_trim(0);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn keep(_block: libc::c_int, _spare: libc::c_int) {}

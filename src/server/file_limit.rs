//! The limit on open files.

/// Raises the soft limit to the hard one. Each catalog keeps nine files open, so a hundred would
/// leave no room for clients under the usual soft limit of 1,024.
#[allow(unsafe_code, reason = "the standard library has no wrapper for this")]
pub fn raise_open_file_limit() {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: Both calls get a pointer to a live `rlimit`, and do not keep it.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            limit.rlim_cur = limit.rlim_max;
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}

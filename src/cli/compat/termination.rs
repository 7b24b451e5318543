//! A fatal error goes to stderr and to the termination log, where `kubectl describe` finds it.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use crate::cli::{describe, tell};

/// The kubelet mounts a file here, and shows its content as the reason that the container ended.
pub const TERMINATION_LOG: &str = "/dev/termination-log";
/// The kubelet keeps only the last 4096 bytes, and the first errors matter most.
const TERMINATION_BYTES: usize = 4000;

pub fn fatal(error: &anyhow::Error, termination_log: &Path) -> ExitCode {
    last_words(&describe(error), termination_log);
    ExitCode::FAILURE
}

pub fn last_words(text: &str, termination_log: &Path) {
    tell(text);
    // Outside a pod the default is not there, and nobody would read it.
    let is_named = termination_log != Path::new(TERMINATION_LOG);
    let written = OpenOptions::new()
        .write(true)
        .truncate(true)
        .create(is_named)
        .open(termination_log)
        .and_then(|mut file| {
            writeln!(
                file,
                "{}",
                &text[..text.floor_char_boundary(TERMINATION_BYTES)]
            )
        });
    if let (Err(error), true) = (written, is_named) {
        tell(&format!(
            "warning: cannot write the termination log {}: {error}",
            termination_log.display()
        ));
    }
}

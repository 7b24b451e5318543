//! Sends a fatal error to stderr and to the termination log, where `kubectl describe` finds it.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use crate::cli::output::{describe, tell};

/// The kubelet mounts a file here, and shows its content as the reason that the container ended.
pub const DEFAULT_TERMINATION_LOG: &str = "/dev/termination-log";
/// The kubelet keeps only the last 4096 bytes, and the first errors matter most.
const MAX_MESSAGE_BYTES: usize = 4000;

/// Returns a program's exit code, after reporting its error if it has failed.
pub fn exit_code(outcome: anyhow::Result<ExitCode>, termination_log: &Path) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        report(&describe(&error), termination_log);
        ExitCode::FAILURE
    })
}

pub fn report(message: &str, termination_log: &Path) {
    tell(message);
    // Outside a pod the default file is not there, and nobody would read it.
    let is_chosen = termination_log != Path::new(DEFAULT_TERMINATION_LOG);
    let written = write_log(message, termination_log, is_chosen);
    if is_chosen && let Err(error) = written {
        let path = termination_log.display();
        tell(&format!(
            "warning: cannot write the termination log {path}: {error}"
        ));
    }
}

fn write_log(message: &str, path: &Path, may_create: bool) -> io::Result<()> {
    let mut file = OpenOptions::new()
        .write(true)
        .truncate(true)
        .create(may_create)
        .open(path)?;
    let end = message.floor_char_boundary(MAX_MESSAGE_BYTES);
    writeln!(file, "{}", &message[..end])
}

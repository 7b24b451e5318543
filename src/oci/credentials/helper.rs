//! Asks a credential helper, which is a program named `docker-credential-NAME`.

use std::io::{self, ErrorKind, Read, Write};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::fs::{OFlags, fcntl_setfl};
use tracing::warn;

use super::login::{AuthEntry, Login};
use crate::model::names::Quoted;
use crate::oci::limits::MIB;

const TIMEOUT: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(5);
const MAX_ANSWER_BYTES: u64 = MIB;

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Run(#[from] io::Error),
    #[error(
        "it did not finish within {} s and was killed; check that it does not wait for input",
        TIMEOUT.as_secs()
    )]
    Timeout,
    #[error("its answer is over the limit of {} MiB", MAX_ANSWER_BYTES / MIB)]
    TooLong,
    /// The answer is not quoted, because it may hold a secret.
    #[error("its answer is not JSON with a `Username` and a `Secret`")]
    Malformed,
}

/// Asks for a server's login. A public image needs none, so a failure is only a warning. An empty
/// name stands for no helper.
pub fn ask(name: &str, server: &str) -> Option<Login> {
    if name.is_empty() {
        return None;
    }
    let program = format!("docker-credential-{name}");
    match run(&program, server) {
        Ok(entry) => entry?.decode().filter(|login| !login.password.is_empty()),
        Err(error) => {
            warn!(
                "continuing without a login from {}: {error}",
                Quoted(&program)
            );
            None
        }
    }
}

fn run(program: &str, server: &str) -> Result<Option<AuthEntry>, Error> {
    let mut child = Command::new(program)
        .arg("get")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let outcome = exchange(&mut child, server);
    if outcome.is_err() && child.kill().is_ok() {
        let _ = child.wait();
    }
    outcome
}

/// Waits for the helper's exit and not for the end of its output, because an agent that it has
/// started may hold the pipe open for long after.
fn exchange(child: &mut Child, server: &str) -> Result<Option<AuthEntry>, Error> {
    let deadline = Instant::now() + TIMEOUT;
    if let Some(mut input) = child.stdin.take() {
        // A helper that does not read its input still has an answer.
        let _ = input.write_all(server.as_bytes());
    }
    let Some(output) = child.stdout.take() else {
        return Ok(None);
    };
    fcntl_setfl(&output, OFlags::NONBLOCK).map_err(io::Error::from)?;
    let mut output = output.take(MAX_ANSWER_BYTES);
    let mut answer = Vec::new();
    loop {
        let status = child.try_wait()?;
        if let Err(error) = output.read_to_end(&mut answer)
            && error.kind() != ErrorKind::WouldBlock
        {
            return Err(error.into());
        }
        match status {
            _ if output.limit() == 0 => return Err(Error::TooLong),
            Some(status) if status.success() => {
                return serde_json::from_slice(&answer).map_err(|_| Error::Malformed);
            }
            // This is how a helper says that it has no login for the server.
            Some(_) => return Ok(None),
            None if Instant::now() >= deadline => return Err(Error::Timeout),
            None => thread::sleep(POLL_INTERVAL),
        }
    }
}

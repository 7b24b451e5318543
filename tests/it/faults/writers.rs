//! Other programs that write in a folder while `add`, `filter` or `render` does.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStderr, Command, Stdio};

use super::jobs::Job;
use super::under;
use crate::support::{Outcome, run};

/// A command that strace has stopped just after a system call.
struct Paused {
    child: Child,
    stderr: BufReader<ChildStderr>,
}

impl Paused {
    /// Returns `None` if the command ends without making the call that many times.
    fn after(call: &str, number: usize, command: &Command) -> Option<Self> {
        let trace = format!("trace=?{call}");
        let stop = format!("inject=?{call}:signal=STOP:when={number}");
        // With `-D` the child is the command itself, and not strace.
        let mut child = under(&["strace", "-D", "-e", &trace, "-e", &stop], command)
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        let mut lines = stderr.by_ref().lines();
        if lines.any(|line| line.unwrap().contains("stopped by SIGSTOP")) {
            return Some(Self { child, stderr });
        }
        assert!(child.wait().unwrap().success());
        None
    }

    /// Lets the command run to its end.
    fn resume(mut self) -> Outcome {
        let pid = self.child.id().to_string();
        Outcome::of(Command::new("sh").args(["-c", "kill -CONT $0", &pid])).succeeds();
        let mut stderr = String::new();
        self.stderr.read_to_string(&mut stderr).unwrap();
        Outcome {
            code: self.child.wait().unwrap().code(),
            stdout: String::new(),
            stderr,
        }
    }
}

impl Drop for Paused {
    fn drop(&mut self) {
        // A test that fails must not leave a stopped process behind.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Runs the job once for each of its renames and flushes, and saves a file just after that call.
/// Asserts that the file is still there at the end, whether or not the job succeeds.
fn assert_survives(job: &Job, name: &str) {
    let mut pauses = 0;
    for call in ["fsync", "rename", "renameat", "renameat2"] {
        for number in 1.. {
            job.reset();
            let Some(paused) = Paused::after(call, number, &job.command()) else {
                break;
            };
            pauses += 1;
            job.root.write(name, "theirs");
            let outcome = paused.resume();
            assert_eq!(
                fs::read_to_string(job.root.join(name)).ok().as_deref(),
                Some("theirs"),
                "`{}` lost {name}, saved after {call} {number}: {outcome:?}",
                job.line
            );
        }
    }
    assert!(pauses > 1, "{}", job.line);
}

#[test]
#[ignore = "needs strace"]
fn a_new_file_that_is_saved_at_any_moment_survives() {
    assert_survives(&Job::add(), "work/catalog/etcd/theirs.json");
    assert_survives(&Job::filter(), "work/catalog/a/theirs.json");
    assert_survives(&Job::render(), "work/catalog/theirs.json");
}

#[test]
#[ignore = "needs strace"]
fn a_file_that_the_command_would_write_or_remove_is_not_overwritten() {
    let add = Job::add();
    assert_survives(&add, "work/catalog/etcd/0.json");
    assert_survives(&add, "work/catalog/etcd/fast.json");
    let filter = Job::filter();
    assert_survives(&filter, "work/catalog/a/catalog.json");
    assert_survives(&filter, "work/catalog/b/catalog.json");
    assert_survives(&Job::render(), "work/catalog/d/catalog.json");
}

#[test]
#[ignore = "needs strace"]
fn add_writes_nothing_if_a_file_changed_after_it_was_read() {
    let job = Job::add();
    job.reset();
    let paused = Paused::after("fsync", 1, &job.command()).unwrap();
    let channel = job.root.join("work/catalog/etcd/1.json");
    let old = fs::read_to_string(&channel).unwrap();
    fs::write(&channel, format!("\n\n{old}")).unwrap();

    paused
        .resume()
        .fails_with(&["1.json has changed since it was read"]);
    fs::write(&channel, old).unwrap();
    assert!(!job.is_done());
    job.assert_recovers();
}

#[test]
#[ignore = "needs strace"]
fn two_adds_to_a_folder_that_does_not_exist_both_take_effect() {
    let job = Job::add_to_new_folder();
    job.reset();
    let first = Paused::after("fsync", 1, &job.command()).unwrap();
    Outcome::of(job.command().args(["--channel", "fast"])).succeeds();
    first.resume().succeeds();

    let catalog = job.root.join("work/catalog");
    let listing = run(&["list", catalog.to_str().unwrap(), "etcd", "-o", "json"]).succeeds();
    assert_eq!(listing.json()["channels"].as_array().unwrap().len(), 2);
}

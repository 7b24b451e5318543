use std::process::{Command, Stdio};

use serde_json::Value;

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Runs the command to its end.
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON in {self:?}"))
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.code, Some(0), "{self:?}");
        self
    }

    /// Asserts exit code 1, and a message with all these words.
    #[track_caller]
    pub fn fails_with(self, words: &[&str]) -> Self {
        assert_eq!(self.code, Some(1), "{self:?}");
        words
            .iter()
            .for_each(|word| assert!(self.stderr.contains(word), "no {word:?} in {}", self.stderr));
        self
    }
}

pub fn opshelf(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_opshelf"));
    command.args(args).stdin(Stdio::null());
    command
}

pub fn run(args: &[&str]) -> Outcome {
    Outcome::of(&mut opshelf(args))
}

//! `opshelf completions`.

use std::process::ExitCode;

use clap::Args;
use clap_complete::Shell;

use crate::cli::output::print;

/// Print a shell completion script
#[derive(Args)]
#[command(after_help = "For bash, put `source <(opshelf completions bash)` in ~/.bashrc.")]
pub struct Completions {
    /// The shell to write it for
    shell: Shell,
}

impl Completions {
    /// `command_line` is the definition of all of opshelf's commands.
    pub fn run(self, mut command_line: clap::Command) -> anyhow::Result<ExitCode> {
        // Written straight to stdout, it would panic at a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command_line, "opshelf", &mut script);
        print(String::from_utf8(script)?.trim_end())?;
        Ok(ExitCode::SUCCESS)
    }
}

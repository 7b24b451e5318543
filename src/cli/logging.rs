//! Logs on stderr. By default they tell only of starts, reloads and trouble.

use std::io;

use clap::{Args, ValueEnum};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(Args, Clone, Copy, Default)]
#[command(next_help_heading = "Logging")]
pub struct Flags {
    /// Also log every call and connection
    #[arg(long, global = true)]
    pub debug: bool,
    /// The format of log lines
    #[arg(
        long,
        global = true,
        value_enum,
        default_value_t,
        value_name = "FORMAT"
    )]
    pub log_format: Format,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// Other crates stay silent: their logs may hold credentials, and their errors reach ours anyway.
pub fn init(flags: Flags) {
    let ours = Targets::new().with_target(
        env!("CARGO_CRATE_NAME"),
        if flags.debug {
            Level::DEBUG
        } else {
            Level::INFO
        },
    );
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    let lines = match flags.log_format {
        Format::Text => lines.boxed(),
        Format::Json => lines.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(ours).init();
}

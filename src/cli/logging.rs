//! Sets up the log, on stderr. By default it tells only of starts, reloads and trouble.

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

/// Starts to log. Other crates stay silent: their logs may hold credentials, and their errors reach
/// ours anyway.
pub fn init(flags: Flags) {
    let level = if flags.debug {
        Level::DEBUG
    } else {
        Level::INFO
    };
    let filter = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let output = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    let output = match flags.log_format {
        Format::Text => output.boxed(),
        Format::Json => output.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry()
        .with(output)
        .with(filter)
        .init();
}

//! The SOURCE arguments, and the flags that say how to read one. Every command takes them.

use std::path::PathBuf;

use clap::Args;

use crate::load;

#[derive(Args)]
pub struct Sources {
    /// A catalog folder, a catalog file or a snapshot. Several merge into one catalog
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    flags: SourceFlags,
}

impl Sources {
    pub fn request(&self) -> load::Request {
        self.flags.request(&self.sources)
    }
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Reading sources")]
pub struct SourceFlags {}

impl SourceFlags {
    pub fn request(&self, sources: &[PathBuf]) -> load::Request {
        load::Request { sources: sources.to_vec() }
    }
}

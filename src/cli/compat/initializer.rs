//! `initializer`, which writes what `registry-server` serves.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use super::common::{StandaloneFlags, init_logging};
use crate::cli::build;
use crate::load::Request;
use crate::source::SourceSpec;

/// Write package manifests as a snapshot that `registry-server` serves. This is opshelf, under the
/// name of the program that it replaces
#[derive(Parser)]
#[command(name = "initializer")]
pub struct Initializer {
    /// The package-manifest folder
    #[arg(short, long, value_name = "DIR", default_value = "manifests")]
    manifests: PathBuf,
    /// The snapshot to write
    #[arg(short, long, value_name = "FILE", default_value = "bundles.db")]
    output: PathBuf,
    /// Leave out the packages that have errors
    #[arg(long)]
    permissive: bool,
    #[command(flatten)]
    common: StandaloneFlags,
}

impl Initializer {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        init_logging(self.common.debug);
        let source = SourceSpec::parse(&self.manifests)?;
        let request = Request {
            permissive: self.permissive,
            ..Request::new(vec![source])
        };
        build::run(&request, &self.output)
    }
}

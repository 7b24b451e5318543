//! `opshelf schema`.

use std::process::ExitCode;

use clap::Args;

use crate::cli::output::print_json;
use crate::format::json_schema;

/// Print a JSON Schema of catalog documents and templates, for editors and linters
#[derive(Args)]
pub struct Schema;

impl Schema {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        print_json(&json_schema::generate())?;
        Ok(ExitCode::SUCCESS)
    }
}

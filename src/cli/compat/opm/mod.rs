//! `opm`: what OLM runs, and the catalog tools that pipelines call most.

mod render;
mod template;
mod unsupported;
mod validate;

use std::path::Path;
use std::process::ExitCode;

use anyhow::ensure;
use clap::{Parser, Subcommand};

use self::unsupported::not_provided;
use super::common::init_logging;
use super::extract::Extract;
use super::servers;
use crate::cli::output::print;
use crate::oci;
use crate::source::fetch;

/// Serve and convert operator catalogs. This is opshelf, under the name of the program that it
/// replaces
#[derive(Parser)]
#[command(name = "opm")]
pub struct Opm {
    #[command(subcommand)]
    command: Option<Command>,
    /// Accept any certificate from a registry, and pull over plain HTTP if it speaks no TLS
    #[arg(long, global = true, alias = "skip-tls")]
    use_http: bool,
    /// The same as --use-http
    #[arg(long, global = true)]
    skip_tls_verify: bool,
    /// Log every call and connection
    #[arg(long, global = true)]
    debug: bool,
}

#[derive(Subcommand)]
enum Command {
    Serve(servers::Serve),
    Validate(validate::Validate),
    Render(render::Render),
    Migrate(render::Migrate),
    /// Print the version
    Version,
    /// Has `serve`, for catalog databases
    #[command(subcommand)]
    Registry(Registry),
    /// Has `render-template`, `convert-template`, and `bundle extract` for OLM's unpack job
    #[command(subcommand)]
    Alpha(Alpha),
    #[command(external_subcommand)]
    Other(Vec<String>),
}

#[derive(Subcommand)]
enum Registry {
    Serve(servers::RegistryServe),
    #[command(external_subcommand)]
    Other(Vec<String>),
}

#[derive(Subcommand)]
enum Alpha {
    /// Has `extract`
    #[command(subcommand)]
    Bundle(Bundle),
    RenderTemplate(template::RenderTemplate),
    ConvertTemplate(template::ConvertTemplate),
    #[command(external_subcommand)]
    Other(Vec<String>),
}

#[derive(Subcommand)]
enum Bundle {
    Extract(Extract),
    #[command(external_subcommand)]
    Other(Vec<String>),
}

impl Opm {
    pub fn run(mut self) -> anyhow::Result<ExitCode> {
        init_logging(self.debug);
        let Some(command) = self.command.take() else {
            return Ok(ExitCode::SUCCESS);
        };
        match command {
            Command::Serve(serve) => Ok(serve.run(self.options_for(&serve.source)?)),
            Command::Validate(validate) => validate.run(self.options_for(&validate.source)?),
            // As in opm, these two check the flags for pulling whether or not they pull.
            Command::Render(render) => render.run(self.pull_options()?),
            Command::Migrate(migrate) => migrate.run(self.pull_options()?),
            Command::Version => print_version(),
            Command::Registry(Registry::Serve(serve)) => Ok(serve.run()),
            Command::Alpha(Alpha::Bundle(Bundle::Extract(extract))) => extract.run(),
            Command::Alpha(Alpha::RenderTemplate(render)) => render.run(self.pull_options()?),
            Command::Alpha(Alpha::ConvertTemplate(convert)) => convert.run(),
            Command::Other(words) => Err(not_provided(&[], &words)),
            Command::Registry(Registry::Other(words)) => Err(not_provided(&["registry"], &words)),
            Command::Alpha(Alpha::Other(words)) => Err(not_provided(&["alpha"], &words)),
            Command::Alpha(Alpha::Bundle(Bundle::Other(words))) => {
                Err(not_provided(&["alpha", "bundle"], &words))
            }
        }
    }

    /// Returns the options for a command that checks the flags for pulling only if it may pull.
    fn options_for(&self, source: &Path) -> anyhow::Result<fetch::Options> {
        if source.exists() {
            Ok(self.unchecked_options())
        } else {
            self.pull_options()
        }
    }

    fn pull_options(&self) -> anyhow::Result<fetch::Options> {
        ensure!(
            !(self.use_http && self.skip_tls_verify),
            "--use-http and --skip-tls-verify cannot be used together"
        );
        Ok(self.unchecked_options())
    }

    fn unchecked_options(&self) -> fetch::Options {
        let registry = oci::Options {
            // In opm, each of these flags means both.
            is_insecure: self.use_http || self.skip_tls_verify,
            ..oci::Options::default()
        };
        fetch::Options {
            registry,
            ..fetch::Options::default()
        }
    }
}

/// Prints the version in the shape of Go's `%#v`, as opm does.
fn print_version() -> anyhow::Result<ExitCode> {
    let version = env!("CARGO_PKG_VERSION");
    let system = std::env::consts::OS;
    let processor = oci::architecture();
    print(&format!(
        "Version: version.Version{{OpmVersion:\"opshelf-{version}\", GitCommit:\"\", \
         BuildDate:\"\", GoOs:\"{system}\", GoArch:\"{processor}\"}}"
    ))?;
    Ok(ExitCode::SUCCESS)
}

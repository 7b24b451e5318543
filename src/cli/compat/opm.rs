//! `opm`: what OLM runs, and the catalog tools that pipelines call most.

mod instead;
mod validate;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{anyhow, ensure};
use clap::{Args, Parser, Subcommand};

use self::instead::not_provided;
use super::extract::Extract;
use super::{init_logging, servers};
use crate::cli::{print, render, sources};
use crate::format::write::{self, Syntax};
use crate::load::Request;
use crate::source::fetch;
use crate::source::remote::architecture;

/// Serve and convert operator catalogs. This is opshelf, under the name of the program that it replaces
#[derive(Parser)]
#[command(name = "opm")]
pub struct Opm {
    #[command(subcommand)]
    command: Option<Command>,
    /// Pull images over plain HTTP
    #[arg(long, global = true, alias = "skip-tls")]
    use_http: bool,
    /// Accept any certificate from a registry
    #[arg(long, global = true)]
    skip_tls_verify: bool,
    /// Log every call and connection
    #[arg(long, global = true)]
    debug: bool,
}

#[derive(Subcommand)]
enum Command {
    Serve(servers::Serve),
    /// Check a catalog. `opshelf validate` also shows its warnings
    Validate {
        source: PathBuf,
        /// Write the verdict to stdout
        #[arg(short, long)]
        output: Option<Syntax>,
    },
    /// Write catalogs, bundles and databases as file-based documents
    Render {
        #[arg(required = true)]
        references: Vec<PathBuf>,
        #[command(flatten)]
        style: Style,
        /// The same as --migrate-level=all
        #[arg(long)]
        migrate: bool,
        /// The image of a bundle folder, from {{.Package}}, {{.Name}} and {{.Version}}
        #[arg(long, value_name = "TEMPLATE")]
        alpha_image_ref_template: Option<String>,
    },
    /// Write a catalog as files, one folder a package
    Migrate {
        reference: PathBuf,
        output_dir: PathBuf,
        #[command(flatten)]
        style: Style,
    },
    /// Print the version
    Version,
    /// Has `serve`, for catalog databases
    #[command(subcommand)]
    Registry(Registry),
    /// Has `bundle extract`, which OLM's unpack job runs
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
    #[command(external_subcommand)]
    Other(Vec<String>),
}

#[derive(Subcommand)]
enum Bundle {
    Extract(Extract),
    #[command(external_subcommand)]
    Other(Vec<String>),
}

#[derive(Args)]
struct Style {
    /// The format of the documents
    #[arg(short, long, default_value = "json")]
    output: Syntax,
    /// Any level but `none` moves the manifests of bundles that have an image to olm.csv.metadata
    #[arg(long, value_name = "LEVEL", value_parser = ["", "none", "bundle-object-to-csv-metadata", "all"])]
    migrate_level: Option<String>,
}

impl Style {
    fn written(&self, migrates: bool) -> write::Style {
        let csv_metadata =
            migrates || !matches!(self.migrate_level.as_deref(), None | Some("" | "none"));
        write::Style {
            syntax: self.output,
            csv_metadata,
        }
    }
}

impl Opm {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let Self {
            command,
            use_http,
            skip_tls_verify,
            debug,
        } = self;
        init_logging(debug);
        // As in opm, these two check the flags for pulling whether or not they pull.
        let renders = matches!(
            command,
            Some(Command::Render { .. } | Command::Migrate { .. })
        );
        let options = |sources: &[PathBuf]| {
            let may_pull = renders || !sources.iter().all(|source| source.exists());
            ensure!(
                !(may_pull && use_http && skip_tls_verify),
                "--use-http and --skip-tls-verify exclude each other"
            );
            Ok(fetch::Options {
                use_http,
                skip_tls_verify,
                ..fetch::Options::default()
            })
        };
        let request = |arguments: Vec<PathBuf>| {
            anyhow::Ok(Request {
                remote: options(&arguments)?,
                ..Request::new(sources::parse(&arguments)?)
            })
        };
        let Some(command) = command else {
            return Ok(ExitCode::SUCCESS);
        };
        match command {
            Command::Serve(serve) => Ok(serve.run(options(std::slice::from_ref(&serve.source))?)),
            Command::Validate { source, output } => {
                validate::run(&source, options(std::slice::from_ref(&source))?, output)
            }
            Command::Render {
                references,
                style,
                migrate,
                alpha_image_ref_template: template,
            } => {
                ensure!(
                    !migrate || style.migrate_level.is_none(),
                    "--migrate and --migrate-level exclude each other"
                );
                let template = template
                    .filter(|template| !template.is_empty())
                    .map(|template| template.parse());
                let image_template = template
                    .transpose()
                    .map_err(|cause| anyhow!("--alpha-image-ref-template is not valid: {cause}"))?;
                render::run(
                    Request {
                        image_template,
                        ..request(references)?
                    },
                    style.written(migrate),
                    None,
                )
            }
            Command::Migrate {
                reference,
                output_dir,
                style,
            } => render::run(
                request(vec![reference])?,
                style.written(false),
                Some(&output_dir),
            ),
            Command::Version => {
                let (version, system, processor) = (
                    env!("CARGO_PKG_VERSION"),
                    std::env::consts::OS,
                    architecture(),
                );
                print(&format!(
                    "Version: version.Version{{OpmVersion:\"opshelf-{version}\", GitCommit:\"\", BuildDate:\"\", \
                     GoOs:\"{system}\", GoArch:\"{processor}\"}}"
                ))?;
                Ok(ExitCode::SUCCESS)
            }
            Command::Registry(Registry::Serve(serve)) => Ok(serve.run()),
            Command::Alpha(Alpha::Bundle(Bundle::Extract(extract))) => extract.run(),
            Command::Other(words) => Err(not_provided("", &words)),
            Command::Registry(Registry::Other(words)) => Err(not_provided("registry ", &words)),
            Command::Alpha(Alpha::Other(words)) => Err(not_provided("alpha ", &words)),
            Command::Alpha(Alpha::Bundle(Bundle::Other(words))) => {
                Err(not_provided("alpha bundle ", &words))
            }
        }
    }
}

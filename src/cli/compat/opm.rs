//! `opm`: what OLM runs, and the catalog tools that pipelines call most.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{anyhow, ensure};
use clap::{Args, Parser, Subcommand, ValueEnum};

use super::extract::Extract;
use super::{Translation, servers};
use crate::check::Code;
use crate::cli::render::Render;
use crate::cli::sources::Sources;
use crate::cli::{describe, findings, print, tell, verdict};
use crate::format::canonical::quoted;
use crate::load::{self, Report, Request};
use crate::model::names::{Quoted, nearest};
use crate::source::remote::architecture;

/// What takes the place of each subcommand that is not provided. The first match counts.
const INSTEAD: [(&str, &str); 20] = [
    ("init", "use `opshelf add BUNDLE --to DIR`, which makes the package too"),
    ("generate", "write the few lines of Dockerfile in docs/deploying.md"),
    ("completion", "use `opshelf completions SHELL`"),
    ("alpha list", "use `opshelf list SOURCE [PACKAGE]`"),
    ("alpha render-graph", "use `opshelf graph SOURCE PACKAGE`"),
    ("alpha render-template", "use `opshelf render FILE`, which reads basic and semver templates"),
    ("alpha convert-template", "keep the catalog as it is, and change it with `opshelf add`"),
    ("alpha bundle validate", "use `opshelf validate BUNDLE`"),
    ("alpha bundle unpack", "use `opshelf render IMAGE` to read a bundle image"),
    ("alpha bundle build", "use operator-sdk and an image builder; opshelf serves bundle folders as they are"),
    ("alpha bundle generate", "use operator-sdk; opshelf serves bundle folders as they are"),
    ("registry add", ADD),
    ("index add", ADD),
    ("registry mirror", "use `opshelf images SOURCE`, which lists what to mirror"),
    ("index export", "use `opshelf render SOURCE --to DIR`"),
    ("registry rm", FILTER),
    ("registry prune", FILTER),
    ("registry prune-stranded", FILTER),
    ("registry deprecatetruncate", FILTER),
    ("index", FILTER),
];
const ADD: &str = "move to files with `opm migrate`, then use `opshelf add BUNDLE --to DIR`";
const FILTER: &str = "use `opshelf filter SOURCE --keep PACKAGE --to DIR`, which writes a file-based catalog";
const PROVIDED: [&str; 7] =
    ["serve", "validate", "render", "migrate", "version", "registry serve", "alpha bundle extract"];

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
        output: Option<Format>,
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

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Json,
    Yaml,
}

#[derive(Args)]
struct Style {
    /// The format of the documents
    #[arg(short, long, default_value = "json")]
    output: Format,
    /// Any level but `none` moves the manifests of bundles that have an image to olm.csv.metadata
    #[arg(long, value_name = "LEVEL", value_parser = ["", "none", "bundle-object-to-csv-metadata", "all"])]
    migrate_level: Option<String>,
}

impl Style {
    fn translate(&self, flags: Translation, migrates: bool) -> Translation {
        let migrates = migrates || !matches!(self.migrate_level.as_deref(), None | Some("" | "none"));
        flags.switch("--output=yaml", self.output == Format::Yaml).switch("--csv-metadata", migrates)
    }
}

impl Opm {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        servers::init_logging(self.debug);
        let pulling = || {
            Translation::default().switch("--use-http", self.use_http).switch("--skip-tls-verify", self.skip_tls_verify)
        };
        let request = |source: &PathBuf| {
            // The two flags exclude each other only where they matter, in a pull.
            let flags = if source.exists() { Translation::default() } else { pulling() };
            flags.of::<Sources>([source]).map(|sources| sources.request())
        };
        let Some(command) = self.command else { return Ok(ExitCode::SUCCESS) };
        match command {
            Command::Serve(serve) => Ok(serve.run(request(&serve.source)?)),
            Command::Validate { source, output } => validate(&request(&source)?, output),
            Command::Render { references, style, migrate, alpha_image_ref_template: template } => {
                ensure!(!migrate || style.migrate_level.is_none(), "--migrate and --migrate-level exclude each other");
                let template = template.filter(|template| !template.is_empty());
                style.translate(pulling(), migrate).option("--image-template", template).of::<Render>(references)?.run()
            }
            Command::Migrate { reference, output_dir, style } => {
                style.translate(pulling(), false).option("--to", Some(output_dir)).of::<Render>([reference])?.run()
            }
            Command::Version => {
                let (version, system, processor) = (env!("CARGO_PKG_VERSION"), std::env::consts::OS, architecture());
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
            Command::Alpha(Alpha::Bundle(Bundle::Other(words))) => Err(not_provided("alpha bundle ", &words)),
        }
    }
}

fn not_provided(parents: &str, words: &[String]) -> anyhow::Error {
    let line = format!("{parents}{} ", words.join(" "));
    let typed = format!("{parents}{}", words.first().map_or("", String::as_str));
    let known = INSTEAD.iter().find(|(name, _)| line.strip_prefix(name).is_some_and(|rest| rest.starts_with(' ')));
    let (name, instead) = match (known, nearest(&typed, PROVIDED)) {
        (Some((name, instead)), _) => (*name, (*instead).to_owned()),
        (None, Some(near)) => (typed.as_str(), format!("did you mean `opm {near}`?")),
        (None, None) => (typed.as_str(), format!("use one of {}, or see `opshelf --help`", PROVIDED.join(", "))),
    };
    anyhow!("{} is not provided by opshelf: {instead}", Quoted(&format!("opm {name}")))
}

fn validate(request: &Request, output: Option<Format>) -> anyhow::Result<ExitCode> {
    let failure = match load::validate(request) {
        Ok(report) if report.errors == 0 => {
            warn_of_opm(report);
            None
        }
        Ok(report) => Some(findings::to_text(&report)),
        Err(error) => Some(describe(&error.into())),
    };
    match (output, &failure) {
        (None, None) => {}
        (None, Some(message)) => tell(message),
        (Some(Format::Json), None) => print("{\n  \"passed\": true\n}")?,
        (Some(Format::Yaml), None) => print("passed: true")?,
        (Some(Format::Json), Some(message)) => {
            print(&format!(
                "{{\n  \"passed\": false,\n  \"error\": {{\n    \"message\": {}\n  }}\n}}",
                quoted(message)
            ))?;
        }
        (Some(Format::Yaml), Some(message)) => {
            print(&format!("error:\n  message: {}\npassed: false", quoted(message)))?
        }
    }
    Ok(verdict(failure.is_none()))
}

/// Success is silent, unless the real opm would not have agreed.
fn warn_of_opm(mut report: Report) {
    report.findings.retain(|finding| [Code::OpmRefuses, Code::OpmMisreads].map(Code::as_str).contains(&finding.code));
    report.warnings = report.findings.len();
    if report.warnings > 0 {
        tell(&findings::to_text(&report));
    }
}

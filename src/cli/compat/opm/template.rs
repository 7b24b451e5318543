//! `opm alpha render-template` and `opm alpha convert-template`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::bail;
use clap::{Args, ValueEnum};

use super::render::{MIGRATE_LEVELS, wants_csv_metadata};
use crate::cli::output::print;
use crate::cli::render;
use crate::curate::opm_graph;
use crate::format::template;
use crate::format::template_writer::TemplateKind;
use crate::format::write::{Style, Syntax};
use crate::load::input_file::{self, InputFile};
use crate::load::{self, Request};
use crate::model::names::{Quoted, listed};
use crate::source::fetch;

/// Each TYPE of the command line stands for a schema.
const TYPES: [(&str, &str); 3] = [
    ("basic", template::BASIC),
    ("semver", template::SEMVER),
    ("substitutes", template::SUBSTITUTES),
];

/// Write the catalog that a template expands to
#[derive(Args)]
pub struct RenderTemplate {
    /// basic, semver or substitutes [default: what the file's `schema` says]
    #[arg(value_name = "TYPE")]
    type_or_file: Option<PathBuf>,
    /// The template [default: stdin, as is `-`]
    file: Option<PathBuf>,
    /// The format of the catalog
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    /// Any level but `none` moves the manifests of bundles that have an image to olm.csv.metadata
    #[arg(long, value_name = "LEVEL", value_parser = MIGRATE_LEVELS)]
    migrate_level: Option<String>,
    /// Keep the layers of the bundle images here, so that none is downloaded twice
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Json,
    Yaml,
    Mermaid,
}

impl RenderTemplate {
    pub fn run(&self, mut remote: fetch::Options) -> anyhow::Result<ExitCode> {
        remote.cache_dir.clone_from(&self.cache_dir);
        let (expected, file) = self.schema_and_file()?;
        with_input(file, |input| {
            let schema = input.template_schema(expected).map_err(unwrap_load_error)?;
            let request = Request {
                remote,
                ..Request::new(vec![input.source()])
            };
            // As in opm, only this kind of template must give a valid catalog.
            let snapshot = if schema == template::SUBSTITUTES {
                load::valid(&request)?
            } else {
                load::inspect(&request)?
            };
            let syntax = match self.output {
                Format::Json => Syntax::Json,
                Format::Yaml => Syntax::Yaml,
                Format::Mermaid => return Ok(print(&opm_graph::to_mermaid(&snapshot)?)?),
            };
            let style = Style {
                syntax,
                csv_metadata: wants_csv_metadata(self.migrate_level.as_deref()),
            };
            render::print_snapshot(snapshot, style)
        })
    }

    /// Tells the two arguments apart. One alone is a TYPE if it can be.
    fn schema_and_file(&self) -> anyhow::Result<(Option<&'static str>, Option<&Path>)> {
        let Some(first) = self.type_or_file.as_deref() else {
            return Ok((None, None));
        };
        let known = TYPES.iter().find(|(name, _)| first.as_os_str() == *name);
        match (known, self.file.as_deref()) {
            (Some(&(_, schema)), file) => Ok((Some(schema), file)),
            (None, None) => Ok((None, Some(first))),
            (None, Some(_)) => bail!(
                "{} is not a template type: the types are {}",
                Quoted(&first.to_string_lossy()),
                listed(TYPES.map(|(name, _)| name))
            ),
        }
    }
}

/// Write a file-based catalog as a template
#[derive(Args)]
pub struct ConvertTemplate {
    /// The kind of template to write
    #[arg(value_name = "TYPE")]
    kind: TemplateKind,
    /// The catalog [default: stdin, as is `-`]
    file: Option<PathBuf>,
    /// The format of the template
    #[arg(short, long, default_value = "json")]
    output: Syntax,
}

impl ConvertTemplate {
    pub fn run(&self) -> anyhow::Result<ExitCode> {
        with_input(self.file.as_deref(), |input| {
            let request = Request::new(vec![input.source()]);
            render::print_template(&request, self.kind, self.output)
        })
    }
}

/// Runs a command on a file or on stdin, and has its findings name that input.
fn with_input(
    file: Option<&Path>,
    command: impl FnOnce(&InputFile) -> anyhow::Result<()>,
) -> anyhow::Result<ExitCode> {
    let input = match file {
        Some(path) if path != Path::new("-") => InputFile::open(path)?,
        _ => InputFile::stdin()?,
    };
    command(&input).map_err(|mut error| {
        if let Some(cause) = error.downcast_mut() {
            input.name_in(cause);
        }
        error
    })?;
    Ok(ExitCode::SUCCESS)
}

/// Returns the error to end with. A failed load is recognised by its type, and printed with its
/// findings.
fn unwrap_load_error(error: input_file::Error) -> anyhow::Error {
    match error {
        input_file::Error::Load(cause) => cause.into(),
        other => other.into(),
    }
}

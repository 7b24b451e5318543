//! `opm render` and `opm migrate`, which write any source as file-based documents.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{anyhow, ensure};
use clap::Args;

use crate::cli::{render, sources};
use crate::format::write::{Style, Syntax};
use crate::load::Request;
use crate::model::image;
use crate::source::{SourceSpec, fetch};

pub const MIGRATE_LEVELS: [&str; 4] = ["", "none", "bundle-object-to-csv-metadata", "all"];

/// Write catalogs, bundles and databases as file-based documents
#[derive(Args)]
pub struct Render {
    #[arg(required = true)]
    references: Vec<PathBuf>,
    #[command(flatten)]
    style: StyleFlags,
    /// The same as --migrate-level=all
    #[arg(long)]
    migrate: bool,
    /// The image of a bundle folder, from {{.Package}}, {{.Name}} and {{.Version}}
    #[arg(long, value_name = "TEMPLATE")]
    alpha_image_ref_template: Option<String>,
}

impl Render {
    pub fn run(&self, remote: fetch::Options) -> anyhow::Result<ExitCode> {
        ensure!(
            !self.migrate || self.style.migrate_level.is_none(),
            "--migrate and --migrate-level cannot be used together"
        );
        let mut style = self.style.to_style();
        style.csv_metadata |= self.migrate;
        let request = Request {
            image_template: self.image_template()?,
            remote,
            ..Request::new(sources::parse(&self.references)?)
        };
        render::run(request, style, None)
    }

    fn image_template(&self) -> anyhow::Result<Option<image::Template>> {
        match self.alpha_image_ref_template.as_deref() {
            None | Some("") => Ok(None),
            Some(text) => match text.parse() {
                Ok(template) => Ok(Some(template)),
                Err(cause) => Err(anyhow!("--alpha-image-ref-template is not valid: {cause}")),
            },
        }
    }
}

/// Write a catalog as files, one folder a package
#[derive(Args)]
pub struct Migrate {
    reference: PathBuf,
    output_dir: PathBuf,
    #[command(flatten)]
    style: StyleFlags,
}

impl Migrate {
    pub fn run(&self, remote: fetch::Options) -> anyhow::Result<ExitCode> {
        let source = SourceSpec::parse(&self.reference)?;
        let request = Request {
            remote,
            ..Request::new(vec![source])
        };
        render::run(request, self.style.to_style(), Some(&self.output_dir))
    }
}

#[derive(Args)]
struct StyleFlags {
    /// The format of the documents
    #[arg(short, long, default_value = "json")]
    output: Syntax,
    /// Any level but `none` moves the manifests of bundles that have an image to olm.csv.metadata
    #[arg(long, value_name = "LEVEL", value_parser = MIGRATE_LEVELS)]
    migrate_level: Option<String>,
}

impl StyleFlags {
    fn to_style(&self) -> Style {
        Style {
            syntax: self.output,
            csv_metadata: wants_csv_metadata(self.migrate_level.as_deref()),
        }
    }
}

/// Tells whether a `--migrate-level` includes the move to `olm.csv.metadata`.
pub fn wants_csv_metadata(level: Option<&str>) -> bool {
    !matches!(level, None | Some("" | "none"))
}

//! The flags and the messages of `opshelf push`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use indicatif::HumanBytes;
use serde_json::json;

use super::output::{Output, print, print_json, summary, tell, warnings_note};
use super::sources::Sources;
use crate::model::names::Plain;
use crate::publish::push::{self, ManifestOptions, Pushed, Request, Target};
use crate::source::SourceSpec;

/// Validate a catalog, and push it as an image to a registry or an OCI layout
#[derive(Args)]
pub struct Push {
    /// The image to write: HOST/REPOSITORY:TAG, or oci:FOLDER:NAME for an OCI layout
    #[arg(long, value_name = "IMAGE")]
    to: PathBuf,
    /// Use this opshelf image as the base, for each of its platforms, so that the result runs as a
    /// catalog pod [default: the image holds only /configs]
    #[arg(long, value_name = "IMAGE")]
    base: Option<PathBuf>,
    /// Write a CatalogSource and a ClusterCatalog for the image in this folder
    #[arg(long, value_name = "DIR")]
    manifests: Option<PathBuf>,
    /// The catalog's name in the manifests [default: the last part of the repository]
    #[arg(long, requires = "manifests")]
    name: Option<String>,
    /// The namespace of the CatalogSource
    #[arg(
        short,
        long,
        requires = "manifests",
        default_value = "openshift-marketplace"
    )]
    namespace: String,
    /// The format of the result
    #[arg(short, long, value_enum, default_value_t)]
    output: Output,
    #[command(flatten)]
    sources: Sources,
}

impl Push {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let request = Request {
            sources: self.sources.to_request()?,
            target: Target::parse(&self.to)?,
            base: self.base.as_deref().map(SourceSpec::parse).transpose()?,
            manifests: self.manifests.map(|folder| ManifestOptions {
                folder,
                name: self.name,
                namespace: self.namespace,
            }),
        };
        let pushed = match push::run(&request) {
            Ok(pushed) => pushed,
            // A failed load is recognised by its type, and printed with its findings.
            Err(push::Error::Load(cause)) => return Err(cause.into()),
            Err(other) => return Err(other.into()),
        };
        tell_pushed(&request, &pushed);
        match self.output {
            Output::Text => print(&request.target.pinned(&pushed.digest))?,
            Output::Json => {
                print_json(&json!({"image": request.target.to_string(), "digest": pushed.digest}))?
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn tell_pushed(request: &Request, pushed: &Pushed) {
    if let Some(note) = warnings_note(&pushed.catalog) {
        tell(&note);
    }
    tell(&format!(
        "pushed {} to {}, sending {} of {}",
        summary(&pushed.catalog),
        Plain(&request.target.to_string()),
        HumanBytes(pushed.transfer.sent_bytes),
        HumanBytes(pushed.transfer.total_bytes),
    ));
    if let Some(manifests) = &request.manifests {
        let folder = manifests.folder.display();
        tell(&format!(
            "wrote a CatalogSource for OLM v0 and a ClusterCatalog for OLM v1 to {folder}"
        ));
    }
}

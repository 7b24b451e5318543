//! The SOURCE arguments, and the flags that say how to read one. Every command takes them.

use std::path::PathBuf;

use clap::Args;

use crate::load;
use crate::model::{Mode, image};

#[derive(Args)]
pub struct Sources {
    /// A catalog folder or file, a snapshot, an index.db, package manifests, a ConfigMap, bundle folders, a
    /// template, an image, configmap://NAMESPACE/NAME or grpc://HOST:PORT. Several merge into one catalog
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
pub struct SourceFlags {
    /// Leave out the packages that have errors and report them, instead of refusing the whole catalog
    #[arg(long)]
    permissive: bool,
    /// Where the upgrade edges of bundle folders come from [default: what their ci.yaml says, or replaces]
    #[arg(long, value_enum)]
    mode: Option<Mode>,
    /// The image of a bundle folder, from {{.Package}}, {{.Name}} and {{.Version}} [default: none, so that OLM
    /// installs from the manifests]
    #[arg(long, value_name = "TEMPLATE")]
    image_template: Option<image::Template>,
    #[command(flatten)]
    remote: super::compat::RemoteFlags,
}

impl SourceFlags {
    pub fn request(&self, sources: &[PathBuf]) -> load::Request {
        let Self { permissive, mode, image_template, remote } = self.clone();
        load::Request {
            sources: sources.to_vec(),
            permissive,
            mode,
            image_template,
            remote: remote.options(),
            ..load::Request::default()
        }
    }
}

//! The SOURCE arguments, and the flags that say how to read one. Every command takes them.

use std::path::PathBuf;

use clap::Args;

use crate::load;
use crate::load::remote::Options;
use crate::model::{Mode, image};
use crate::source::remote::cluster::Access;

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
    remote: RemoteFlags,
}

impl SourceFlags {
    pub fn request(&self, sources: &[PathBuf]) -> load::Request {
        let Self {
            permissive,
            mode,
            image_template,
            remote,
        } = self.clone();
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

// A doc comment here would become the help of every command. The first two flags are opm's.
#[derive(Args, Clone, Default)]
struct RemoteFlags {
    /// Pull images over plain HTTP
    #[arg(long)]
    use_http: bool,
    /// Accept any certificate from a registry
    #[arg(long, conflicts_with = "use_http")]
    skip_tls_verify: bool,
    /// Also trust the CA certificates in this PEM file when pulling. May be repeated
    #[arg(long, value_name = "FILE")]
    registry_ca: Vec<PathBuf>,
    /// Registry logins, as in a pull secret [default: those of Podman and Docker]
    #[arg(long, value_name = "FILE")]
    authfile: Option<PathBuf>,
    /// The cluster of a configmap:// source [default: as for kubectl, or the pod's own]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
}

impl RemoteFlags {
    fn options(self) -> Options {
        let Self {
            use_http,
            skip_tls_verify,
            registry_ca: registry_cas,
            authfile,
            kubeconfig,
        } = self;
        let cluster = kubeconfig.map_or(Access::Usual, Access::Kubeconfig);
        Options {
            use_http,
            skip_tls_verify,
            registry_cas,
            authfile,
            cluster,
            scratch: None,
        }
    }
}

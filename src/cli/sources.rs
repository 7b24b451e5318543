//! The SOURCE arguments, and the flags that say how to read one. Every command takes them.

use std::path::PathBuf;

use clap::Args;

use crate::cluster::api::{Access, ConfigSource};
use crate::load;
use crate::model::names::non_empty;
use crate::model::{Mode, image};
use crate::oci;
use crate::source::{SourceSpec, fetch, spec};

pub const SOURCE_HELP: &str = "A catalog folder or file, a snapshot, an index.db, package \
    manifests, a ConfigMap, bundle folders, a template, an image, configmap://NAMESPACE/NAME or \
    grpc://HOST:PORT. Several sources are merged into one catalog";

#[derive(Args)]
pub struct Sources {
    #[arg(required = true, value_name = "SOURCE", help = SOURCE_HELP)]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    flags: SourceFlags,
}

impl Sources {
    pub fn to_request(&self) -> Result<load::Request, spec::Error> {
        self.flags.to_request(&self.sources)
    }
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Reading sources")]
pub struct SourceFlags {
    /// Skip and report packages that have errors, instead of rejecting the whole catalog
    #[arg(long)]
    permissive: bool,
    /// Where the upgrade edges of bundle folders come from [default: what their ci.yaml says, or
    /// replaces]
    #[arg(long, value_enum)]
    mode: Option<Mode>,
    /// The image of a bundle folder, from {{.Package}}, {{.Name}} and {{.Version}} [default: none,
    /// so that OLM installs from the manifests]
    #[arg(long, value_name = "TEMPLATE")]
    image_template: Option<image::Template>,
    /// Keep the layers of images here, so that none is downloaded twice. `serve` also keeps its
    /// snapshot here, so that an unchanged catalog is not parsed again
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    #[command(flatten)]
    remote: RemoteFlags,
}

impl SourceFlags {
    /// Parses SOURCE arguments into a request to load them as the flags say.
    pub fn to_request(&self, arguments: &[PathBuf]) -> Result<load::Request, spec::Error> {
        Ok(load::Request {
            permissive: self.permissive,
            mode: self.mode,
            image_template: self.image_template.clone(),
            remote: fetch::Options {
                cache_dir: self.cache_dir.clone(),
                ..self.remote.options()
            },
            ..load::Request::new(parse(arguments)?)
        })
    }
}

/// Parses SOURCE arguments. Clap is not asked to, because a source that cannot be read is a failure
/// (exit code 1) and not a usage error, and because its message would quote a login.
pub fn parse(arguments: &[PathBuf]) -> Result<Vec<SourceSpec>, spec::Error> {
    arguments
        .iter()
        .map(|argument| SourceSpec::parse(argument))
        .collect()
}

// A doc comment here would become the help of every command. The first two flags are opm's.
#[derive(Args, Clone, Default)]
struct RemoteFlags {
    /// Use plain HTTP for registries
    #[arg(long)]
    use_http: bool,
    /// Accept any certificate from a registry
    #[arg(long, conflicts_with = "use_http")]
    skip_tls_verify: bool,
    /// Also trust the CA certificates in this PEM file for registries. May be repeated
    #[arg(long, value_name = "FILE")]
    registry_ca: Vec<PathBuf>,
    /// Registry credentials, in the format of a pull secret [default: those of Podman and Docker]
    #[arg(long, value_name = "FILE")]
    authfile: Option<PathBuf>,
    /// Which images to trust, as in containers-policy.json(5) [default: Podman's policy.json;
    /// without one, every image is trusted]
    #[arg(long, value_name = "FILE")]
    signature_policy: Option<PathBuf>,
    /// Read an image only if this cosign public key has signed it. If repeated, any one of the keys
    /// is enough
    #[arg(long, value_name = "FILE")]
    verify_key: Vec<PathBuf>,
    /// The kubeconfig for reading a cluster or a configmap:// source [default: the same as kubectl,
    /// or the pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig context to use [default: the current context]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl RemoteFlags {
    fn options(&self) -> fetch::Options {
        let config = match &self.kubeconfig {
            Some(path) => ConfigSource::Kubeconfig(path.clone()),
            None => ConfigSource::LikeKubectl,
        };
        let context = self.context.clone().and_then(non_empty);
        let cluster = Access { config, context };
        let registry = oci::Options {
            use_http: self.use_http,
            skip_tls_verify: self.skip_tls_verify,
            is_insecure: false,
            ca_files: self.registry_ca.clone(),
            authfile: self.authfile.clone(),
            signature_policy: self.signature_policy.clone(),
            verify_keys: self.verify_key.clone(),
        };
        fetch::Options {
            registry,
            cluster,
            ..fetch::Options::default()
        }
    }
}

//! Catalogs that are not plain files yet: images and live ConfigMaps. Each is copied to a scratch folder, and from
//! there on is read as any local source is.
//!
//! Every call blocks, so none may be made from an async task.

pub mod cluster;
mod credentials;
mod error;
mod image;
mod layer;
mod layout;
mod mirrors;
mod registry;
mod scratch;
mod tree;

use std::io;
use std::path::{Path, PathBuf};

pub use error::{Cause, root_cause};
pub use image::architecture;
pub use registry::read_certificates;
pub use scratch::Scratch;

use self::layout::Layout;
use self::registry::Name;
use crate::model::image::Reference;

/// How to reach registries and clusters.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub use_http: bool,
    pub skip_tls_verify: bool,
    pub registry_cas: Vec<PathBuf>,
    pub authfile: Option<PathBuf>,
    pub cluster: cluster::Access,
    /// Where to unpack if the temporary folder is read-only.
    pub scratch: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub enum Location {
    Image(Name),
    Layout(Layout),
    ConfigMap { namespace: String, name: String },
}

/// What the path of a [`Fetched`] holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// A folder with a file-based catalog.
    Catalog,
    /// A file: a legacy database or a snapshot.
    Database,
    /// A bundle folder. Its image is empty if no cluster could pull it.
    Bundle { image: String },
    /// A file with a ConfigMap's manifest.
    ConfigMap,
    /// A folder with the file-based documents that a server's answers imply.
    Server,
}

/// A local copy of a source, which is removed when this is dropped.
#[derive(Debug)]
pub struct Fetched {
    pub path: PathBuf,
    pub content: Content,
    /// What to call `path` in a message.
    name: String,
    _scratch: Scratch,
}

impl Fetched {
    pub fn new(scratch: Scratch, path: PathBuf, name: String, content: Content) -> Self {
        Self {
            path,
            content,
            name,
            _scratch: scratch,
        }
    }

    /// The name that a user knows a file of the copy by. Other paths stay as they are.
    pub fn shown(&self, file: &Path) -> PathBuf {
        match file.strip_prefix(&self.path) {
            Ok(rest) if rest.as_os_str().is_empty() => PathBuf::from(&self.name),
            Ok(rest) => Path::new(&self.name).join(rest),
            Err(_) => file.to_owned(),
        }
    }
}

impl Location {
    /// Gives `None` for a local path, and for what could be a mistyped one: that must never be pulled.
    pub fn recognise(argument: &Path) -> Result<Option<Self>, Cause> {
        if argument.symlink_metadata().is_ok() {
            return Ok(Layout::is_at(argument).then(|| Self::Layout(Layout::new(argument, None))));
        }
        let Some(text) = argument.to_str() else {
            return Ok(None);
        };
        if let Some(reference) = text.strip_prefix("docker://") {
            return Ok(Some(Self::Image(Name::parse(reference)?)));
        }
        if let Some(object) = text.strip_prefix("configmap://") {
            let (namespace, name) = cluster::split_name(object)?;
            return Ok(Some(Self::ConfigMap {
                namespace: namespace.to_owned(),
                name: name.to_owned(),
            }));
        }
        if let Some(layout) = text
            .strip_prefix("oci:")
            .filter(|rest| !rest.starts_with("//"))
        {
            let (folder, name) = layout
                .split_once(':')
                .map_or((layout, None), |(folder, name)| (folder, Some(name)));
            return Ok(Some(Self::Layout(Layout::new(Path::new(folder), name))));
        }
        if text
            .split_once("://")
            .is_some_and(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        {
            return Err(Cause::Spelling(
                "no source has this scheme: write docker://IMAGE, configmap://NAMESPACE/NAME, grpc://HOST:PORT, \
                 oci:FOLDER or a path"
                    .to_owned(),
            ));
        }
        match Reference::parse(text) {
            Ok(Reference {
                host: Some(_),
                tag,
                digest,
                ..
            }) if tag.or(digest).is_some() => Ok(Some(Self::Image(Name::parse(text)?))),
            _ => Ok(None),
        }
    }

    /// `shown` is the source as the user wrote it.
    pub fn fetch(&self, shown: &str, options: &Options) -> Result<Fetched, Cause> {
        match self {
            Self::Image(name) => {
                let image = shown.trim_start_matches("docker://");
                registry::try_each(name, options, |registry| {
                    image::unpack(registry, shown, image, options)
                })
            }
            Self::Layout(layout) => image::unpack(layout, shown, "", options),
            Self::ConfigMap { namespace, name } => cluster::fetch(namespace, name, shown, options),
        }
    }

    /// A text that changes when the source does.
    pub fn revision(&self, options: &Options) -> Result<String, Cause> {
        match self {
            Self::Image(name) => match name.digest() {
                Some(digest) => Ok(digest.to_owned()),
                None => registry::try_each(name, options, registry::Registry::digest),
            },
            Self::Layout(layout) => Ok(image::Store::top(layout)?.1),
            Self::ConfigMap { namespace, name } => {
                cluster::revision(namespace, name, &options.cluster)
            }
        }
    }
}

/// A runtime that runs on the caller's thread.
pub fn runtime() -> Result<tokio::runtime::Runtime, Cause> {
    // This fails only if it has been done before.
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, and is the one provider that is built in"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| Cause::Setup(error.to_string()))
}

/// The text of a settings file, or `None` if there is no such file.
fn read_settings(path: &Path) -> io::Result<Option<String>> {
    match std::fs::File::open(path) {
        Ok(file) => io::read_to_string(crate::format::utf8(file)).map(Some),
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ) =>
        {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

/// The files of a folder that have an extension, in name order. A folder that cannot be read has none.
fn files_ending_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut files: Vec<_> = entries
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect();
    files.sort();
    files
}

/// The path in an environment variable, unless that is unset or empty.
fn path_from(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(argument: &str) -> &'static str {
        match Location::recognise(Path::new(argument)) {
            Ok(None) => "path",
            Ok(Some(Location::Image(_))) => "image",
            Ok(Some(Location::Layout(_))) => "layout",
            Ok(Some(Location::ConfigMap { .. })) => "configmap",
            Err(_) => "error",
        }
    }

    #[test]
    fn only_what_cannot_be_a_mistyped_path_is_remote() {
        let cases = [
            ("catalgo", "path"),
            ("catalogs/v4.21", "path"),
            ("my.catalog/etcd", "path"),
            ("./quay.io/a:v1", "path"),
            ("../a:v1", "path"),
            ("etcd:v1", "path"),
            ("quay.io/a/b:v1", "image"),
            ("localhost:5000/a:v1", "image"),
            (&format!("quay.io/a@sha256:{}", "0".repeat(64)), "image"),
            ("docker://etcd", "image"),
            ("docker://Etcd", "error"),
            ("oci:folder:v1", "layout"),
            ("configmap://olm/my.catalog", "configmap"),
            ("configmap://catalog", "error"),
            ("configmap://olm/../secrets", "error"),
            ("https://quay.io/a:v1", "error"),
        ];
        for (argument, expected) in cases {
            assert_eq!(kind(argument), expected, "{argument}");
        }
    }
}

//! What a SOURCE argument names.
//!
//! Whether a text is a path or an image depends on what is on disk, so it is parsed once, at the
//! command line. A served folder that goes missing for a moment is then still a folder.

use std::fmt;
use std::path::{Path, PathBuf};

use http::Uri;

use crate::cluster::api::{ConfigMapName, NameError};
use crate::model::image;
use crate::model::names::Plain;
use crate::oci::{self, FullReference, OciLayout};

/// Where a catalog comes from. In each variant, `written` is the source as the user wrote it.
#[derive(Clone, Debug)]
pub enum SourceSpec {
    /// A file or a folder, which need not exist.
    Path(PathBuf),
    /// An image in a registry.
    Image {
        written: String,
        reference: FullReference,
    },
    /// An image in an OCI layout on disk.
    OciLayout { written: String, layout: OciLayout },
    /// A ConfigMap in a cluster.
    ConfigMap {
        written: String,
        name: ConfigMapName,
    },
    /// A running catalog server.
    Server {
        written: String,
        address: ServerAddress,
    },
}

/// The `HOST:PORT` of a gRPC server without TLS.
#[derive(Clone, Debug)]
pub struct ServerAddress {
    host_and_port: String,
    uri: Uri,
    /// Calls name this as their `:authority`, by which a server of many catalogs picks one. It
    /// differs from the address only if a port-forward lies between.
    pub origin: Uri,
}

/// A source is misspelt. No variant holds a login.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "cannot read {}://…@{}: a source cannot contain credentials: log in with `docker login`, \
         or give --authfile",
        Plain(.scheme), Plain(.address)
    )]
    Login { scheme: String, address: String },
    #[error(
        "cannot read {}: unknown scheme: write docker://IMAGE, configmap://NAMESPACE/NAME, \
         grpc://HOST:PORT, oci:FOLDER or a path",
        Plain(.written)
    )]
    Scheme { written: String },
    #[error("cannot read {}: {cause}", Plain(.written))]
    Image {
        written: String,
        cause: oci::reference::Error,
    },
    #[error("cannot read {}: {cause}", Plain(.written))]
    ConfigMap { written: String, cause: NameError },
    #[error(
        "cannot read {}: a server is written grpc://HOST:PORT, such as grpc://localhost:50051",
        Plain(.written)
    )]
    Server { written: String },
}

impl SourceSpec {
    /// Classifies an argument. Whatever could be a mistyped path is a path, since that must never
    /// be pulled.
    pub fn parse(argument: &Path) -> Result<Self, Error> {
        let text = argument.to_string_lossy();
        if !argument.exists() {
            refuse_login(&text)?;
        }
        if let Some(address) = text.strip_prefix("grpc://") {
            return Self::server(&text, address);
        }
        let is_on_disk = argument.symlink_metadata().is_ok();
        match argument.to_str() {
            Some(text) if !is_on_disk => Self::parse_absent(text),
            _ => Ok(Self::on_disk(argument)),
        }
    }

    /// Classifies a text from a file in `folder`, to which its paths are relative.
    pub fn parse_in(folder: &Path, text: &str) -> Result<Self, Error> {
        let path = folder.join(text);
        if path.symlink_metadata().is_ok() {
            return Ok(Self::on_disk(&path));
        }
        refuse_login(text)?;
        if let Some(address) = text.strip_prefix("grpc://") {
            return Self::server(text, address);
        }
        Ok(match Self::parse_absent(text)? {
            Self::Path(_) => Self::Path(path),
            Self::OciLayout { written, layout } => Self::OciLayout {
                written,
                layout: OciLayout::new(&folder.join(layout.folder()), layout.name()),
            },
            remote @ (Self::Image { .. } | Self::ConfigMap { .. } | Self::Server { .. }) => remote,
        })
    }

    /// Classifies what is known to be a path, whether or not it exists just now.
    pub fn on_disk(path: &Path) -> Self {
        if !OciLayout::exists_at(path) {
            return Self::Path(path.to_owned());
        }
        Self::OciLayout {
            written: path.to_string_lossy().into_owned(),
            layout: OciLayout::new(path, None),
        }
    }

    /// Classifies a text that names nothing on disk.
    fn parse_absent(text: &str) -> Result<Self, Error> {
        if let Some(reference) = text.strip_prefix("docker://") {
            return Self::image(text, reference);
        }
        if let Some(object) = text.strip_prefix("configmap://") {
            return Self::named_config_map(text.to_owned(), object.parse());
        }
        if let Some(place) = text.strip_prefix("oci:")
            && !place.starts_with("//")
        {
            return Ok(Self::oci_layout(text, place));
        }
        if has_scheme(text) {
            let written = text.to_owned();
            return Err(Error::Scheme { written });
        }
        if is_unmistakably_an_image(text) {
            return Self::image(text, text);
        }
        Ok(Self::Path(text.into()))
    }

    /// Names a ConfigMap in a cluster, after checking that Kubernetes allows both names.
    pub fn config_map(namespace: &str, name: &str) -> Result<Self, Error> {
        let written = format!("configmap://{namespace}/{name}");
        Self::named_config_map(written, ConfigMapName::new(namespace, name))
    }

    fn named_config_map(
        written: String,
        name: Result<ConfigMapName, NameError>,
    ) -> Result<Self, Error> {
        match name {
            Ok(name) => Ok(Self::ConfigMap { written, name }),
            Err(cause) => Err(Error::ConfigMap { written, cause }),
        }
    }

    fn image(written: &str, reference: &str) -> Result<Self, Error> {
        let written = written.to_owned();
        match FullReference::parse(reference) {
            Ok(reference) => Ok(Self::Image { written, reference }),
            Err(cause) => Err(Error::Image { written, cause }),
        }
    }

    /// Reads `place` as `FOLDER[:NAME]`.
    fn oci_layout(written: &str, place: &str) -> Self {
        let layout = match place.split_once(':') {
            Some((folder, name)) => OciLayout::new(Path::new(folder), Some(name)),
            None => OciLayout::new(Path::new(place), None),
        };
        let written = written.to_owned();
        Self::OciLayout { written, layout }
    }

    fn server(written: &str, address: &str) -> Result<Self, Error> {
        let written = written.to_owned();
        match ServerAddress::parse(address) {
            Some(address) => Ok(Self::Server { written, address }),
            None => Err(Error::Server { written }),
        }
    }

    /// Returns the path of a source that is read where it is, and whose changes show in its files.
    /// Any other source is copied first, and has a revision to poll.
    pub fn local_path(&self) -> Option<&Path> {
        match self {
            Self::Path(path) => Some(path),
            Self::Image { .. }
            | Self::OciLayout { .. }
            | Self::ConfigMap { .. }
            | Self::Server { .. } => None,
        }
    }

    /// Returns a text that the spellings of one source share. Links are not followed, since one may
    /// lead elsewhere tomorrow.
    pub fn normal_form(&self) -> String {
        let absolute = |path: &Path| {
            let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
            path.components().collect::<PathBuf>()
        };
        match self {
            Self::Path(path) => format!("{:?}", absolute(path)),
            Self::Image { reference, .. } => format!("docker://{reference}"),
            Self::OciLayout { layout, .. } => {
                let name = layout.name().unwrap_or_default();
                format!("oci:{:?}:{name}", absolute(layout.folder()))
            }
            Self::ConfigMap { written, .. } => written.clone(),
            Self::Server { address, .. } => format!("grpc://{address}"),
        }
    }

    /// Returns the argument that the source was parsed from, for a finding to name as its file.
    pub fn as_written(&self) -> &Path {
        match self {
            Self::Path(path) => path,
            Self::Image { written, .. }
            | Self::OciLayout { written, .. }
            | Self::ConfigMap { written, .. }
            | Self::Server { written, .. } => Path::new(written),
        }
    }
}

impl fmt::Display for SourceSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Plain(&self.as_written().to_string_lossy()).fmt(f)
    }
}

impl ServerAddress {
    fn parse(text: &str) -> Option<Self> {
        let host_and_port = text.trim_end_matches('/');
        if host_and_port.contains(['/', '?']) {
            return None;
        }
        let uri: Uri = format!("http://{host_and_port}").parse().ok()?;
        if uri.port().is_none() || uri.host().is_none_or(str::is_empty) {
            return None;
        }
        let host_and_port = host_and_port.to_owned();
        Some(Self {
            host_and_port,
            origin: uri.clone(),
            uri,
        })
    }

    pub fn uri(&self) -> &Uri {
        &self.uri
    }
}

impl fmt::Display for ServerAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.host_and_port)
    }
}

/// Refuses `SCHEME://USER:PASSWORD@ADDRESS` before any other error can quote it in a log.
fn refuse_login(text: &str) -> Result<(), Error> {
    let Some((scheme, rest)) = text.split_once("://") else {
        return Ok(());
    };
    let Some((before, address)) = rest.rsplit_once('@') else {
        return Ok(());
    };
    if is_digest(address) && !before.contains('@') {
        return Ok(());
    }
    Err(Error::Login {
        scheme: scheme.to_owned(),
        address: address.to_owned(),
    })
}

fn is_digest(text: &str) -> bool {
    ["sha256:", "sha384:", "sha512:"]
        .iter()
        .any(|algorithm| text.starts_with(algorithm))
}

fn has_scheme(text: &str) -> bool {
    text.split_once("://")
        .is_some_and(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// Tells whether a text has a registry host, and a tag or a digest.
fn is_unmistakably_an_image(text: &str) -> bool {
    let Ok(reference) = image::Reference::parse(text) else {
        return false;
    };
    reference.host.is_some() && (reference.tag.is_some() || reference.digest.is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(argument: &str) -> &'static str {
        match SourceSpec::parse(Path::new(argument)) {
            Ok(SourceSpec::Path(_)) => "path",
            Ok(SourceSpec::Image { .. }) => "image",
            Ok(SourceSpec::OciLayout { .. }) => "layout",
            Ok(SourceSpec::ConfigMap { .. }) => "configmap",
            Ok(SourceSpec::Server { .. }) => "server",
            Err(_) => "error",
        }
    }

    #[test]
    fn only_what_cannot_be_a_mistyped_path_is_remote() {
        let digest = format!("sha256:{}", "0".repeat(64));
        let cases = [
            ("catalgo", "path"),
            ("catalogs/v4.21", "path"),
            ("my.catalog/etcd", "path"),
            ("./quay.io/a:v1", "path"),
            ("../a:v1", "path"),
            ("etcd:v1", "path"),
            ("quay.io/a/b:v1", "image"),
            ("localhost:5000/a:v1", "image"),
            (&format!("quay.io/a@{digest}"), "image"),
            (&format!("docker://quay.io/a@{digest}"), "image"),
            ("docker://etcd", "image"),
            ("docker://Etcd", "error"),
            ("oci:folder:v1", "layout"),
            ("configmap://olm/my.catalog", "configmap"),
            ("configmap://catalog", "error"),
            ("configmap://olm/../secrets", "error"),
            ("grpc://localhost:50051/", "server"),
            ("grpc://localhost", "error"),
            ("https://quay.io/a:v1", "error"),
        ];
        for (argument, expected) in cases {
            assert_eq!(kind(argument), expected, "{argument}");
        }
    }
}

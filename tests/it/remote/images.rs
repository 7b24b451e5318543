//! Images in few words, as a layout on disk or as a registry's answers.

use std::collections::BTreeMap;
use std::io::Write;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tar::EntryType;

use super::fixtures::catalog;
use super::mock::{Reply, Request};
use crate::support::Folder;

pub const CONFIGS: (&str, &str) = (
    "operators.operatorframework.io.index.configs.v1",
    "/configs",
);
pub const DATABASE: (&str, &str) = (
    "operators.operatorframework.io.index.database.v1",
    "/database/index.db",
);
pub const BUNDLE: (&str, &str) = ("operators.operatorframework.io.bundle.package.v1", "etcd");

#[derive(Default)]
pub struct Layer(Vec<u8>);

impl Layer {
    /// Writes the names as they are, which the tar crate's own setters would refuse to.
    fn entry(mut self, kind: EntryType, name: &str, target: &str, content: &[u8]) -> Self {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_link_name_literal(target).unwrap();
        header.set_entry_type(kind);
        header.set_mode(0o644);
        header.set_size(content.len() as u64);
        header.set_cksum();
        self.0.extend(header.as_bytes().iter().chain(content));
        self.0.resize(self.0.len().next_multiple_of(512), 0);
        self
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.entry(EntryType::Regular, name, "", content.as_ref())
    }

    /// Adds a catalog file, whose package is named after its stem.
    pub fn package(self, name: &str) -> Self {
        self.file(
            name,
            catalog(name.rsplit('/').next().unwrap().trim_end_matches(".json")),
        )
    }

    pub fn folder(self, name: &str) -> Self {
        self.entry(EntryType::Directory, name, "", b"")
    }

    pub fn symlink(self, name: &str, target: &str) -> Self {
        self.entry(EntryType::Symlink, name, target, b"")
    }

    pub fn hard_link(self, name: &str, target: &str) -> Self {
        self.entry(EntryType::Link, name, target, b"")
    }

    pub fn long_name(self, bytes: usize) -> Self {
        self.entry(
            EntryType::GNULongName,
            "././@LongLink",
            "",
            &vec![b'a'; bytes],
        )
    }

    pub fn plain(self) -> Vec<u8> {
        [self.0, vec![0; 1024]].concat()
    }

    pub fn gzip(self) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(&self.plain()).unwrap();
        encoder.finish().unwrap()
    }

    pub fn zstd(self) -> Vec<u8> {
        zstd::encode_all(&self.plain()[..], 1).unwrap()
    }
}

pub fn layer() -> Layer {
    Layer::default()
}

pub fn digest(bytes: &[u8]) -> String {
    format!(
        "sha256:{}",
        Sha256::digest(bytes)
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>()
    )
}

#[derive(Clone, Default)]
pub struct Image {
    /// Each blob has its descriptor, and follows those that it names. The last is the top manifest.
    pub blobs: Vec<(Value, Vec<u8>)>,
}

impl Image {
    pub fn new(labels: &[(&str, &str)], layers: impl IntoIterator<Item = Vec<u8>>) -> Self {
        let mut image = Self::default();
        let layers: Vec<_> = layers
            .into_iter()
            .map(|layer| image.add("layer.v1.tar+gzip", layer))
            .collect();
        let labels: BTreeMap<_, _> = labels.iter().copied().collect();
        let config = json!({"os": "linux", "architecture": "amd64", "config": {"Labels": labels}});
        let config = image.add("config.v1+json", config.to_string());
        image.add_manifest(
            "manifest.v1+json",
            json!({"config": config, "layers": layers}),
        );
        image
    }

    /// Makes a catalog image with one package.
    pub fn of(package: &str) -> Self {
        Self::new(
            &[CONFIGS],
            [layer().package(&format!("configs/{package}.json")).gzip()],
        )
    }

    /// Makes an index of images. Each platform is written `os/architecture`.
    pub fn index(images: &[(&str, Self)]) -> Self {
        let mut index = Self {
            blobs: images
                .iter()
                .flat_map(|(_, image)| image.blobs.clone())
                .collect(),
        };
        let manifests = images.iter().map(|(platform, image)| {
            let (mut descriptor, (os, architecture)) =
                (image.top().0.clone(), platform.split_once('/').unwrap());
            descriptor["platform"] = json!({"os": os, "architecture": architecture});
            descriptor
        });
        index.add_manifest(
            "index.v1+json",
            json!({"manifests": manifests.collect::<Vec<_>>()}),
        );
        index
    }

    pub fn with_manifest(mut self, change: impl FnOnce(&mut Value)) -> Self {
        let mut manifest = serde_json::from_slice(&self.blobs.pop().unwrap().1).unwrap();
        change(&mut manifest);
        self.add_manifest("manifest.v1+json", manifest);
        self
    }

    fn add_manifest(&mut self, kind: &str, mut manifest: Value) {
        manifest["schemaVersion"] = 2.into();
        manifest["mediaType"] = format!("application/vnd.oci.image.{kind}").into();
        self.add(kind, manifest.to_string());
    }

    fn add(&mut self, kind: &str, bytes: impl Into<Vec<u8>>) -> Value {
        let kind = format!("application/vnd.oci.image.{kind}");
        let bytes = bytes.into();
        let descriptor = json!({"mediaType": kind, "digest": digest(&bytes), "size": bytes.len()});
        self.blobs.push((descriptor.clone(), bytes));
        descriptor
    }

    pub fn top(&self) -> &(Value, Vec<u8>) {
        self.blobs.last().unwrap()
    }

    /// Returns the digest of the image's first layer.
    pub fn layer(&self) -> String {
        self.blobs[0].0["digest"].as_str().unwrap().to_owned()
    }

    pub fn has_blob(&self, digest: &str) -> bool {
        let mut descriptors = self.blobs.iter().map(|(descriptor, _)| descriptor);
        descriptors.any(|descriptor| descriptor["digest"] == digest)
    }

    /// Answers as a registry that has the image under the tag `v1`.
    pub fn answer(&self, request: &Request) -> Reply {
        let found = match request.path.rsplit('/').next().unwrap() {
            "" => return Reply::new(200, "{}"),
            "v1" => Some(self.top()),
            digest => self
                .blobs
                .iter()
                .find(|(descriptor, _)| descriptor["digest"] == digest),
        };
        match found {
            Some((descriptor, bytes)) => Reply::new(200, &bytes[..]).with(
                "docker-content-digest",
                descriptor["digest"].as_str().unwrap(),
            ),
            None => Reply::new(404, r#"{"errors": [{"code": "MANIFEST_UNKNOWN"}]}"#),
        }
    }
}

/// Writes an OCI layout that has these images under these names.
pub fn layout(images: &[(&str, &Image)]) -> Folder {
    let folder = Folder::new();
    let mut manifests = Vec::new();
    for (name, image) in images {
        for (descriptor, bytes) in &image.blobs {
            folder.write(
                &format!(
                    "blobs/{}",
                    descriptor["digest"].as_str().unwrap().replace(':', "/")
                ),
                bytes,
            );
        }
        let mut top = image.top().0.clone();
        top["annotations"] = json!({"org.opencontainers.image.ref.name": name});
        manifests.push(top);
    }
    folder.write("oci-layout", r#"{"imageLayoutVersion": "1.0.0"}"#);
    folder.write(
        "index.json",
        json!({"schemaVersion": 2, "manifests": manifests}).to_string(),
    );
    folder
}

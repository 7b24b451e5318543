//! `opm alpha bundle extract`: the last step of OLM's unpack job, which copies a bundle into a ConfigMap.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use clap::Args;
use flate2::Compression;
use flate2::write::GzEncoder;
use k8s_openapi::ByteString;
use tracing::{info, warn};

use super::servers::cluster;
use crate::format::legacy::first_document;
use crate::format::limits::DOCUMENT_BYTES;
use crate::format::utf8;
use crate::model::names::{Quoted, counted};
use crate::source::remote::cluster::Object;

/// The annotations that go from `annotations.yaml` to the ConfigMap.
const KEPT: [&str; 6] = [
    "manifests",
    "mediatype",
    "metadata",
    "package",
    "channels",
    "channel.default",
];

/// Copy a bundle's files into a ConfigMap that exists
#[derive(Args)]
pub struct Extract {
    /// The ConfigMap
    #[arg(short, long, value_name = "NAME")]
    configmapname: String,
    /// Its namespace
    #[arg(short, long, default_value = "openshift-operator-lifecycle-manager")]
    namespace: String,
    /// The folder that holds manifests/ and metadata/
    #[arg(short, long, value_name = "DIR", default_value = "/")]
    manifestsdir: PathBuf,
    /// The most bytes that the values may take together
    #[arg(short = 'l', long, value_name = "BYTES", default_value_t = 1 << 20)]
    datalimit: usize,
    /// Compress each file, and store it in binaryData
    #[arg(short = 'z', long)]
    gzip: bool,
    /// The cluster, unless KUBECONFIG is set [default: the pod's own]
    #[arg(short, long, value_name = "FILE")]
    kubeconfig: Option<String>,
}

type Strings = BTreeMap<String, String>;

impl Extract {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let (values, annotations) = self.read()?;
        let count = values.len();
        let access = cluster(variable("KUBECONFIG").or(self.kubeconfig));
        let object = Object::open(&self.namespace, &self.configmapname, &access)?;
        let mut configmap = object.get()?;

        let mut annotations = annotations
            .or(configmap.metadata.annotations)
            .unwrap_or_default();
        annotations
            .extend(variable("CONTAINER_IMAGE").map(|image| ("olm.sourceImage".to_owned(), image)));
        annotations.extend(
            self.gzip
                .then(|| ("olm.contentEncoding".to_owned(), "gzip+base64".to_owned())),
        );
        configmap.metadata.annotations = Some(annotations);
        (configmap.data, configmap.binary_data) = if self.gzip {
            (
                None,
                Some(
                    values
                        .into_iter()
                        .map(|(key, text)| (key, ByteString(text.into_bytes())))
                        .collect(),
                ),
            )
        } else {
            (Some(values), None)
        };
        object.replace(&configmap)?;
        info!(
            "wrote {} to the ConfigMap {}/{}",
            counted(count, "file"),
            self.namespace,
            self.configmapname
        );
        Ok(ExitCode::SUCCESS)
    }

    /// The values by key, and the annotations if the bundle has a file of them.
    fn read(&self) -> anyhow::Result<(Strings, Option<Strings>)> {
        let (mut values, mut annotations, mut bytes) = (Strings::new(), None, 0);
        for path in [
            files(&self.manifestsdir.join("manifests"))?,
            files(&self.manifestsdir.join("metadata"))?,
        ]
        .concat()
        {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let about = || format!("cannot use {}", path.display());
            let content = content(&path).with_context(about)?;
            if name == "annotations.yaml" {
                annotations = Some(bundle_annotations(&content).with_context(about)?);
                continue;
            }
            let value = self.encode(content).with_context(about)?;
            bytes += value.len();
            ensure!(
                bytes <= self.datalimit,
                "with {} the bundle is over the limit of {} bytes for a ConfigMap; {}",
                path.display(),
                self.datalimit,
                if self.gzip {
                    "make it smaller, as by leaving descriptions out of its CRDs"
                } else {
                    "give --gzip"
                }
            );
            let key = name.replace(
                |letter: char| !letter.is_ascii_alphanumeric() && !"-_.".contains(letter),
                "-",
            );
            if values.insert(key.clone(), value).is_some() {
                warn!(
                    "{} replaces an earlier file, since both have the key {key}",
                    Quoted(&path.to_string_lossy())
                );
            }
        }
        Ok((values, annotations))
    }

    fn encode(&self, content: Vec<u8>) -> anyhow::Result<String> {
        if !self.gzip {
            return String::from_utf8(content)
                .ok()
                .context("it is not UTF-8 text; give --gzip, which stores any bytes");
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
        encoder.write_all(&content)?;
        Ok(BASE64_STANDARD.encode(encoder.finish()?))
    }
}

/// In name order.
fn files(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let list = || {
        fs::read_dir(folder)?
            .map(|entry| Ok(entry?.path()))
            .collect::<std::io::Result<Vec<_>>>()
    };
    let mut paths = list()
        .with_context(|| format!("cannot list {}, which every bundle has", folder.display()))?;
    paths.sort();
    Ok(paths)
}

fn content(path: &Path) -> anyhow::Result<Vec<u8>> {
    ensure!(
        path.metadata()?.is_file(),
        "it is not a file; a bundle holds only files there, so move its content up"
    );
    let mut content = Vec::new();
    File::open(path)?
        .take(DOCUMENT_BYTES as u64 + 1)
        .read_to_end(&mut content)?;
    ensure!(
        content.len() <= DOCUMENT_BYTES,
        "it is over the limit of {} MiB",
        DOCUMENT_BYTES >> 20
    );
    Ok(content)
}

fn bundle_annotations(content: &[u8]) -> anyhow::Result<Strings> {
    let key = |name| format!("operators.operatorframework.io.bundle.{name}.v1");
    let mut text = Vec::new();
    utf8(content).read_to_end(&mut text)?;
    let first = first_document(&text, 0, |_, document| {
        KEPT.map(|name| document.at("annotations").string(&key(name)))
    });
    if let Some(fault) = first.errors.first() {
        bail!("{}", fault.message);
    }
    Ok(KEPT
        .map(key)
        .into_iter()
        .zip(first.read.unwrap_or_default())
        .collect())
}

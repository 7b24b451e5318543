//! From an image to the catalog in it, wherever the image is kept.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use super::layer::{self, Blob, FileId, Stash};
use super::tree::{Node, Tree};
use super::{Cause, Content, Fetched, Options, Scratch};
use crate::model::image::Reference;
use crate::model::names::{self, Plain, Quoted};

/// The limit on a manifest or a configuration. Registries take no larger manifest.
pub const JSON_BYTES: u64 = 4 << 20;
const LAYERS: usize = 500;
const NESTED_INDEXES: usize = 4;

const DATABASE_LABEL: &str = "operators.operatorframework.io.index.database.v1";
const CONFIGS_LABEL: &str = "operators.operatorframework.io.index.configs.v1";
const BUNDLE_LABEL: &str = "operators.operatorframework.io.bundle.package.v1";

/// A registry or a layout.
pub trait Store {
    /// The manifest or index that the source names, verified, and its digest.
    fn top(&self) -> Result<(Vec<u8>, String), Cause>;
    /// A manifest that an index names, verified.
    fn manifest(&self, descriptor: &Descriptor) -> Result<Vec<u8>, Cause>;
    fn blob(&self, descriptor: &Descriptor) -> Result<Box<dyn Read + '_>, Cause>;
    fn retrying<T>(&self, attempt: impl FnMut() -> Result<T, Cause>) -> Result<T, Cause>;
}

/// An image's manifest or an index of them, in the OCI's format or in Docker's.
#[derive(Deserialize)]
pub struct Manifest {
    pub manifests: Option<Vec<Descriptor>>,
    config: Option<Descriptor>,
    layers: Option<Vec<Descriptor>>,
}

#[derive(Deserialize)]
pub struct Descriptor {
    /// Well formed, and so safe in a path or a URL.
    #[serde(deserialize_with = "digest")]
    pub digest: String,
    pub size: u64,
    pub platform: Option<Platform>,
    annotations: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
pub struct Platform {
    #[serde(default)]
    os: String,
    #[serde(default)]
    architecture: String,
}

#[derive(Deserialize)]
struct Configuration {
    config: Option<Labelled>,
}

#[derive(Deserialize)]
struct Labelled {
    #[serde(rename = "Labels")]
    labels: Option<BTreeMap<String, String>>,
}

impl Descriptor {
    pub fn name(&self) -> Option<&str> {
        self.annotations
            .as_ref()?
            .get("org.opencontainers.image.ref.name")
            .map(String::as_str)
    }
}

fn digest<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let digest = String::deserialize(deserializer)?;
    match Reference::parse(&format!("a@{digest}")) {
        Ok(_) => Ok(digest),
        Err(_) => Err(serde::de::Error::custom(format!(
            "{} is no SHA-2 digest",
            Quoted(&digest)
        ))),
    }
}

/// Copies out the catalog's own files. `image` is the reference that a cluster could pull, if there is one.
pub fn unpack(
    store: &impl Store,
    shown: &str,
    image: &str,
    options: &Options,
) -> Result<Fetched, Cause> {
    let (configuration, layers) = descend(store, store.top()?.0)?;
    let configuration: Configuration =
        parse("its configuration", &small_blob(store, &configuration)?)?;
    let labels = configuration
        .config
        .and_then(|config| config.labels)
        .unwrap_or_default();
    let candidates = candidates(&labels, image);

    let scratch = Scratch::new(options)?;
    let mut stash = Stash::new(scratch.path().join("stash"))?;
    let progress = progress(shown, layers.iter().map(|layer| layer.size).sum());
    let mut read = |number: usize, is_wanted: &dyn Fn(FileId, &Path) -> bool| {
        let start = progress.position();
        store.retrying(|| {
            progress.set_position(start);
            let blob = Blob::new(
                progress.wrap_read(store.blob(&layers[number])?),
                &layers[number],
            );
            layer::read(blob, number, is_wanted, &mut stash)
        })
    };
    let likely: Vec<_> = candidates.iter().flat_map(|(_, roots)| roots).collect();
    let mut tree = Tree::default();
    let mut stashed = BTreeSet::new();
    for number in 0..layers.len() {
        let entries = read(number, &|_, path| {
            likely.iter().any(|root| path.starts_with(root))
        })?;
        stashed.extend(entries.iter().filter_map(layer::Entry::stashed));
        tree.apply(entries)?;
    }

    let (content, roots) = choose(candidates, &tree)?;
    let files = tree.files_under(&roots)?;
    // A link may lead out of the catalog's folder, to a file that was passed over.
    let missed: BTreeSet<FileId> = files
        .iter()
        .map(|&(_, id)| id)
        .filter(|id| !stashed.contains(id))
        .collect();
    for number in missed.iter().map(|id| id.layer).collect::<BTreeSet<_>>() {
        progress.inc_length(layers[number].size);
        read(number, &|id, _| missed.contains(&id))?;
    }

    let top = scratch.path().join("image");
    let inside = if let [only] = &roots[..] {
        only.as_path()
    } else {
        Path::new("")
    };
    let path: PathBuf = top.join(inside).components().collect();
    if content != Content::Database {
        roots
            .iter()
            .try_for_each(|root| fs::create_dir_all(top.join(root)))
            .map_err(Cause::Scratch)?;
    }
    stash.place(&files, &top)?;
    let name = format!("{shown}/{}", inside.display())
        .trim_end_matches('/')
        .to_owned();
    Ok(Fetched::new(scratch, path, name, content))
}

/// The configuration and the layers of the image that a manifest or index stands for.
fn descend(store: &impl Store, mut bytes: Vec<u8>) -> Result<(Descriptor, Vec<Descriptor>), Cause> {
    for _ in 0..=NESTED_INDEXES {
        match parse("its manifest", &bytes)? {
            Manifest {
                manifests: Some(images),
                ..
            } => bytes = store.manifest(for_this_platform(&images)?)?,
            Manifest {
                config: Some(configuration),
                layers,
                ..
            } => {
                let layers = layers.unwrap_or_default();
                if layers.len() > LAYERS {
                    return Err(Cause::Limit {
                        what: "the image".to_owned(),
                        limit: format!("{LAYERS} layers"),
                    });
                }
                layers.iter().try_for_each(layer::check_size)?;
                return Ok((configuration, layers));
            }
            Manifest { .. } => {
                let message = "its manifest is neither an OCI one nor Docker's schema 2; push it with a current tool";
                return Err(Cause::Content(message.to_owned()));
            }
        }
    }
    Err(Cause::Limit {
        what: "the image".to_owned(),
        limit: format!("{NESTED_INDEXES} nested indexes"),
    })
}

/// This machine's processor, as images and Go name it.
pub fn architecture() -> &'static str {
    match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "powerpc64" => "ppc64le",
        other => other,
    }
}

/// A catalog is only data, so an image for another processor will do. Attestations, whose system is `unknown`, will not.
pub fn for_this_platform(images: &[Descriptor]) -> Result<&Descriptor, Cause> {
    let own = architecture();
    let rank = |image: &Descriptor| match &image.platform {
        Some(Platform { os, architecture }) if os == "linux" => Some(u8::from(architecture != own)),
        Some(Platform { os, .. }) if os == "unknown" || os == "windows" => None,
        _ => Some(2),
    };
    let best = images
        .iter()
        .filter_map(|image| Some((rank(image)?, image)))
        .min_by_key(|&(rank, _)| rank);
    let none =
        || Cause::Content("its index lists no Linux image; build the catalog for linux".to_owned());
    best.map(|(_, image)| image).ok_or_else(none)
}

/// What the image may be, and the paths of each kind. Its first label decides, as in opm; with none, its files do.
fn candidates(labels: &BTreeMap<String, String>, image: &str) -> Vec<(Content, Vec<PathBuf>)> {
    let at = |content, path: &str| (content, vec![layer::inside(Path::new(path))]);
    let bundle = (
        Content::Bundle {
            image: (!image.is_empty()).then(|| image.to_owned()),
        },
        vec!["manifests".into(), "metadata".into()],
    );
    match (labels.get(DATABASE_LABEL), labels.get(CONFIGS_LABEL)) {
        (Some(file), _) => vec![at(Content::Database, file)],
        (None, Some(folder)) => vec![at(Content::Catalog, folder)],
        (None, None) if labels.contains_key(BUNDLE_LABEL) => vec![bundle],
        (None, None) => vec![
            at(Content::Database, "database/index.db"),
            at(Content::Catalog, "configs"),
            bundle,
        ],
    }
}

fn choose(
    mut candidates: Vec<(Content, Vec<PathBuf>)>,
    tree: &Tree,
) -> Result<(Content, Vec<PathBuf>), Cause> {
    let lacking = |(content, roots): &(Content, Vec<PathBuf>)| {
        let is_there = |root: &Path| match tree.get(root) {
            Some(Node::File(_)) => *content == Content::Database,
            Some(Node::Folder(_)) => *content != Content::Database,
            _ => false,
        };
        let noun = if *content == Content::Database {
            "file"
        } else {
            "folder"
        };
        roots
            .iter()
            .find(|root| !is_there(root))
            .map(|root| format!("{noun} {}", layer::quoted(root)))
    };
    match (
        candidates
            .iter()
            .position(|candidate| lacking(candidate).is_none()),
        &candidates[..],
    ) {
        (Some(found), _) => Ok(candidates.swap_remove(found)),
        (None, [labelled]) => Err(Cause::Content(format!(
            "its labels promise the {}, which it lacks; correct the label or the COPY line, and build it again",
            lacking(labelled).unwrap_or_default()
        ))),
        (None, _) => Err(Cause::Content(format!(
            "it is neither a catalog nor a bundle: it has no /configs, /database/index.db or /manifests and /metadata; \
             if its catalog is elsewhere, name that folder in the label {CONFIGS_LABEL}"
        ))),
    }
}

/// A manifest or a configuration, verified.
pub fn small_blob(store: &impl Store, descriptor: &Descriptor) -> Result<Vec<u8>, Cause> {
    if descriptor.size > JSON_BYTES {
        return Err(Cause::too_large(
            format!("the description {}", descriptor.digest),
            JSON_BYTES,
        ));
    }
    store.retrying(|| {
        let (mut blob, mut bytes) = (Blob::new(store.blob(descriptor)?, descriptor), Vec::new());
        // The blob keeps its own failure.
        let _ = blob.read_to_end(&mut bytes);
        blob.verify().map(|()| bytes)
    })
}

pub fn parse<T: DeserializeOwned>(what: &str, bytes: &[u8]) -> Result<T, Cause> {
    if bytes.len() as u64 > JSON_BYTES {
        return Err(Cause::too_large(what, JSON_BYTES));
    }
    serde_json::from_slice(bytes).map_err(|error| {
        Cause::Content(format!(
            "{what} is not valid: {}; push or copy the image again",
            names::shown(&error.to_string())
        ))
    })
}

/// Draws only if stderr is a terminal.
fn progress(shown: &str, bytes: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} [{wide_bar}] {bytes}/{total_bytes}")
        .expect("the template is valid");
    let message = format!("pulling {}", Plain(shown));
    ProgressBar::new(bytes)
        .with_style(style.progress_chars("=> "))
        .with_message(message)
        .with_finish(ProgressFinish::AndClear)
}

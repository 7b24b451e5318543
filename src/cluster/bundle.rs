//! A bundle's files as the content of a ConfigMap, in the form that OLM's unpack job leaves for the
//! catalog operator.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::ConfigMap;
use tracing::warn;

use crate::format::limits::DOCUMENT_BYTES;
use crate::format::manifests::first_document;
use crate::format::utf8;
use crate::model::FileId;
use crate::model::names::Quoted;

const ANNOTATIONS_FILE: &str = "annotations.yaml";
/// These annotations go from [`ANNOTATIONS_FILE`] to the ConfigMap, and the others are dropped.
const BUNDLE_ANNOTATIONS: [&str; 6] = [
    "operators.operatorframework.io.bundle.manifests.v1",
    "operators.operatorframework.io.bundle.mediatype.v1",
    "operators.operatorframework.io.bundle.metadata.v1",
    "operators.operatorframework.io.bundle.package.v1",
    "operators.operatorframework.io.bundle.channels.v1",
    "operators.operatorframework.io.bundle.channel.default.v1",
];
const SOURCE_IMAGE_ANNOTATION: &str = "olm.sourceImage";
const ENCODING_ANNOTATION: &str = "olm.contentEncoding";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot list {}, which every bundle has: {cause}", .folder.display())]
    List { folder: PathBuf, cause: io::Error },
    #[error("cannot use {}: {cause}", .path.display())]
    File { path: PathBuf, cause: FileError },
    #[error(
        "with {} the bundle is over the limit of {max_bytes} bytes for a ConfigMap; {}",
        .path.display(), .encoding.how_to_save_room()
    )]
    TooLarge {
        path: PathBuf,
        max_bytes: usize,
        encoding: Encoding,
    },
}

/// Why one file of a bundle cannot be stored.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(
        "it is not a file; a bundle can have only files there, so move its content up one level"
    )]
    NotAFile,
    #[error("it is over the limit of {} MiB", DOCUMENT_BYTES >> 20)]
    TooLarge,
    #[error("it is not UTF-8 text; give --gzip, which stores any bytes")]
    NotText,
    #[error("{parser_message}")]
    Syntax { parser_message: String },
}

/// How a ConfigMap holds the files.
#[derive(Clone, Copy, Debug)]
pub enum Encoding {
    /// Each file is in `data`, as it is.
    Text,
    /// Each file is in `binaryData`, compressed and then in base64.
    Gzip,
}

/// The files of a bundle, encoded for a ConfigMap.
pub struct ConfigMapBundle {
    encoding: Encoding,
    files_by_key: BTreeMap<String, String>,
    /// This is `None` if the bundle has no [`ANNOTATIONS_FILE`].
    annotations: Option<BTreeMap<String, String>>,
}

impl ConfigMapBundle {
    /// Reads `manifests/` and `metadata/` of a folder. Once encoded, the files may take `max_bytes`
    /// together.
    pub fn read(folder: &Path, encoding: Encoding, max_bytes: usize) -> Result<Self, Error> {
        let mut paths = sorted_paths(&folder.join("manifests"))?;
        paths.extend(sorted_paths(&folder.join("metadata"))?);
        let mut bundle = Self {
            encoding,
            files_by_key: BTreeMap::new(),
            annotations: None,
        };
        let mut total_bytes = 0;
        for path in paths {
            match bundle.add_file(&path) {
                Ok(bytes) => total_bytes += bytes,
                Err(cause) => return Err(Error::File { path, cause }),
            }
            if total_bytes > max_bytes {
                return Err(Error::TooLarge {
                    path,
                    max_bytes,
                    encoding,
                });
            }
        }
        Ok(bundle)
    }

    pub fn file_count(&self) -> usize {
        self.files_by_key.len()
    }

    /// Replaces a ConfigMap's data, and also its annotations if the bundle has any of its own.
    pub fn store_in(self, config_map: &mut ConfigMap, source_image: Option<String>) {
        if self.annotations.is_some() {
            config_map.metadata.annotations = self.annotations;
        }
        let annotations = config_map.metadata.annotations.get_or_insert_default();
        if let Some(image) = source_image {
            annotations.insert(SOURCE_IMAGE_ANNOTATION.to_owned(), image);
        }
        match self.encoding {
            Encoding::Text => {
                config_map.data = Some(self.files_by_key);
                config_map.binary_data = None;
            }
            Encoding::Gzip => {
                annotations.insert(ENCODING_ANNOTATION.to_owned(), "gzip+base64".to_owned());
                let files = self.files_by_key.into_iter();
                let files = files.map(|(key, text)| (key, ByteString(text.into_bytes())));
                config_map.data = None;
                config_map.binary_data = Some(files.collect());
            }
        }
    }

    /// Adds a file, and returns the bytes that it takes in the ConfigMap's data.
    fn add_file(&mut self, path: &Path) -> Result<usize, FileError> {
        let content = read_file(path)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name == ANNOTATIONS_FILE {
            self.annotations = Some(parse_annotations(&content)?);
            return Ok(0);
        }
        let key = name.replace(|character| !is_allowed_in_key(character), "-");
        if self.files_by_key.contains_key(&key) {
            let path = path.to_string_lossy();
            warn!(
                "{} replaces an earlier file, since both have the key {key}",
                Quoted(&path)
            );
        }
        let value = self.encoding.encode(content)?;
        let bytes = value.len();
        self.files_by_key.insert(key, value);
        Ok(bytes)
    }
}

impl Encoding {
    fn encode(self, content: Vec<u8>) -> Result<String, FileError> {
        match self {
            Self::Text => String::from_utf8(content).map_err(|_| FileError::NotText),
            Self::Gzip => {
                let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
                encoder.write_all(&content)?;
                Ok(BASE64_STANDARD.encode(encoder.finish()?))
            }
        }
    }

    fn how_to_save_room(self) -> &'static str {
        match self {
            Self::Text => "give --gzip",
            Self::Gzip => "make it smaller, as by leaving descriptions out of its CRDs",
        }
    }
}

fn sorted_paths(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let cannot_list = |cause| Error::List {
        folder: folder.to_owned(),
        cause,
    };
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).map_err(cannot_list)? {
        paths.push(entry.map_err(cannot_list)?.path());
    }
    paths.sort();
    Ok(paths)
}

fn read_file(path: &Path) -> Result<Vec<u8>, FileError> {
    if !path.metadata()?.is_file() {
        return Err(FileError::NotAFile);
    }
    let mut content = Vec::new();
    File::open(path)?
        .take(DOCUMENT_BYTES as u64 + 1)
        .read_to_end(&mut content)?;
    if content.len() > DOCUMENT_BYTES {
        return Err(FileError::TooLarge);
    }
    Ok(content)
}

fn is_allowed_in_key(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-_.".contains(character)
}

/// Gives each of [`BUNDLE_ANNOTATIONS`] its value, which is empty if the file lacks it.
fn parse_annotations(content: &[u8]) -> Result<BTreeMap<String, String>, FileError> {
    let mut text = Vec::new();
    utf8(content).read_to_end(&mut text)?;
    let first = first_document(&text, FileId::default(), |_, document| {
        let annotations = document.get_ignore_case("annotations");
        BUNDLE_ANNOTATIONS.map(|key| annotations.get_ignore_case(key).text().to_owned())
    });
    if let Some(finding) = first.errors.first() {
        let parser_message = finding.message.clone();
        return Err(FileError::Syntax { parser_message });
    }
    let keys = BUNDLE_ANNOTATIONS.map(str::to_owned);
    let values = first.value.unwrap_or_default();
    Ok(keys.into_iter().zip(values).collect())
}

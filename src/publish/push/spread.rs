//! Spreads a catalog's files over layers, so that a new release changes little of the image.
//!
//! A layer is chosen by the hash of a name, which nothing else in the catalog affects. A package
//! goes into one layer whole, unless it is large: then each of its bundles is placed by itself.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_64;

use crate::model::schema;
use crate::publish::destination::StagedCatalog;

/// Docker runs no image of over 125 layers, and a base needs some. Another number would move nearly
/// every package, so that every registry and node had to take the whole catalog again.
const MAX_LAYERS: u64 = 64;
/// One package can be a third of a real catalog. Kept whole, it would be fetched again for each of
/// its releases, and for those of every package in its layer.
const MAX_WHOLE_PACKAGE_BYTES: u64 = 4 << 20;

/// The files of each layer, relative to the catalog's folder, by the layer's number.
pub type FilesByLayer = BTreeMap<u64, BTreeSet<PathBuf>>;

/// A custom document may have any value under these keys.
#[derive(Deserialize)]
struct Header {
    #[serde(default)]
    schema: Value,
    #[serde(default)]
    name: Value,
}

/// Assigns every file to a layer, after splitting those of the large packages.
pub fn spread(catalog: &StagedCatalog) -> io::Result<FilesByLayer> {
    let root = catalog.path();
    let mut layers = FilesByLayer::new();
    for file in catalog.files() {
        let package = file.parent().unwrap_or(Path::new(""));
        let number = layer_number(package.as_os_str().as_bytes());
        layers.entry(number).or_default().insert(file.clone());
        if root.join(file).metadata()?.len() > MAX_WHOLE_PACKAGE_BYTES {
            move_bundles_out(&root, file, &mut layers)?;
        }
    }
    Ok(layers)
}

/// Moves each bundle of a package's file to `bundles-NN.json` beside it, for the layer NN.
fn move_bundles_out(root: &Path, file: &Path, layers: &mut FilesByLayer) -> io::Result<()> {
    let whole = BufReader::new(File::open(root.join(file))?);
    // The open file stays readable, while a new one of its name takes the other documents.
    fs::remove_file(root.join(file))?;
    for document in serde_json::Deserializer::from_reader(whole).into_iter::<Box<RawValue>>() {
        let document = document?;
        let header: Header = serde_json::from_str(document.get())?;
        let mut destination = file.to_owned();
        if header.schema == schema::BUNDLE {
            let number = layer_number(header.name.as_str().unwrap_or_default().as_bytes());
            destination.set_file_name(format!("bundles-{number:02}.json"));
            layers
                .entry(number)
                .or_default()
                .insert(destination.clone());
        }
        let mut out = File::options()
            .create(true)
            .append(true)
            .open(root.join(destination))?;
        writeln!(out, "{}", document.get())?;
    }
    Ok(())
}

fn layer_number(name: &[u8]) -> u64 {
    xxh3_64(name) % MAX_LAYERS
}

//! Generates the gRPC code from `proto/`, with no need for protoc, and fingerprints the source.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use prost::Message;
use xxhash_rust::xxh3::Xxh3;

const PROTO_FOLDER: &str = "proto";

/// These folders hold the code that decides what a snapshot contains.
const FINGERPRINTED_FOLDERS: [&str; 3] = ["migrations", PROTO_FOLDER, "src"];

fn main() -> Result<(), Box<dyn Error>> {
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    write_reflection_descriptors(&out_dir)?;
    generate_opshelf_api()?;
    generate_registry_api(&out_dir)?;
    export_fingerprint()?;
    // Cargo tracks the files that rust-embed has embedded, but would miss a new one.
    println!("cargo::rerun-if-changed=web");
    Ok(())
}

fn write_reflection_descriptors(out_dir: &Path) -> Result<(), Box<dyn Error>> {
    let descriptors = protox::compile(["registry.proto", "opshelf.proto"], [PROTO_FOLDER])?;
    fs::write(out_dir.join("descriptors.bin"), descriptors.encode_to_vec())?;
    Ok(())
}

fn generate_opshelf_api() -> Result<(), Box<dyn Error>> {
    let descriptors = protox::compile(["opshelf.proto"], [PROTO_FOLDER])?;
    tonic_prost_build::configure().compile_fds(descriptors)?;
    Ok(())
}

/// Generates the API that OLM calls, in two passes. The first makes the messages and the clients.
/// The second makes the servers, for which a `Bundle` is stored bytes and not a struct.
fn generate_registry_api(out_dir: &Path) -> Result<(), Box<dyn Error>> {
    let descriptors = protox::compile(["registry.proto"], [PROTO_FOLDER])?;
    tonic_prost_build::configure()
        .build_server(false)
        .compile_fds(descriptors.clone())?;

    let server_dir = out_dir.join("server");
    fs::create_dir_all(&server_dir)?;
    tonic_prost_build::configure()
        .build_client(false)
        .out_dir(server_dir)
        .extern_path(".api", "crate::wire::api")
        .extern_path(".api.Bundle", "crate::wire::EncodedBundle")
        .codec_path("crate::wire::Codec")
        .compile_fds(descriptors)?;
    Ok(())
}

/// Sets `OPSHELF_FINGERPRINT` to a hash of the source. A cache holds verdicts and answers that
/// this code derived, so a build of other code must not trust it.
fn export_fingerprint() -> io::Result<()> {
    let mut hasher = Xxh3::new();
    for folder in FINGERPRINTED_FOLDERS {
        println!("cargo::rerun-if-changed={folder}");
        hash_tree(Path::new(folder), &mut hasher)?;
    }
    let fingerprint = hasher.digest();
    println!("cargo::rustc-env=OPSHELF_FINGERPRINT={fingerprint:016x}");
    Ok(())
}

/// Hashes the content of every file at or below `path`, in the order of their names.
fn hash_tree(path: &Path, hasher: &mut Xxh3) -> io::Result<()> {
    if path.is_file() {
        hasher.update(&fs::read(path)?);
        return Ok(());
    }
    let mut children = Vec::new();
    for entry in fs::read_dir(path)? {
        children.push(entry?.path());
    }
    children.sort();
    for child in children {
        hash_tree(&child, hasher)?;
    }
    Ok(())
}

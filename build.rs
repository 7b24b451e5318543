//! Generates the gRPC code from `proto/`, with no need for protoc, and fingerprints the source.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use prost::Message;
use xxhash_rust::xxh3::Xxh3;

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let both = protox::compile(["registry.proto", "opshelf.proto"], ["proto"])?;
    fs::write(out.join("descriptors.bin"), both.encode_to_vec())?;
    tonic_prost_build::configure().compile_fds(protox::compile(["opshelf.proto"], ["proto"])?)?;

    let descriptors = protox::compile(["registry.proto"], ["proto"])?;
    tonic_prost_build::configure()
        .build_server(false)
        .compile_fds(descriptors.clone())?;

    // The servers come from a second pass, in which a `Bundle` is stored bytes and not a struct.
    fs::create_dir_all(out.join("server"))?;
    tonic_prost_build::configure()
        .build_client(false)
        .out_dir(out.join("server"))
        .extern_path(".api", "crate::wire::api")
        .extern_path(".api.Bundle", "crate::wire::EncodedBundle")
        .codec_path("crate::wire::Codec")
        .compile_fds(descriptors)?;

    // A cache holds verdicts and answers that this code derived, so other code must not trust it.
    let mut fingerprint = Xxh3::new();
    for input in ["migrations", "proto", "src"] {
        println!("cargo::rerun-if-changed={input}");
        hash_tree(Path::new(input), &mut fingerprint)?;
    }
    println!(
        "cargo::rustc-env=OPSHELF_FINGERPRINT={:016x}",
        fingerprint.digest()
    );
    Ok(())
}

fn hash_tree(path: &Path, hasher: &mut Xxh3) -> io::Result<()> {
    if path.is_file() {
        hasher.update(&fs::read(path)?);
        return Ok(());
    }
    let mut children = fs::read_dir(path)?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    children.sort();
    children
        .iter()
        .try_for_each(|child| hash_tree(child, hasher))
}

//! `opshelf push`, to layouts, to a mock and to a real registry.

pub mod base;
mod image;
mod layout;
mod manifests;
mod real;
mod registry;
mod storage;

use std::fs;
use std::io::Read;

use serde_json::Value;

use super::fixtures::{User, catalog};
use crate::support::Outcome;

/// Makes a user whose folder `catalog` has these packages, each in a file of its own.
fn author(packages: &[&str]) -> User {
    let user = User::new();
    for name in packages {
        user.home
            .write(&format!("catalog/{name}.json"), catalog(name));
    }
    user
}

/// Runs `opshelf push` with a line of arguments, which is split at spaces.
#[track_caller]
fn push(user: &User, line: &str) -> Outcome {
    let line = format!("push --use-http -o json {line}");
    user.run(&line.split(' ').collect::<Vec<_>>())
}

/// Runs a push that must succeed, and returns the image's digest.
#[track_caller]
fn pushed(user: &User, line: &str) -> Value {
    push(user, line).succeeds().json()["digest"].take()
}

/// Reads a blob of the user's layout `image`.
fn blob(user: &User, digest: &Value) -> Vec<u8> {
    let name = digest.as_str().unwrap().replace(':', "/");
    fs::read(user.home.join(&format!("image/blobs/{name}"))).unwrap()
}

fn json_blob(user: &User, digest: &Value) -> Value {
    serde_json::from_slice(&blob(user, digest)).unwrap()
}

fn layers(manifest: &Value) -> &[Value] {
    manifest["layers"].as_array().unwrap()
}

/// Returns the archive of a layer in the user's layout `image`.
fn archive(user: &User, layer: &Value) -> Vec<u8> {
    let mut archive = Vec::new();
    let gzip = blob(user, &layer["digest"]);
    flate2::read::GzDecoder::new(&gzip[..])
        .read_to_end(&mut archive)
        .unwrap();
    archive
}

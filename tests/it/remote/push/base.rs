//! `--base`: a whole catalog pod for each platform.

use std::io::Write;
use std::process::Command;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use super::storage::Storage;
use super::{archive, author, json_blob, layers, push, pushed};
use crate::remote::fixtures::User;
use crate::remote::images::{CONFIGS, Image, Layer, digest, layer, layout};
use crate::remote::mock::Mock;
use crate::remote::registry::{holding, reference};
use crate::support::{Outcome, Server, bulky_package};

/// Makes an image of one layer, with Docker's media types and a whole configuration.
fn image_of(architecture: &str, files: Layer) -> Image {
    let archive = files.plain();
    let configuration = json!({
        "os": "linux",
        "architecture": architecture,
        "config": {"User": "1001:0", "Cmd": null, "Labels": {"vendor": "test"}},
        "rootfs": {"type": "layers", "diff_ids": [digest(&archive)]},
        "history": [{"created_by": "COPY"}],
    });
    let bytes = configuration.to_string().into_bytes();
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(&archive).unwrap();
    let mut image = Image::new(&[], [gzip.finish().unwrap()]);
    let (descriptor, content) = &mut image.blobs[1];
    descriptor["digest"] = digest(&bytes).into();
    descriptor["size"] = bytes.len().into();
    *content = bytes;
    let descriptor = descriptor.clone();
    image.with_manifest(|manifest| {
        manifest["config"] = descriptor;
        manifest["layers"][0]["mediaType"] =
            "application/vnd.docker.image.rootfs.diff.tar.gzip".into();
    })
}

fn programs(architecture: &str) -> Layer {
    layer()
        .file("bin/opshelf", architecture)
        .symlink("bin/grpc_health_probe", "opshelf")
}

/// Makes a stand-in for opshelf's image, with two platforms and an attestation.
pub fn two_platforms() -> Image {
    Image::index(&[
        ("linux/amd64", image_of("amd64", programs("amd64"))),
        ("unknown/unknown", Image::new(&[], [])),
        ("linux/s390x", image_of("s390x", programs("s390x"))),
    ])
}

#[tokio::test]
async fn each_platform_of_the_base_becomes_a_pod_that_serves_its_snapshot() {
    let user = author(&["a", "b"]);
    let base = Mock::start(holding(two_platforms()));
    let line = format!("catalog --base {}", reference(&base));
    let digest = pushed(&user, &format!("{line} --to oci:image"));
    let index = json_blob(&user, &digest);
    let entries = index["manifests"].as_array().unwrap();
    assert_eq!(entries.len(), 2);

    for (entry, architecture) in entries.iter().zip(["amd64", "s390x"]) {
        assert_eq!(
            entry["platform"],
            json!({"os": "linux", "architecture": architecture})
        );
        let manifest = json_blob(&user, &entry["digest"]);
        let layers = layers(&manifest);
        assert_eq!(
            layers[0]["mediaType"],
            "application/vnd.oci.image.layer.v1.tar+gzip"
        );
        let configuration = json_blob(&user, &manifest["config"]["digest"]);
        assert_eq!(configuration["architecture"], architecture);
        let container = json!({
            "User": "1001:0",
            "Entrypoint": ["/bin/opshelf"],
            "Cmd": ["serve", "/catalog.db"],
            "Labels": {"vendor": "test", CONFIGS.0: CONFIGS.1},
        });
        assert_eq!(configuration["config"], container);
        for list in [
            &configuration["history"],
            &configuration["rootfs"]["diff_ids"],
        ] {
            assert_eq!(list.as_array().unwrap().len(), layers.len());
        }

        let root = user.home.join(architecture);
        tar::Archive::new(&archive(&user, layers.last().unwrap())[..])
            .unpack(&root)
            .unwrap();
        let server = Server::start(&[root.join("catalog.db").to_str().unwrap()]);
        assert_eq!(server.packages().await, ["a", "b"]);
    }
    assert_eq!(user.packages(&["image"]), "a b");

    let storage = Storage::default();
    let registry = storage.serve(|_| None);
    pushed(&user, &format!("{line} --to {}", reference(&registry)));
    assert_eq!(storage.tagged(), digest);
}

#[test]
fn the_digest_with_a_snapshot_is_the_same_on_one_core_and_from_another_folder() {
    let base = layout(&[("v1", &image_of("arm64", programs("arm64")))]);
    let line = format!("catalog --to oci:image --base {}", base.arg());
    let documents = ["a", "b", "c"].map(|name| bulky_package(name, 10, name));
    let [many, one] = [User::new(), User::new()];
    many.home
        .write_json("catalog/all.json", &documents.concat());
    for (number, package) in documents.iter().rev().enumerate() {
        one.home
            .write_json(&format!("catalog/{number}.json"), package);
    }
    let digest = pushed(&many, &line);
    assert!(
        json_blob(&many, &digest)["layers"].is_array(),
        "it is no index"
    );

    let template = one.command(&[]);
    let environment = template
        .get_envs()
        .filter_map(|(name, value)| Some((name, value?)));
    let mut command = Command::new("/usr/bin/taskset");
    command
        .env_clear()
        .envs(environment)
        .current_dir(one.home.path());
    command
        .args(["--cpu-list", &first_cpu()])
        .arg(template.get_program());
    command.args(["push", "-o", "json"]).args(line.split(' '));
    assert_eq!(
        Outcome::of(&mut command).succeeds().json()["digest"],
        digest
    );
}

/// Returns the number of a processor that this process may run on.
fn first_cpu() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let (_, list) = status.split_once("Cpus_allowed_list:").unwrap();
    list.trim_start()
        .chars()
        .take_while(char::is_ascii_digit)
        .collect()
}

#[test]
fn a_base_that_would_not_serve_this_catalog_is_refused() {
    let user = author(&["a"]);
    let foreign = |manifest: &mut Value| manifest["layers"][0]["mediaType"] = "text/plain".into();
    let mut damaged = image_of("amd64", programs("amd64"));
    damaged.blobs[0].1[20] ^= 1;
    for (image, words) in [
        (
            image_of("amd64", layer().file("bin/opm", "")),
            "no /bin/opshelf",
        ),
        (
            image_of("amd64", programs("amd64").package("configs/old.json")),
            "contains a catalog",
        ),
        (
            image_of("amd64", programs("amd64")).with_manifest(foreign),
            "text/plain",
        ),
        (
            Image::index(&[("windows/amd64", Image::of("a"))]),
            "no Linux image",
        ),
        (damaged, "wrong digest"),
    ] {
        let base = layout(&[("v1", &image)]);
        push(
            &user,
            &format!("catalog --to oci:image --base {}", base.arg()),
        )
        .fails_with(&["cannot build on", words]);
    }
    push(&user, "catalog --to oci:image --base catalog").fails_with(&["names no image"]);
    assert!(!user.home.join("image").exists());
}

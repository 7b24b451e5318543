//! What a release promises to those after it: its snapshots open, and programs written against it
//! keep working.

mod older_formats;
mod surface;

use std::fs;

use crate::support::{Folder, Server, api, run};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/promises");

/// `format-N.db.zst` is what the first release of format N built from `catalog.yaml`. Neither is
/// ever changed.
#[tokio::test]
async fn a_snapshot_of_every_format_gives_the_answers_of_its_catalog() {
    let catalog = format!("{HERE}/catalog.yaml");
    let formats = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/migrations"))
        .unwrap()
        .count();
    for format in 1..=formats {
        let folder = Folder::new();
        let bytes = released_snapshot(format);
        folder.write("old.db", &bytes);
        let snapshot = folder.join("old.db").to_str().unwrap().to_owned();
        assert_eq!(
            answers(&snapshot).await,
            answers(&catalog).await,
            "format {format}"
        );
        assert!(
            fs::read(snapshot).unwrap() == bytes,
            "format {format} was changed"
        );
    }
}

pub fn released_snapshot(format: usize) -> Vec<u8> {
    zstd::decode_all(fs::File::open(format!("{HERE}/format-{format}.db.zst")).unwrap()).unwrap()
}

async fn answers(source: &str) -> (Vec<api::Bundle>, Vec<api::Package>, [String; 3]) {
    let server = Server::start(&[source]);
    let mut client = server.client().await;
    let mut bundles = server.bundles().await;
    let mut packages = Vec::new();
    assert!(!bundles.is_empty());
    for api::Bundle {
        package_name: pkg_name,
        channel_name,
        csv_name,
        ..
    } in bundles.clone()
    {
        packages.push(
            client
                .get_package(api::GetPackageRequest {
                    name: pkg_name.clone(),
                })
                .await
                .unwrap()
                .into_inner(),
        );
        bundles.push(
            client
                .get_bundle(api::GetBundleRequest {
                    pkg_name,
                    channel_name,
                    csv_name,
                })
                .await
                .unwrap()
                .into_inner(),
        );
    }
    let commands = [
        &["render", source][..],
        &["images", source],
        &["resolve", source, "--subscribe", "lighthouse"],
    ];
    (
        bundles,
        packages,
        commands.map(|args| run(args).succeeds().stdout),
    )
}

use serde_json::json;
use tonic::{Code, Response, Status, Streaming};

use super::assert_status;
use crate::support::{Folder, Server, all, api, package_with};

/// Bundles provide `Old` up to 1.x and `New` after, and those of 3.x also provide `Fast`.
fn start() -> (Folder, Server) {
    let stable =
        "1.0.0; 1.1.0; 2.0.0 replaces 1.0.0 skips 1.0.0 skips 1.1.0 skips 1.2.0 skips 1.2.0";
    let b = package_with("b", &[("stable", stable), ("fast", "3.0.0 replaces 2.0.0")]);
    let mut documents = [b, package_with("a", &[("stable", "2.0.0")])].concat();
    for properties in documents
        .iter_mut()
        .filter_map(|document| document.get_mut("properties")?.as_array_mut())
    {
        let kinds: &[&str] = match &properties[0]["value"]["version"].as_str().unwrap()[..1] {
            "1" => &["Old"],
            "2" => &["New", "New"],
            _ => &["New", "Fast"],
        };
        properties.extend(
            kinds.iter().map(|kind| json!({"type": "olm.gvk", "value": {"group": "g", "version": "v1", "kind": kind}})),
        );
    }
    let folder = Folder::of(&documents);
    let server = Server::start(&[folder.arg()]);
    (folder, server)
}

async fn edges(
    response: Result<Response<Streaming<api::ChannelEntry>>, Status>,
) -> Result<Vec<String>, Status> {
    Ok(all(response)
        .await?
        .iter()
        .map(|entry| format!("{}<{}", entry.bundle_name, entry.replaces))
        .collect())
}

macro_rules! api {
    ($request:ident, $kind:expr) => {
        api::$request {
            group: "g".into(),
            version: "v1".into(),
            kind: $kind.into(),
            plural: "ignored".into(),
        }
    };
}

#[tokio::test]
async fn a_replacing_entry_shows_its_own_replaces_once_for_each_matching_skip() {
    let (_folder, server) = start();
    let client = server.client().await;
    let replacers = async |name: &str| {
        edges(
            client
                .clone()
                .get_channel_entries_that_replace(api::GetAllReplacementsRequest {
                    csv_name: name.into(),
                })
                .await,
        )
        .await
    };
    assert_eq!(replacers("b.v1.0.0").await.unwrap(), ["b.v2.0.0<b.v1.0.0"]);
    assert_eq!(
        replacers("b.v1.2.0").await.unwrap(),
        ["b.v2.0.0<b.v1.0.0", "b.v2.0.0<b.v1.0.0"]
    );
    assert_eq!(
        replacers("").await.unwrap(),
        ["b.v1.0.0<", "b.v1.1.0<", "a.v2.0.0<"]
    );
    assert_status(
        replacers("z").await,
        Code::NotFound,
        "no channel entries found that replace z",
    );
}

#[tokio::test]
async fn a_provider_has_an_item_for_its_replaces_and_for_each_other_skip() {
    let (_folder, server) = start();
    let found = edges(
        server
            .client()
            .await
            .get_channel_entries_that_provide(api!(GetAllProvidersRequest, "New"))
            .await,
    )
    .await;
    let of_b = [
        "b.v2.0.0<b.v1.0.0",
        "b.v2.0.0<b.v1.1.0",
        "b.v2.0.0<b.v1.2.0",
        "b.v2.0.0<b.v1.2.0",
        "b.v3.0.0<b.v2.0.0",
    ];
    assert_eq!(found.unwrap(), [&of_b[..], &["a.v2.0.0<"]].concat());
}

#[tokio::test]
async fn the_latest_providers_are_heads_with_only_the_skips_that_are_in_the_channel() {
    let (_folder, server) = start();
    let mut client = server.client().await;
    let found = edges(
        client
            .get_latest_channel_entries_that_provide(api!(GetLatestProvidersRequest, "New"))
            .await,
    )
    .await;
    assert_eq!(
        found.unwrap(),
        [
            "b.v2.0.0<b.v1.0.0",
            "b.v2.0.0<b.v1.1.0",
            "b.v3.0.0<b.v2.0.0",
            "a.v2.0.0<"
        ]
    );
    let dropped = edges(
        client
            .get_latest_channel_entries_that_provide(api!(GetLatestProvidersRequest, "Old"))
            .await,
    )
    .await;
    assert_status(
        dropped,
        Code::NotFound,
        r#"no channel entries found that provide group:"g" version:"v1" kind:"Old""#,
    );
}

#[tokio::test]
async fn the_default_provider_heads_a_default_channel_of_the_first_package() {
    let (_folder, server) = start();
    let client = server.client().await;
    let provider = async |kind: &str| {
        client
            .clone()
            .get_default_bundle_that_provides(api!(GetDefaultProviderRequest, kind))
            .await
    };
    assert_eq!(
        provider("New").await.unwrap().into_inner().csv_name,
        "a.v2.0.0"
    );
    assert_status(
        provider("Fast").await,
        Code::NotFound,
        r#"no entry found that provides group:"g" version:"v1" kind:"Fast""#,
    );
    let none = r#"no channel entries found that provide group:"g" version:"v1" kind:"Old""#;
    assert_status(provider("Old").await, Code::NotFound, none);
}

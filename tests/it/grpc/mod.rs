//! The registry API. Each quirk of opm's that clients can see has a test that names it.

mod bundles;
mod entries;
mod transport;

use serde_json::json;
use tonic::{Code, Request, Status};

use crate::support::api::experimental_registry_client::ExperimentalRegistryClient;
use crate::support::{Folder, Server, all, api, package, package_with};

#[track_caller]
fn assert_status<T: std::fmt::Debug>(outcome: Result<T, Status>, code: Code, message: &str) {
    let status = outcome.unwrap_err();
    assert_eq!((status.code(), status.message()), (code, message));
}

fn place(package: &str, channel: &str, name: &str) -> api::GetBundleRequest {
    api::GetBundleRequest {
        pkg_name: package.into(),
        channel_name: channel.into(),
        csv_name: name.into(),
    }
}

fn replacing(package: &str, channel: &str, name: &str) -> api::GetReplacementRequest {
    api::GetReplacementRequest {
        pkg_name: package.into(),
        channel_name: channel.into(),
        csv_name: name.into(),
    }
}

#[tokio::test]
async fn a_package_has_its_channels_by_name_with_heads_and_deprecations() {
    let mut documents = package_with(
        "a",
        &[("stable", "1.1.0 replaces 1.0.0; 1.0.0"), ("Beta", "1.0.0")],
    );
    documents.push(
        json!({"schema": "olm.deprecations", "package": "a", "entries": [
            {"reference": {"schema": "olm.package"}, "message": "package"},
            {"reference": {"schema": "olm.channel", "name": "Beta"}, "message": "channel"},
            {"reference": {"schema": "olm.bundle", "name": "a.v1.0.0"}, "message": "bundle"},
        ]}),
    );
    let folder = Folder::of(&documents);
    let server = Server::start(&[folder.arg()]);
    let deprecated = |message: &str| {
        Some(api::Deprecation {
            message: message.into(),
        })
    };

    let found = server
        .client()
        .await
        .get_package(api::GetPackageRequest { name: "a".into() })
        .await
        .unwrap();
    let channels = vec![
        api::Channel {
            name: "Beta".into(),
            csv_name: "a.v1.0.0".into(),
            deprecation: deprecated("channel"),
        },
        api::Channel {
            name: "stable".into(),
            csv_name: "a.v1.1.0".into(),
            deprecation: None,
        },
    ];
    let expected = api::Package {
        name: "a".into(),
        channels,
        default_channel_name: "stable".into(),
        deprecation: deprecated("package"),
    };
    assert_eq!(found.into_inner(), expected);
    let of_bundles: Vec<_> = server
        .bundles()
        .await
        .into_iter()
        .map(|bundle| bundle.deprecation)
        .collect();
    assert_eq!(
        of_bundles,
        [deprecated("bundle"), deprecated("bundle"), None],
        "a bundle inherits none"
    );
}

#[tokio::test]
async fn a_miss_is_not_found_with_opms_words_and_then_the_nearest_name() {
    let folder = Folder::of(&package("beacon", "1.0.0"));
    let server = Server::start(&[folder.arg()]);
    let mut client = server.client().await;
    let cases = [
        (
            place("beakon", "", ""),
            r#"package "beakon" not found; did you mean "beacon"?"#,
        ),
        (
            place("x\"\n\u{1}é", "", ""),
            r#"package "x\"\n\x01é" not found"#,
        ),
        (
            place("beacon", "stabel", ""),
            r#"package "beacon", channel "stabel" not found; did you mean "stable"?"#,
        ),
        (
            place("beacon", "stable", "' OR 1 --"),
            r#"package "beacon", channel "stable", bundle "' OR 1 --" not found"#,
        ),
    ];
    for (request, message) in cases {
        assert_status(client.get_bundle(request).await, Code::NotFound, message);
    }
    assert_status(
        client
            .get_bundle_that_replaces(replacing("x", "", ""))
            .await,
        Code::NotFound,
        "package x not found",
    );
    let no_entry = r#"no entry found for package "beacon", channel "stable""#;
    assert_status(
        client
            .get_bundle_that_replaces(replacing("beacon", "stable", "z"))
            .await,
        Code::NotFound,
        no_entry,
    );
    let huge = client
        .get_package(api::GetPackageRequest {
            name: "é".repeat(1 << 20),
        })
        .await;
    assert_status(
        huge,
        Code::NotFound,
        &format!("package \"{}…\" not found", "é".repeat(256)),
    );
}

#[tokio::test]
async fn an_empty_catalog_gives_empty_streams() {
    let folder = Folder::new();
    let server = Server::start(&[folder.arg()]);
    assert_eq!(
        (server.packages().await.len(), server.bundles().await.len()),
        (0, 0)
    );
}

#[tokio::test]
async fn long_streams_lose_and_repeat_nothing_between_pages() {
    let names: Vec<String> = (0..1500).map(|number| format!("p{number:04}")).collect();
    let mut documents: Vec<_> = names
        .iter()
        .rev()
        .flat_map(|name| package(name, "1.0.0 skips 0.1.0 skips 0.2.0"))
        .collect();
    for bundle in documents
        .iter_mut()
        .filter_map(|document| document.get_mut("properties")?.as_array_mut())
    {
        bundle.push(
            json!({"type": "olm.gvk", "value": {"group": "g", "version": "v1", "kind": "K"}}),
        );
    }
    let folder = Folder::of(&documents);
    let server = Server::start(&[folder.arg()]);
    assert_eq!(server.packages().await, names);
    assert_eq!(
        server
            .bundles()
            .await
            .into_iter()
            .map(|bundle| bundle.package_name)
            .collect::<Vec<_>>(),
        names
    );

    let mut client = server.client().await;
    let roots = all(client
        .get_channel_entries_that_replace(api::GetAllReplacementsRequest::default())
        .await)
    .await;
    assert!(
        roots
            .unwrap()
            .iter()
            .map(|entry| &entry.package_name)
            .eq(names.iter().rev())
    );
    let request = api::GetAllProvidersRequest {
        group: "g".into(),
        version: "v1".into(),
        kind: "K".into(),
        plural: "".into(),
    };
    let edges = all(client.get_channel_entries_that_provide(request).await)
        .await
        .unwrap();
    let expected = names.iter().rev().flat_map(|name| {
        [
            String::new(),
            format!("{name}.v0.1.0"),
            format!("{name}.v0.2.0"),
        ]
    });
    assert!(edges.into_iter().map(|edge| edge.replaces).eq(expected));
}

#[tokio::test]
async fn custom_documents_come_whole_and_only_when_acknowledged() {
    let mut documents = package("a", "1.0.0");
    documents.extend([
        json!({"schema": "x.note", "package": "a", "n": 1, "list": [null, true, {"k": "v"}]}),
        json!({"schema": "x.note", "package": "a", "n": 2}),
        json!({"schema": "x.note", "n": 3}),
        json!({"schema": "example.com/kind", "package": "absent", "n": 4}),
    ]);
    let folder = Folder::of(&documents);
    let server = Server::start(&[folder.arg()]);
    let client = ExperimentalRegistryClient::new(server.channel().await);
    let numbers = async |header: &str, schema: &str, package: &str| {
        let message = api::ExperimentalListPackageCustomSchemasRequest {
            schema: schema.into(),
            package_name: package.into(),
        };
        let mut request = Request::new(message);
        request
            .metadata_mut()
            .insert("x-acknowledge-experimental", header.parse().unwrap());
        let found = all(client
            .clone()
            .experimental_list_package_custom_schemas(request)
            .await)
        .await?;
        Ok::<Vec<_>, Status>(
            found
                .iter()
                .map(|document| (document.fields["n"].clone(), document.fields.len()))
                .collect(),
        )
    };
    assert_eq!(
        numbers("true", "x.note", "a").await.unwrap(),
        [(1.into(), 4), (2.into(), 3)]
    );
    assert_eq!(
        numbers("true", "x.note", "").await.unwrap(),
        [(3.into(), 2)]
    );
    assert_eq!(
        numbers("true", "example.com/kind", "absent").await.unwrap(),
        [(4.into(), 3)]
    );
    assert_eq!(numbers("true", "olm.bundle", "a").await.unwrap(), []);
    assert_eq!(numbers("TRUE", "", "").await.unwrap(), []);
    assert_status(
        numbers("true", "", "").await,
        Code::InvalidArgument,
        "schema is required",
    );
    let invalid = |what| {
        format!(
            "invalid custom schema query: invalid {what}: must match ^[a-zA-Z0-9][a-zA-Z0-9._-]*$"
        )
    };
    assert_status(
        numbers("true", "../x", "").await,
        Code::InvalidArgument,
        &invalid("schema \"../x\""),
    );
    assert_status(
        numbers("true", "x", "a b").await,
        Code::InvalidArgument,
        &invalid("packageName \"a b\""),
    );
}

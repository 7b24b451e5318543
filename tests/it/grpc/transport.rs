use futures_util::future::join_all;
use futures_util::stream;
use tonic::Code;
use tonic::codec::CompressionEncoding::Gzip;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::support::api::registry_client::RegistryClient;
use crate::support::raw::{call, whole};
use crate::support::{Folder, Server, api, bulky_package, opshelf, package, run};

fn package_a() -> api::GetPackageRequest {
    api::GetPackageRequest { name: "a".into() }
}

#[tokio::test]
async fn health_answers_for_any_name_and_a_watcher_hears_of_the_shutdown() {
    let folder = Folder::new();
    let server = Server::start(&[folder.arg(), "--drain", "100"]);
    let mut client = HealthClient::new(server.channel().await);
    for service in ["", "Registry", "no.such.Service"] {
        let response = client
            .check(HealthCheckRequest {
                service: service.into(),
            })
            .await
            .unwrap();
        assert_eq!(response.get_ref().status(), ServingStatus::Serving);
    }
    let mut watch = client
        .watch(HealthCheckRequest {
            service: "any".into(),
        })
        .await
        .unwrap()
        .into_inner();
    assert_eq!(
        watch.message().await.unwrap().unwrap().status(),
        ServingStatus::Serving
    );
    server.signal("TERM");
    assert_eq!(
        watch.message().await.unwrap().unwrap().status(),
        ServingStatus::NotServing
    );
}

#[tokio::test]
async fn both_reflection_versions_list_every_service() {
    let folder = Folder::new();
    let server = Server::start(&[folder.arg()]);
    macro_rules! check {
        ($version:ident) => {{
            use tonic_reflection::pb::$version::server_reflection_request::MessageRequest;
            use tonic_reflection::pb::$version::server_reflection_response::MessageResponse;
            use tonic_reflection::pb::$version::{
                ServerReflectionRequest, server_reflection_client,
            };
            let request = ServerReflectionRequest {
                host: "".into(),
                message_request: Some(MessageRequest::ListServices("".into())),
            };
            let mut client =
                server_reflection_client::ServerReflectionClient::new(server.channel().await);
            let mut replies = client
                .server_reflection_info(stream::iter([request]))
                .await
                .unwrap()
                .into_inner();
            let Some(MessageResponse::ListServicesResponse(list)) =
                replies.message().await.unwrap().unwrap().message_response
            else {
                panic!("no list")
            };
            let reflection = [
                "grpc.reflection.v1.ServerReflection",
                "grpc.reflection.v1alpha.ServerReflection",
            ];
            for name in [
                "api.Registry",
                "api.ExperimentalRegistry",
                "grpc.health.v1.Health",
            ]
            .iter()
            .chain(&reflection)
            {
                assert_eq!(
                    list.service
                        .iter()
                        .filter(|service| service.name == *name)
                        .count(),
                    1,
                    "{name}"
                );
            }
        }};
    }
    check!(v1);
    check!(v1alpha);
}

#[tokio::test]
async fn only_a_compressed_call_gets_a_compressed_reply() {
    let folder = Folder::of(&package("a", "1.0.0"));
    let server = Server::start(&[folder.arg()]);
    let accepting = server.client().await.accept_compressed(Gzip);
    let plain = accepting.clone().get_package(package_a()).await.unwrap();
    let compressed = accepting
        .send_compressed(Gzip)
        .get_package(package_a())
        .await
        .unwrap();
    assert!(plain.metadata().get("grpc-encoding").is_none());
    assert_eq!(compressed.metadata().get("grpc-encoding").unwrap(), "gzip");
    assert_eq!(plain.into_inner(), compressed.into_inner());
}

#[tokio::test]
async fn a_stalled_listing_holds_up_nothing_on_its_connection() {
    let folder = Folder::of(&bulky_package("a", 100, ""));
    let server = Server::start(&[folder.arg()]);
    // As in grpc-go, an unread stream uses up its own window and not the connection's.
    let endpoint = server
        .endpoint()
        .initial_stream_window_size(65_535)
        .initial_connection_window_size(1 << 30);
    let client = RegistryClient::new(endpoint.connect().await.unwrap());
    let mut stalled = join_all((0..20).map(async |_| {
        client
            .clone()
            .list_bundles(api::ListBundlesRequest {})
            .await
    }))
    .await;

    let burst =
        join_all((0..1500).map(async |_| client.clone().get_package(package_a()).await)).await;
    assert!(burst.iter().all(Result::is_ok));
    assert_eq!(
        crate::support::all(stalled.remove(0)).await.unwrap().len(),
        100
    );
}

#[tokio::test]
async fn neither_an_unread_bundle_nor_an_unfinished_request_blocks_the_next_bundle() {
    let mut documents = package("a", "1.0.0");
    let bulk = serde_json::json!({"type": "bulk", "value": "x".repeat(1 << 20)});
    documents[2]["properties"]
        .as_array_mut()
        .unwrap()
        .push(bulk);
    let folder = Folder::of(&documents);
    let server = Server::start(&[folder.arg()]);
    let stream = tokio::net::TcpStream::connect(server.address)
        .await
        .unwrap();
    let (sender, connection) = h2::client::Builder::new()
        .initial_connection_window_size(1 << 30)
        .handshake(stream)
        .await
        .unwrap();
    tokio::spawn(connection);

    let request = api::GetBundleRequest {
        pkg_name: "a".into(),
        channel_name: "stable".into(),
        csv_name: "a.v1.0.0".into(),
    };
    let mut calls = Vec::new();
    for ends in [false, true, true, true] {
        calls.push(call(&sender, "GetBundle", whole(request.clone()), ends).await);
    }
    let last = tokio::time::timeout(std::time::Duration::from_secs(60), calls.pop().unwrap().0);
    let (mut reply, mut length) = (last.await.unwrap().unwrap().into_body(), 0);
    while let Some(data) = reply.data().await {
        let data = data.unwrap();
        reply.flow_control().release_capacity(data.len()).unwrap();
        length += data.len();
    }
    assert!(length > 1 << 20);
}

#[tokio::test]
async fn a_burst_of_bundle_calls_is_answered_whether_plain_compressed_or_missed() {
    let folder = Folder::of(&bulky_package("a", 40, "mark"));
    let server = Server::start(&[folder.arg()]);
    let plain = server.client().await;
    let clients = [
        plain.clone(),
        plain.accept_compressed(Gzip).send_compressed(Gzip),
    ];
    let calls = (0..200).map(|index| {
        let (mut client, minor) = (clients[index / 50 % 2].clone(), 1 + index % 50);
        let csv_name = format!("a.v1.{minor}.0");
        async move {
            let request = api::GetBundleRequest {
                pkg_name: "a".into(),
                channel_name: "stable".into(),
                csv_name: csv_name.clone(),
            };
            let reply = client
                .get_bundle(request)
                .await
                .map(|reply| reply.into_inner().csv_name);
            let expected = if minor <= 40 {
                Ok(csv_name)
            } else {
                Err(Code::NotFound)
            };
            assert_eq!(reply.map_err(|status| status.code()), expected);
        }
    });
    tokio::time::timeout(std::time::Duration::from_secs(120), join_all(calls))
        .await
        .unwrap();
}

#[tokio::test]
async fn a_request_over_four_mebibytes_is_refused() {
    let folder = Folder::of(&package("a", "1.0.0"));
    let server = Server::start(&[folder.arg()]);
    let mut client = server.client().await;
    let refusal = client
        .get_package(api::GetPackageRequest {
            name: "a".repeat(4 << 20),
        })
        .await
        .unwrap_err();
    assert_eq!(refusal.code(), Code::OutOfRange);
    client.get_package(package_a()).await.unwrap();
}

#[tokio::test]
async fn by_default_it_listens_on_ipv4_and_ipv6() {
    let folder = Folder::of(&package("a", "1.0.0"));
    let mut server = Server::spawn(&mut opshelf(&["serve", folder.arg(), "-p", "0"]));
    let has_ipv6 = std::net::TcpListener::bind("[::1]:0").is_ok();
    for host in ["127.0.0.1"].into_iter().chain(has_ipv6.then_some("::1")) {
        server.address.set_ip(host.parse().unwrap());
        assert_eq!(server.packages().await, ["a"], "{host}");
    }
}

#[test]
fn a_port_in_use_is_a_failure_that_names_it() {
    let (folder, taken) = (
        Folder::new(),
        std::net::TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let port = taken.local_addr().unwrap().port().to_string();
    run(&["serve", folder.arg(), "--host", "localhost", "-p", &port])
        .fails_with(&["cannot listen", &port]);
}

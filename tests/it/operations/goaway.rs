//! How OLM hears of a new catalog: its connection is sent GOAWAY, and it connects anew.

use std::collections::BTreeSet;
use std::time::Duration;

use super::SWAPPED;
use crate::support::{Folder, Olm, Server, all, api, bulky_package, eventually};

fn marks(listing: &[api::Bundle]) -> BTreeSet<&str> {
    listing
        .iter()
        .map(|bundle| bundle.properties.last().unwrap().value.trim_matches('"'))
        .collect()
}

#[tokio::test]
async fn a_client_that_was_reading_across_the_swap_is_told_again_once_it_is_done() {
    // The small catalog is all sent before the swap, though not yet read. The large one is not.
    for bundles in [2, 200] {
        let folder = Folder::of(&bulky_package("a", bundles, "old"));
        let server = Server::start(&[folder.arg()]);
        let mut olm = Olm::dial(server.address).await;
        let mut listing = olm.listing().await.unwrap().into_inner();
        let mut read = vec![listing.message().await.unwrap().unwrap()];

        folder.write_json("catalog.json", &bulky_package("a", bundles, "new"));
        // OLM misses this signal, since its listing is not complete. It goes on asking for
        // packages.
        eventually("the first GOAWAY", async || {
            let _ = olm
                .client
                .get_package(api::GetPackageRequest { name: "a".into() })
                .await;
            (*olm.connections.borrow() > 1).then_some(())
        })
        .await;
        read.extend(all(Ok(tonic::Response::new(listing))).await.unwrap());
        assert_eq!(
            (read.len(), marks(&read)),
            (bundles, BTreeSet::from(["old"]))
        );

        olm.next_connection().await;
        assert_eq!(
            marks(&all(olm.listing().await).await.unwrap()),
            BTreeSet::from(["new"])
        );
    }
}

/// A socket that is closed answers a late frame with a reset, and the client loses what it had yet
/// to read.
#[tokio::test]
async fn after_its_last_frame_the_server_still_takes_the_clients() {
    use std::io::{Read, Write};
    const PREFACE_AND_SETTINGS: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";
    const WINDOW_UPDATE: &[u8] = b"\0\0\x04\x08\0\0\0\0\0\0\0\0\x01";
    const PING: u8 = 6;
    let folder = Folder::of(&bulky_package("a", 1, "old"));
    let server = Server::start(&[folder.arg()]);
    let mut socket = std::net::TcpStream::connect(server.address).unwrap();
    socket.write_all(PREFACE_AND_SETTINGS).unwrap();
    socket.peek(&mut [0]).unwrap();
    folder.write_json("catalog.json", &bulky_package("a", 1, "new"));
    let mut header = [0; 9];
    while socket.read_exact(&mut header).is_ok() {
        let mut payload = vec![0; header[2].into()];
        socket.read_exact(&mut payload).unwrap();
        if header[3] == PING {
            socket
                .write_all(&[&[0, 0, 8, PING, 1, 0, 0, 0, 0], &payload[..]].concat())
                .unwrap();
        }
    }
    for _ in 0..20 {
        let sent = socket.write_all(WINDOW_UPDATE);
        assert!(sent.is_ok(), "the server reset the connection: {sent:?}");
        // A reset fails only a later write, so it is given time to arrive.
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

#[tokio::test]
async fn a_failed_reload_renews_no_connection() {
    let folder = Folder::of(&bulky_package("a", 1, "old"));
    let server = Server::start(&[folder.arg()]);
    let mut olm = Olm::dial(server.address).await;
    folder.write("broken", "{");
    server.logs("reload failed", 1).await;
    std::fs::remove_file(folder.join("broken")).unwrap();
    server.logs("being served again", 1).await;
    all(olm.listing().await).await.unwrap();
    assert_eq!(*olm.connections.borrow(), 1);
}

fn open_descriptors(server: &Server) -> usize {
    let descriptors = std::fs::read_dir(format!("/proc/{}/fd", server.pid()));
    descriptors.unwrap().count()
}

fn heap_kib(server: &Server) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.pid())).unwrap();
    let (_, rest) = status.split_once("RssAnon:").unwrap();
    rest.split_whitespace().next().unwrap().parse().unwrap()
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
async fn two_hundred_reloads_under_load_fail_no_call_mix_no_listing_and_leak_nothing() {
    let folder = Folder::of(&bulky_package("a", 10, "0"));
    let staging = Folder::new();
    let cache = Folder::new();
    let server = Server::start(&[folder.arg(), "--no-watch", "--cache-dir", cache.arg()]);
    let (is_done, done) = tokio::sync::watch::channel(false);
    let clients = [(); 3].map(|()| {
        let address = server.address;
        let done = done.clone();
        tokio::spawn(async move {
            let mut olm = Olm::dial(address).await;
            let mut seen = BTreeSet::new();
            while !*done.borrow() {
                match all(olm.listing().await).await {
                    Ok(listing) => {
                        assert_eq!((listing.len(), marks(&listing).len()), (10, 1));
                        seen.extend(marks(&listing).into_iter().map(str::to_owned));
                    }
                    Err(status) => assert!(never_reached_the_server(&status), "{status:?}"),
                }
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
            seen.len()
        })
    });

    let mut early_descriptors = 0;
    let mut early_kib = 0;
    for reload in 1..=200 {
        staging.write_json("next", &bulky_package("a", 10, &reload.to_string()));
        std::fs::rename(staging.join("next"), folder.join("catalog.json")).unwrap();
        server.signal("HUP");
        server.logs(SWAPPED, reload).await;
        if reload == 50 {
            early_descriptors = open_descriptors(&server);
            early_kib = heap_kib(&server);
        }
    }
    is_done.send_replace(true);
    for client in clients {
        assert!(client.await.unwrap() > 20, "the clients ran throughout");
    }
    eventually("old connections close", async || {
        (open_descriptors(&server) <= early_descriptors).then_some(())
    })
    .await;
    assert_eq!(cache.names().len(), 1);
    let kib = heap_kib(&server);
    assert!(
        kib < early_kib + 8 * 1024,
        "{kib} KiB after {early_kib} KiB"
    );
}

/// A call that is issued just as GOAWAY arrives. gRPC has clients send it again unseen, and OLM's
/// does; tonic leaves that to its caller.
fn never_reached_the_server(status: &tonic::Status) -> bool {
    std::iter::successors(std::error::Error::source(status), |cause| cause.source()).any(|cause| {
        cause
            .downcast_ref::<h2::Error>()
            .is_some_and(|error| error.is_go_away() && error.reason() == Some(h2::Reason::NO_ERROR))
            || cause
                .downcast_ref::<hyper::Error>()
                .is_some_and(|error| error.is_canceled() || error.is_closed())
    })
}

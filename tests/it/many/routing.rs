//! Which catalog answers a call, and which clients hear of a change.

use tonic::Code;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use super::{catalogs, comes_to_report, comes_to_serve, packages, serve};
use crate::support::{Olm, Outcome, Server, eventually, package};

#[tokio::test]
async fn a_call_goes_to_the_catalog_that_its_authority_names_and_never_to_another() {
    let folder = catalogs(&["a", "b", "c"]);
    let server = serve(&folder, "--catalog one=a --catalog two=b --catalog two=c");
    comes_to_serve(&server, "one", &["a"]).await;
    comes_to_serve(&server, "TWO.olm.svc.cluster.local:50051", &["b", "c"]).await;
    for (authority, named) in [
        ("three.one.svc:1", "`three`"),
        ("127.0.0.1:1", "`127.0.0.1`"),
    ] {
        let refusal = packages(&server, authority).await.unwrap_err();
        assert_eq!(refusal.code(), Code::NotFound);
        assert!(refusal.message().contains(named), "{refusal}");
    }
}

#[tokio::test]
async fn a_catalogs_own_port_answers_to_any_name() {
    let folder = catalogs(&["a", "b"]);
    let server = serve(&folder, "--catalog a=a --catalog b=b --catalog-port b=0");
    let address = eventually("the port opens", async || {
        let log = server.log();
        let (_, rest) = log.split_once("catalog `b` also listens on ")?;
        rest.lines().next()?.parse().ok()
    })
    .await;
    let mut silent = Olm::dial_as("a", address).await;
    assert_eq!(
        Olm::dial_as("a", address).await.packages().await.unwrap(),
        ["b"]
    );

    folder.write_json("b/catalog.json", &package("b2", "1.0.0"));
    silent.next_connection().await;
    assert_eq!(silent.packages().await.unwrap(), ["b2"]);
}

#[tokio::test]
async fn goaway_goes_only_to_the_clients_of_the_catalog_that_changed() {
    let folder = catalogs(&["a", "b"]);
    let server = serve(&folder, "--catalog a=a --catalog b=b");
    comes_to_serve(&server, "a", &["a"]).await;
    comes_to_serve(&server, "b", &["b"]).await;
    let mut of_a = Olm::dial_as("a", server.address).await;
    let mut of_b = Olm::dial_as("b", server.address).await;
    of_a.packages().await.unwrap();
    of_b.packages().await.unwrap();

    for next in ["a2", "a3"] {
        folder.write_json("a/catalog.json", &package(next, "1.0.0"));
        of_a.next_connection().await;
        assert_eq!(of_a.packages().await.unwrap(), [next]);
        assert_eq!(of_b.packages().await.unwrap(), ["b"]);
    }
    assert_eq!(*of_b.connections.borrow(), 1);
}

#[tokio::test]
async fn a_catalog_that_cannot_load_is_unavailable_and_its_clients_hear_when_it_has() {
    let folder = catalogs(&["good"]);
    folder.write("bad/catalog.json", "{");
    let arguments = "--catalog bad=bad --catalog good=good --catalog missing=missing";
    let server = serve(&folder, arguments);
    comes_to_serve(&server, "good", &["good"]).await;
    comes_to_report(&server, "/catalogs/0/error", "catalog.json").await;
    comes_to_report(&server, "/catalogs/2/error", "missing").await;

    for name in ["bad", "missing"] {
        let mut olm = Olm::dial_as(name, server.address).await;
        let refusal = olm.packages().await.unwrap_err();
        assert_eq!(refusal.code(), Code::Unavailable);
        assert!(
            refusal
                .message()
                .contains(&format!("`{name}` could not be loaded"))
        );

        let staged = catalogs(&[name]);
        let _ = std::fs::remove_dir_all(folder.join(name));
        std::fs::rename(staged.join(name), folder.join(name)).unwrap();
        olm.next_connection().await;
        assert_eq!(olm.packages().await.unwrap(), [name]);
    }
}

#[tokio::test]
async fn a_missing_folder_that_appears_empty_stays_unavailable_until_it_has_packages() {
    let folder = catalogs(&[]);
    let server = serve(&folder, "--catalog a=missing");
    comes_to_report(&server, "/catalogs/0/error", "missing").await;
    std::fs::create_dir(folder.join("missing")).unwrap();
    comes_to_report(&server, "/catalogs/0/error", "no packages yet").await;
    let refusal = packages(&server, "a").await.unwrap_err();
    assert_eq!(refusal.code(), Code::Unavailable);

    folder.write_json("missing/catalog.json", &package("a", "1.0.0"));
    comes_to_serve(&server, "a", &["a"]).await;
}

#[tokio::test]
async fn a_health_check_is_about_the_process_unless_it_names_a_catalog() {
    let folder = catalogs(&["good"]);
    let server = serve(&folder, "--catalog good=good --catalog bad=missing");
    comes_to_serve(&server, "good", &["good"]).await;
    for (authority, service, expected) in [
        ("10.0.0.1:50051", "", Ok(ServingStatus::Serving)),
        ("localhost:50051", "Registry", Ok(ServingStatus::Serving)),
        ("unheard.olm.svc", "", Ok(ServingStatus::Serving)),
        ("good.olm.svc", "", Ok(ServingStatus::Serving)),
        ("bad.olm.svc", "Registry", Ok(ServingStatus::NotServing)),
        ("10.0.0.1", "good", Ok(ServingStatus::Serving)),
        ("good", "bad", Ok(ServingStatus::NotServing)),
        ("good", "unheard", Err(Code::NotFound)),
    ] {
        let origin = format!("http://{authority}").parse().unwrap();
        let mut client = HealthClient::new(server.endpoint().origin(origin).connect_lazy());
        let service = service.to_owned();
        let reply = client.check(HealthCheckRequest { service }).await;
        let answer = reply.map(|reply| reply.get_ref().status());
        assert_eq!(
            answer.map_err(|error| error.code()),
            expected,
            "{authority}"
        );
    }
}

#[test]
fn flags_that_contradict_each_other_are_refused() {
    for (arguments, code, words) in [
        ("--catalog a", 2, "NAME=SOURCE"),
        ("--catalog olm/a=a", 2, "NAME=SOURCE"),
        ("--catalog my.shelf=a", 2, "use a DNS label"),
        ("--catalog a=a b", 2, "cannot be used with"),
        ("--catalog a=a --catalogs b", 2, "cannot be used with"),
        ("--catalog a=a --catalog-name b", 2, "cannot be used with"),
        ("--catalog a=a --catalog-port b=0", 1, "no --catalog"),
    ] {
        let outcome = Outcome::of(Server::command(&[]).args(arguments.split(' ')));
        assert_eq!(outcome.code, Some(code), "{arguments}");
        assert!(outcome.stderr.contains(words), "{}", outcome.stderr);
    }
}

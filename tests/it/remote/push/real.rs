//! Pushes that real components judge, which `.ci/checks/remote` starts or installs.

use std::process::Command;

use serde_json::{Value, json};

use super::base::two_platforms;
use super::{author, layers, push, pushed};
use crate::remote::fixtures::{SECRET, User};
use crate::remote::images::{digest, layout};
use crate::remote::mock::{Mock, Reply};
use crate::remote::real::{install_olm_crds, kubectl, setting};
use crate::remote::registry::login;
use crate::support::{Outcome, Server, api, eventually, package};

/// Runs skopeo or crane in the user's home, and returns what it printed.
#[track_caller]
fn tool(user: &User, line: &str) -> String {
    let words: Vec<&str> = line.split(' ').collect();
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).current_dir(user.home.path());
    command
        .env_clear()
        .env("PATH", setting("PATH"))
        .env("HOME", user.home.path());
    Outcome::of(&mut command).succeeds().stdout
}

#[test]
#[ignore = "needs docker-registry, skopeo and crane"]
fn skopeo_and_crane_read_what_was_pushed() {
    let user = author(&["a", "b"]);
    let base = layout(&[("v1", &two_platforms())]);
    let with_base = format!("catalog --base {}", base.arg());
    let copy = "skopeo --insecure-policy copy --all --src-tls-verify=false";
    for (tag, line) in [("files", "catalog"), ("pod", &with_base)] {
        let image = format!("{}/pushed:{tag}", setting("OPEN_REGISTRY"));
        let digest = pushed(&user, &format!("{line} --to {image}"));
        assert_eq!(
            tool(&user, &format!("crane digest --insecure {image}")).trim(),
            digest
        );
        assert!(
            tool(
                &user,
                &format!("crane validate --insecure --remote {image}")
            )
            .contains("PASS")
        );

        pushed(&user, &format!("{line} --to oci:image:{tag}"));
        for source in [format!("docker://{image}"), format!("oci:image:{tag}")] {
            tool(&user, &format!("{copy} {source} oci:copy:{tag}"));
            assert_eq!(user.packages(&[&format!("oci:copy:{tag}")]), "a b");
        }
    }
}

#[test]
#[ignore = "needs docker-registry"]
fn a_push_uses_the_logins_and_the_authorities_of_pulling() {
    let user = author(&["a"]);
    let host = setting("LOCKED_REGISTRY");
    let line = format!("catalog --to {host}/pushed-with-login:v1");
    push(&user, &line).fails_with(&["requires a login"]);
    user.home.write("auth.json", login(&host, SECRET));
    pushed(&user, &format!("{line} --authfile auth.json"));

    let image = format!("{}/pushed-with-tls:v1", setting("SELF_SIGNED_REGISTRY"));
    let authority = format!("{}/authority.crt", setting("CERTIFICATES"));
    user.run(&["push", "catalog", "--to", &image])
        .fails_with(&["cannot trust"]);
    user.run(&[
        "push",
        "catalog",
        "--to",
        &image,
        "--registry-ca",
        &authority,
    ])
    .succeeds();
}

#[test]
#[ignore = "needs docker-registry and kube-apiserver"]
fn the_api_server_takes_the_manifests() {
    install_olm_crds();
    let user = author(&["a"]);
    let repository = format!("{}/described", setting("OPEN_REGISTRY"));
    let digest = pushed(
        &user,
        &format!("catalog --to {repository}:v1 --manifests out -n olm"),
    );
    let image = format!("{repository}@{}", digest.as_str().unwrap());

    // A dry run keeps these catalogs from the tests that read the whole cluster.
    let folder = user.home.join("out");
    let line = format!(
        "apply --dry-run=server --validate=strict -o json -f {}",
        folder.display()
    );
    let items = kubectl(&line).succeeds().json()["items"].take();
    let pod = json!({"extractContent": {"catalogDir": "/configs"}});
    assert_eq!(
        items[0]["spec"],
        json!({"sourceType": "grpc", "image": image, "grpcPodConfig": pod})
    );
    assert_eq!(
        items[1]["spec"],
        json!({"source": {"type": "Image", "image": {"ref": image}}})
    );
}

/// Writes a package whose bundles each have 16 kB that compress badly.
fn write_package(user: &User, name: &str, entries: &str) {
    let mut documents = package(name, entries);
    for document in &mut documents {
        let seed = document["name"].to_string();
        if let Some(Value::Array(properties)) = document.get_mut("properties") {
            let noise = (0..230).map(|number| digest(format!("{seed}{number}").as_bytes()));
            properties.push(json!({"type": "noise", "value": noise.collect::<String>()}));
        }
    }
    user.home
        .write_json(&format!("catalog/{name}.json"), &documents);
}

#[tokio::test]
#[ignore = "needs docker-registry and crane"]
async fn a_following_server_fetches_under_five_percent_of_the_image_for_a_release() {
    let user = User::new();
    for number in 0..256 {
        write_package(&user, &format!("p{number}"), "1.0.0");
    }
    let host = setting("OPEN_REGISTRY");
    let image = format!("{host}/followed:v1");
    pushed(&user, &format!("catalog --to {image}"));
    // The server asks this mock, which notes each request and sends it on to the registry.
    let observer = Mock::start(move |request| {
        Reply::new(307, "").with("location", &format!("http://{host}{}", request.path))
    });
    let observed = format!("{}/followed:v1", observer.address);
    let server = Server::spawn(&mut user.serve(&[&observed, "--cache-dir", "cache"]));
    let earlier_requests = observer.requests().len();

    write_package(&user, "p7", "1.0.0; 1.1.0 replaces 1.0.0");
    let arguments = ["push", "catalog", "--use-http", "--to", &image];
    Outcome::of(&mut user.command(&arguments)).succeeds();
    eventually("the release is served", async || {
        let mut client = server.client().await;
        let package = client
            .get_package(api::GetPackageRequest {
                name: "p7".to_owned(),
            })
            .await;
        (package.ok()?.into_inner().channels[0].csv_name == "p7.v1.1.0").then_some(())
    })
    .await;

    let manifest_text = tool(&user, &format!("crane manifest --insecure {image}"));
    let manifest: Value = serde_json::from_str(&manifest_text).unwrap();
    let size = |blob: &Value| blob["size"].as_u64().unwrap();
    let blobs = || layers(&manifest).iter().chain([&manifest["config"]]);
    let mut fetched = 0;
    for request in &observer.requests()[earlier_requests..] {
        fetched += match (
            request.method.as_str(),
            request.path.rsplit('/').next().unwrap(),
        ) {
            ("HEAD", _) | (_, "") => 0,
            (_, "v1") => manifest_text.len() as u64,
            (_, name) => size(blobs().find(|blob| blob["digest"] == name).expect(name)),
        };
    }
    let total: u64 = blobs().map(size).sum();
    assert!(fetched > 0 && fetched * 20 < total, "{fetched} of {total}");
}

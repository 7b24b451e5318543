//! Pushing to a registry: the order of requests, failures, logins and `registries.conf`.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::storage::Storage;
use super::{author, push, pushed};
use crate::remote::fixtures::{SECRET, catalog};
use crate::remote::mock::{Mock, Reply, Request};
use crate::remote::registry::{is_logged_in, login, reference};

const CONF: &str = ".config/containers/registries.conf";

fn to(registry: &Mock) -> String {
    format!("catalog --to {}", reference(registry))
}

#[test]
fn the_tag_moves_last_and_no_blob_is_sent_twice() {
    let user = author(&["a", "b", "c"]);
    let storage = Storage::default();
    let registry = storage.serve(|_| None);
    let result = push(&user, &to(&registry)).succeeds().json();
    assert_eq!(
        result,
        json!({"image": reference(&registry), "digest": storage.tagged()})
    );
    assert_eq!(
        registry.requests().last().unwrap().path,
        "/v2/team/catalog/manifests/v1"
    );
    assert_eq!(
        user.packages(&["--use-http", &reference(&registry)]),
        "a b c"
    );

    let uploads = registry.count("PUT", "/upload");
    pushed(&user, &to(&registry));
    assert_eq!(registry.count("PUT", "/upload"), uploads);
    user.home.write("catalog/d.json", catalog("d"));
    pushed(&user, &to(&registry));
    // These are one layer and the configuration.
    assert_eq!(registry.count("PUT", "/upload"), uploads + 2);
}

#[test]
fn an_invalid_catalog_causes_no_request() {
    let user = author(&["a"]);
    user.home.write("catalog/b.json", "{");
    let registry = Storage::default().serve(|_| None);
    push(&user, &to(&registry)).fails_with(&["b.json"]);
    assert!(registry.requests().is_empty());
}

#[test]
fn a_failed_push_leaves_the_tag_as_it_was() {
    let user = author(&["a"]);
    let storage = Storage::default();
    let before = pushed(&user, &to(&storage.serve(|_| None)));
    user.home.write("catalog/b.json", catalog("b"));

    let check = |method: &'static str, path: &'static str, reply: fn() -> Reply, words| {
        let registry = storage.serve(move |request| {
            (request.method == method && request.path.contains(path)).then(reply)
        });
        let outcome =
            push(&user, &format!("{} --manifests out", to(&registry))).fails_with(&[words]);
        assert_eq!(outcome.stdout, "");
        assert_eq!(storage.tagged(), before);
        assert!(!user.home.join("out").exists());
    };
    const QUOTA: &str = r#"{"errors": [{"code": "DENIED", "message": "over quota"}]}"#;
    check("POST", "", || Reply::new(404, ""), "no such repository");
    check("POST", "", || Reply::new(202, ""), "no upload location");
    check("PUT", "/upload", || Reply::new(413, QUOTA), "over quota");
    check(
        "PUT",
        "/upload",
        || Reply::new(503, "").with("retry-after", "0"),
        "503",
    );
    check(
        "PUT",
        "/upload",
        || Reply::new(201, "").with("docker-content-digest", "sha256:0"),
        "another digest",
    );
    check(
        "PUT",
        "/manifests/",
        || Reply::new(303, "").with("location", "/v2/"),
        "did not store",
    );
}

#[test]
fn each_step_is_tried_again_after_a_passing_failure() {
    let user = author(&["a"]);
    for (method, path) in [
        ("HEAD", ""),
        ("POST", ""),
        ("PUT", "/upload"),
        ("PUT", "/manifests/"),
    ] {
        let storage = Storage::default();
        let matches = AtomicUsize::new(0);
        let registry = storage.serve(move |request| {
            let is_match = request.method == method && request.path.contains(path);
            let is_first = is_match && matches.fetch_add(1, Ordering::Relaxed) == 0;
            is_first.then(|| Reply::new(503, "").with("retry-after", "0"))
        });
        assert_eq!(pushed(&user, &to(&registry)), storage.tagged());
    }
}

#[test]
fn a_token_is_asked_for_pushing_and_replaced_when_it_ends() {
    let user = author(&["a"]);
    let storage = Storage::default();
    let generation = AtomicUsize::new(0);
    let registry = storage.serve(move |request| {
        // The first token ends with the first upload.
        if request.method == "PUT" {
            generation.store(1, Ordering::Relaxed);
        }
        let token = format!("token-{}", generation.load(Ordering::Relaxed));
        if request.path.starts_with("/token") {
            let may_push = request
                .path
                .contains("scope=repository%3Ateam%2Fcatalog%3Apull%2Cpush")
                && is_logged_in(request);
            let token = if may_push { &token } else { "read-only" };
            return Some(Reply::new(200, json!({"token": token}).to_string()));
        }
        let is_allowed = request.header("authorization") == format!("Bearer {token}");
        let challenge = format!(r#"Bearer realm="http://{}/token""#, request.header("host"));
        (!is_allowed).then(|| Reply::new(401, "").with("www-authenticate", &challenge))
    });
    let host = registry.address.to_string();

    push(&user, &to(&registry)).fails_with(&["requires a login"]);
    user.home
        .write(".docker/config.json", login(&host, "wrong"));
    push(&user, &to(&registry)).fails_with(&["denied the push", ".docker/config.json"]);
    assert_eq!(storage.tagged(), Value::Null);
    user.home.write(".docker/config.json", login(&host, SECRET));
    assert_eq!(pushed(&user, &to(&registry)), storage.tagged());
}

#[test]
fn storage_on_another_host_gets_the_upload_and_no_login() {
    let user = author(&["a"]);
    let storage = Storage::default();
    let elsewhere = storage.serve(|_| None);
    let location = format!("http://{}/upload?state=1", elsewhere.address);
    let registry = storage.serve(move |request| {
        if !is_logged_in(request) {
            return Some(Reply::new(401, "").with("www-authenticate", r#"Basic realm="test""#));
        }
        (request.method == "POST").then(|| Reply::new(202, "").with("location", &location))
    });
    user.home.write(
        ".docker/config.json",
        login(&registry.address.to_string(), SECRET),
    );

    assert_eq!(pushed(&user, &to(&registry)), storage.tagged());
    assert_eq!(elsewhere.count("PUT", "/upload"), 2);
    let has_login = |request: &Request| !request.header("authorization").is_empty();
    assert!(!elsewhere.requests().iter().any(has_login));
}

#[test]
fn a_push_goes_to_no_mirror_and_to_no_blocked_registry() {
    let user = author(&["a"]);
    let storage = Storage::default();
    let registry = storage.serve(|_| None);
    let mirror = Storage::default().serve(|_| None);
    let conf = |setting: &str| {
        format!(
            "[[registry]]\nprefix = '{}'\nlocation = '{mirror}'\n{setting} = true\n\
             [[registry.mirror]]\nlocation = '{mirror}'\ninsecure = true\n",
            registry.address,
            mirror = mirror.address
        )
    };

    user.home.write(CONF, conf("blocked"));
    push(&user, &to(&registry)).fails_with(&["registries.conf blocks"]);
    assert!(registry.requests().is_empty());

    user.home.write(CONF, conf("insecure"));
    user.run(&["push", "catalog", "--to", &reference(&registry)])
        .succeeds();
    assert_ne!(storage.tagged(), Value::Null);
    assert!(mirror.requests().is_empty());
}

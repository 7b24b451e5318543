//! Pulling: transports, logins, mirrors, retries and polling.

use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use super::fixtures::{SECRET, User, bundle_files, documents, package_names};
use super::images::{BUNDLE, Image, layer};
use super::mock::{IDENTITY, Mock, Reply, Request};
use crate::support::{Outcome, Server, eventually};

const CONF: &str = ".config/containers/registries.conf";

pub fn holding(image: Image) -> impl Fn(&Request) -> Reply {
    move |request| image.answer(request)
}

pub fn reference(registry: &Mock) -> String {
    format!("{}/team/catalog:v1", registry.address)
}

fn pull(user: &User, registry: &Mock) -> Outcome {
    user.run(&["--debug", "render", "--use-http", &reference(registry)])
}

pub fn login(host: &str, password: &str) -> String {
    json!({"auths": {host: {"auth": BASE64_STANDARD.encode(format!("me:{password}"))}}}).to_string()
}

pub fn is_logged_in(request: &Request) -> bool {
    request.header("authorization")
        == format!("Basic {}", BASE64_STANDARD.encode(format!("me:{SECRET}")))
}

pub fn with_password() -> Mock {
    let image = Image::of("a");
    Mock::start(move |request| match is_logged_in(request) {
        true => image.answer(request),
        false => Reply::new(401, "").with("www-authenticate", r#"Basic realm="test""#),
    })
}

#[test]
fn an_image_is_pulled_by_tag_or_by_digest() {
    let user = User::new();
    let image = Image::index(&[("linux/amd64", Image::of("a"))]);
    let pinned = image.top().0["digest"].as_str().unwrap().to_owned();
    let registry = Mock::start(holding(image));
    for source in [
        reference(&registry),
        format!("docker://{}/catalog@{pinned}", registry.address),
    ] {
        assert_eq!(user.packages(&["--use-http", &source]), "a");
    }
    user.run(&[
        "render",
        "--use-http",
        &format!("{}/catalog:v2", registry.address),
    ])
    .fails_with(&["no such image"]);
}

#[test]
fn a_bundle_has_the_image_that_it_was_pulled_as() {
    let bundle = bundle_files()
        .iter()
        .fold(layer(), |layer, (name, content)| layer.file(name, content));
    let registry = Mock::start(holding(Image::new(&[BUNDLE], [bundle.gzip()])));
    let rendered = User::new().run(&[
        "render",
        "--use-http",
        &format!("docker://{}", reference(&registry)),
    ]);
    assert_eq!(documents(rendered)[0]["image"], reference(&registry));
}

#[test]
fn a_mistyped_path_is_never_pulled() {
    let registry = Mock::start(holding(Image::of("a")));
    User::new()
        .run(&[
            "render",
            "--use-http",
            &format!("{}/catalog", registry.address),
        ])
        .fails_with(&["No such file"]);
    assert!(registry.requests().is_empty());
}

#[test]
fn plain_http_is_spoken_only_on_request() {
    let user = User::new();
    let registry = Mock::start(holding(Image::of("a")));
    user.run(&["render", &reference(&registry)])
        .fails_with(&["does not speak TLS", "--use-http"]);
    assert!(registry.requests().is_empty());
    user.home.write(
        CONF,
        format!(
            "[[registry]]\nlocation = '{}'\ninsecure = true",
            registry.address
        ),
    );
    assert_eq!(user.packages(&[&reference(&registry)]), "a");
}

#[test]
fn a_private_ca_must_be_named() {
    let user = User::new();
    let registry = Mock::start_tls(holding(Image::of("a")));
    let source = reference(&registry);
    user.run(&["render", &source])
        .fails_with(&["cannot trust", "--registry-ca"]);
    user.home
        .write(
            "ca.pem",
            format!("\u{feff}{}", IDENTITY.cert.pem().replace('\n', "\r\n")),
        )
        .write("empty.pem", "");
    assert_eq!(user.packages(&[&source, "--registry-ca", "ca.pem"]), "a");
    assert_eq!(user.packages(&[&source, "--skip-tls-verify"]), "a");
    user.run(&["render", &source, "--registry-ca", "empty.pem"])
        .fails_with(&["empty.pem", "no complete PEM certificate"]);
    user.home.write(
        &format!(".config/containers/certs.d/{}/ca.crt", registry.address),
        IDENTITY.cert.pem(),
    );
    assert_eq!(user.packages(&[&source]), "a");
    user.home.write("system-ca.pem", "");
    assert_eq!(user.packages(&[&source]), "a");
    std::fs::remove_dir_all(user.home.join(".config/containers/certs.d")).unwrap();
    user.run(&["render", &source])
        .fails_with(&["no CA certificates", "SSL_CERT_FILE"]);
}

#[test]
fn logins_come_from_each_usual_file() {
    let registry = with_password();
    let places = [
        (".docker/config.json", "UNUSED", ""),
        (".config/containers/auth.json", "UNUSED", ""),
        ("run/containers/auth.json", "XDG_RUNTIME_DIR", "run"),
        ("docker/config.json", "DOCKER_CONFIG", "docker"),
        (
            ".dockerconfigjson",
            "REGISTRY_AUTH_FILE",
            ".dockerconfigjson",
        ),
    ];
    for (file, variable, value) in places {
        let user = User::new();
        user.home.write(
            file,
            format!(
                "\u{feff}{}\r\n",
                login(&registry.address.to_string(), SECRET)
            ),
        );
        let mut command = user.command(&["render", "--use-http", &reference(&registry)]);
        assert_eq!(
            package_names(Outcome::of(command.env(variable, value))),
            "a",
            "{file}"
        );
    }
}

#[test]
fn a_credential_helper_is_asked() {
    let user = User::new();
    let registry = with_password();
    let host = registry.address.to_string();
    let script = format!(
        "#!/bin/sh\nread host\n[ \"$1 $host\" = 'get {host}' ] && \
         echo '{{\"Username\":\"me\",\"Secret\":\"{SECRET}\"}}'"
    );
    user.home.write("docker-credential-test", script);
    std::fs::set_permissions(
        user.home.join("docker-credential-test"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    for config in [
        json!({"credHelpers": {&host: "test"}}),
        json!({"auths": {&host: {}}, "credsStore": "test"}),
    ] {
        user.home.write(".docker/config.json", config.to_string());
        let mut command = user.command(&["render", "--use-http", &reference(&registry)]);
        assert_eq!(
            package_names(Outcome::of(command.env("PATH", user.home.path()))),
            "a"
        );
    }
}

#[test]
fn a_token_is_fetched_and_no_credential_is_logged() {
    let image = Image::of("a");
    let registry = Mock::start(move |request| match request.header("authorization") {
        _ if request.path.starts_with("/token") && is_logged_in(request) => {
            Reply::new(200, json!({"token": format!("token-{SECRET}")}).to_string())
        }
        echo if request.path.starts_with("/token") => Reply::new(401, format!("{echo} {SECRET}")),
        bearer if bearer == format!("Bearer token-{SECRET}") => image.answer(request),
        _ => Reply::new(401, "").with(
            "www-authenticate",
            &format!(r#"Bearer realm="http://{}/token""#, request.header("host")),
        ),
    });
    let user = User::new();
    let host = registry.address.to_string();
    let attempt = |config: String| {
        user.home.write(".docker/config.json", config);
        let outcome = pull(&user, &registry);
        assert!(
            !outcome.stderr.contains(SECRET) && !outcome.stderr.contains("Basic"),
            "{outcome:?}"
        );
        outcome
    };
    attempt(String::new()).fails_with(&["requires a login", &format!("docker login {host}")]);
    attempt(login(&host, &format!("in{SECRET}")))
        .fails_with(&["refused the login from", ".docker/config.json"]);
    attempt(json!({"auths": {&host: SECRET}}).to_string()).fails_with(&["config.json", "line 1"]);
    attempt(json!({"auths": {&host: {"auth": SECRET}}}).to_string())
        .fails_with(&["config.json", "base64"]);
    assert_eq!(package_names(attempt(login(&host, SECRET))), "a");
    assert!(registry.count("GET", "/token?scope=repository%3Ateam%2Fcatalog%3Apull") > 0);

    for password in [SECRET.to_owned(), format!("{SECRET}@shared")] {
        let outcome = user.run(&["render", &format!("docker://me:{password}@{host}/a:v1")]);
        assert!(
            !outcome
                .fails_with(&["cannot contain credentials"])
                .stderr
                .contains(SECRET)
        );
    }
    user.run(&["render", &reference(&registry), "--authfile", "typo.json"])
        .fails_with(&["typo.json", "no such file"]);
}

#[test]
fn a_login_does_not_follow_a_redirect_to_another_server() {
    let image = Image::of("a");
    let storage = Mock::start(holding(Image::of("a")));
    let elsewhere = storage.address;
    let registry = Mock::start(move |request| {
        match (is_logged_in(request), request.path.contains("/blobs/")) {
            (true, true) => {
                Reply::new(307, "").with("location", &format!("http://{elsewhere}{}", request.path))
            }
            (true, false) => image.answer(request),
            _ => Reply::new(401, "").with("www-authenticate", r#"Basic realm="test""#),
        }
    });
    let user = User::new();
    user.home.write(
        ".docker/config.json",
        login(&registry.address.to_string(), SECRET),
    );
    assert_eq!(package_names(pull(&user, &registry)), "a");
    assert_eq!(
        storage
            .requests()
            .iter()
            .map(|request| request.header("authorization"))
            .collect::<Vec<_>>(),
        ["", ""]
    );
}

#[test]
fn mirrors_come_first_and_one_that_fails_is_passed_over() {
    let user = User::new();
    let origin = Mock::start(holding(Image::of("origin")));
    let mirror = Mock::start(holding(Image::of("mirror")));
    let empty = Mock::start(|_| Reply::new(404, ""));
    let mirrored = |settings: &str, mirrors: &[&Mock]| {
        let mirrors: String = mirrors
            .iter()
            .map(|mirror| {
                format!(
                    "[[registry.mirror]]\r\nlocation = '{}/copy'\r\n",
                    mirror.address
                )
            })
            .collect();
        let table = format!(
            "\u{feff}[[registry]]\r\nlocation = '{}/team'\r\n{settings}\r\n{mirrors}",
            origin.address
        );
        user.home.write(&format!("{CONF}.d/mirrors.conf"), table);
        pull(&user, &origin)
    };
    assert_eq!(package_names(mirrored("", &[&empty, &mirror])), "mirror");
    assert_eq!(mirror.count("GET", "/v2/copy/catalog/manifests/v1"), 1);
    mirrored("blocked = true", &[&empty, &empty])
        .fails_with(&["no mirror serves it", "no such image"]);
    mirrored("blocked = true", &[]).fails_with(&["blocks its registry"]);
    mirrored("blocked = perhaps", &[]).fails_with(&["mirrors.conf", "line 3"]);
    assert!(origin.requests().is_empty());
    assert_eq!(package_names(mirrored("", &[&empty])), "origin");
}

#[test]
fn the_proxy_of_the_environment_is_used_except_for_loopback() {
    let user = User::new();
    let registry = Mock::start_tls(holding(Image::of("a")));
    let proxy = Mock::start(|_| Reply::new(407, ""));
    let proxy_url = format!("http://me:{SECRET}@{}", proxy.address);
    let render = |source: &str| {
        let mut command = user.command(&["render", "--skip-tls-verify", source]);
        Outcome::of(command.env("HTTPS_PROXY", &proxy_url))
    };
    assert_eq!(package_names(render(&reference(&registry))), "a");
    assert!(proxy.requests().is_empty());

    // Only the proxy is told this name, so nobody looks it up.
    let refused = render("registry.invalid/catalog:v1").fails_with(&["proxy", "HTTPS_PROXY"]);
    assert!(!refused.stderr.contains(SECRET));
    let connect = &proxy.requests()[0];
    assert_eq!(connect.path, "registry.invalid:443");
    assert!(connect.header("proxy-authorization").starts_with("Basic "));
}

/// Starts a registry that spoils its first few replies for the layer.
fn spoiling(times: usize, spoil: fn(Reply) -> Reply) -> (Mock, String) {
    let image = Image::of("a");
    let count = AtomicUsize::new(0);
    let layer = image.layer();
    let registry = Mock::start(move |request| {
        let is_spoilt =
            request.path.ends_with(&image.layer()) && count.fetch_add(1, Ordering::Relaxed) < times;
        if is_spoilt {
            spoil(image.answer(request))
        } else {
            image.answer(request)
        }
    });
    (registry, layer)
}

fn cut(mut reply: Reply) -> Reply {
    reply.missing = 20;
    reply
}

#[test]
fn a_passing_failure_is_retried() {
    for spoil in [
        cut,
        |_| Reply::new(503, ""),
        |_| Reply::new(429, r#"{"errors": [{"code": "TOOMANYREQUESTS"}]}"#),
    ] {
        let (registry, layer) = spoiling(1, spoil);
        assert_eq!(package_names(pull(&User::new(), &registry)), "a");
        assert_eq!(registry.count("GET", &layer), 2);
    }
}

#[test]
fn a_download_that_stays_cut_is_given_up() {
    let (registry, layer) = spoiling(usize::MAX, cut);
    pull(&User::new(), &registry).fails_with(&[&layer, "cut short", "try again"]);
    // Each of four tries is resumed once.
    assert_eq!(registry.count("GET", &layer), 8);
}

#[test]
fn a_wrong_digest_is_refused() {
    let (registry, layer) = spoiling(usize::MAX, |mut reply| {
        reply.body[30] ^= 1;
        reply
    });
    pull(&User::new(), &registry).fails_with(&["wrong digest", &layer]);

    let liar = Mock::start(|_| Reply::new(200, &Image::of("b").top().1[..]));
    let pinned = format!(
        "{}/a@{}",
        liar.address,
        Image::of("a").top().0["digest"].as_str().unwrap()
    );
    User::new()
        .run(&["render", "--use-http", &pinned])
        .fails_with(&["wrong digest"]);
}

#[tokio::test]
async fn a_tag_is_followed_and_pulled_only_when_it_moves() {
    let user = User::new();
    let image = Arc::new(Mutex::new(Image::of("a")));
    let shared = Arc::clone(&image);
    let registry = Mock::start(move |request| shared.lock().unwrap().answer(request));
    let arguments = [
        "serve",
        "--host",
        "127.0.0.1",
        "-p",
        "0",
        "--poll",
        "0.05",
        "--use-http",
        &reference(&registry),
    ];
    let server = Server::spawn(&mut user.command(&arguments));
    eventually("it has polled", async || {
        (registry.count("HEAD", "/manifests/v1") > 3).then_some(())
    })
    .await;
    assert_eq!(
        (
            server.packages().await,
            registry.count("GET", "/manifests/v1")
        ),
        (vec!["a".to_owned()], 1)
    );

    *image.lock().unwrap() = Image::of("b");
    eventually("it serves the new image", async || {
        (server.try_packages().await.ok()? == ["b"]).then_some(())
    })
    .await;
}

#[tokio::test]
async fn the_cache_folder_stands_in_for_a_read_only_tmp() {
    let user = User::new();
    let registry = Mock::start(holding(Image::of("a")));
    let source = reference(&registry);
    let mut render = user.command(&["render", "--use-http", &source]);
    Outcome::of(render.env("TMPDIR", "nowhere")).fails_with(&["scratch copy", "TMPDIR"]);
    let mut serve = user.command(&[
        "serve",
        "--host",
        "127.0.0.1",
        "-p",
        "0",
        "--cache-dir=cache",
        "--use-http",
        &source,
    ]);
    assert_eq!(
        Server::spawn(serve.env("TMPDIR", "nowhere"))
            .packages()
            .await,
        ["a"]
    );
}

//! Registries that are slow, flaky or particular about how they are asked.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::fixtures::{SECRET, User, package_names};
use super::images::{CONFIGS, Image, layer};
use super::mock::{Mock, Reply, Request};
use super::registry::{holding, is_logged_in, login, reference, with_password};
use crate::support::Outcome;

fn pull(user: &User, registry: &Mock) -> Outcome {
    user.run(&["render", "--use-http", &reference(registry)])
}

fn bearer_challenge(request: &Request) -> Reply {
    let host = request.header("host");
    let challenge = format!(r#"Bearer realm="http://{host}/token",service="test""#);
    Reply::new(401, "").with("www-authenticate", &challenge)
}

#[test]
fn each_of_opms_tls_flags_means_any_certificate_and_then_plain_http() {
    let user = User::new();
    let plain = Mock::start(holding(Image::of("a")));
    let untrusted = Mock::start_tls(holding(Image::of("a")));
    for registry in [plain, untrusted] {
        let render = |flag| {
            let line = format!("opm render {} {flag}", reference(&registry));
            Outcome::of(&mut user.upstream(&line))
        };
        for flag in ["--use-http", "--skip-tls", "--skip-tls-verify"] {
            assert_eq!(package_names(render(flag)), "a", "{flag}");
        }
        render("--debug").fails_with(&[&registry.address.to_string()]);
    }
}

#[test]
fn a_rate_limit_sets_the_delay_and_gets_five_tries() {
    let registry = Mock::start(|_| Reply::new(429, "").with("retry-after", "0"));
    pull(&User::new(), &registry).fails_with(&["trying again in 0ns", "HTTP status 429"]);
    assert_eq!(registry.requests().len(), 5);
}

#[test]
fn a_token_service_that_fails_is_not_taken_for_a_missing_login() {
    for status in [429, 503, 404] {
        let registry = Mock::start(move |request| match request.path.starts_with("/token") {
            true => Reply::new(status, "").with("retry-after", "0"),
            false => bearer_challenge(request),
        });
        let outcome = pull(&User::new(), &registry).fails_with(&[&format!("status {status}")]);
        assert!(!outcome.stderr.contains("requires a login"));
    }
}

#[test]
fn a_token_that_ends_in_mid_pull_is_replaced() {
    let image = Image::of("a");
    let valid_token = AtomicUsize::new(0);
    // Each token is good for one request.
    let registry = Mock::start(move |request| {
        let token = valid_token.load(Ordering::Relaxed).to_string();
        if request.path.starts_with("/token") {
            return Reply::new(200, json!({"access_token": token}).to_string());
        }
        if request.header("authorization") != format!("Bearer {token}") {
            return bearer_challenge(request);
        }
        valid_token.fetch_add(1, Ordering::Relaxed);
        image.answer(request)
    });
    assert_eq!(package_names(pull(&User::new(), &registry)), "a");
    assert_eq!(registry.count("GET", "service=test"), 3);
}

#[test]
fn a_stale_login_gives_way_to_a_good_one() {
    let image = Image::of("a");
    let with_tokens = Mock::start(move |request| match request.header("authorization") {
        "Bearer good" => image.answer(request),
        _ if is_logged_in(request) => Reply::new(200, r#"{"token": "good"}"#),
        _ => bearer_challenge(request),
    });
    let files = [".docker/config.json", ".config/containers/auth.json"];
    for registry in [with_password(), with_tokens] {
        let user = User::new();
        let pull_with = |passwords: [&str; 2]| {
            for (file, password) in files.iter().zip(passwords) {
                let host = registry.address.to_string();
                user.home.write(file, login(&host, password));
            }
            pull(&user, &registry)
        };
        assert_eq!(package_names(pull_with(["stale", SECRET])), "a");
        assert_eq!(package_names(pull_with([SECRET, "stale"])), "a");
        pull_with(["stale", "staler"]).fails_with(&files);
    }
}

#[test]
fn storage_cannot_ask_for_the_registrys_login() {
    let storage = Mock::start(bearer_challenge);
    let location = format!("http://{}/blob", storage.address);
    let image = Image::of("a");
    let registry = Mock::start(move |request| match request.path.contains("/blobs/") {
        true => Reply::new(307, "").with("location", &location),
        false => image.answer(request),
    });
    let user = User::new();
    let config = login(&registry.address.to_string(), SECRET);
    user.home.write(".docker/config.json", config);
    pull(&user, &registry).fails_with(&["HTTP status 401"]);
    assert_eq!(storage.count("GET", "/token"), 0);
}

#[test]
fn a_download_that_is_cut_again_and_again_is_resumed() {
    const CUT_AFTER: usize = 100_000;
    let files = layer().file("padding", "x".repeat(10 * CUT_AFTER));
    let image = Image::new(&[CONFIGS], [files.package("configs/a.json").plain()]);
    let size = image.blobs[0].1.len();
    let bytes_sent = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&bytes_sent);
    let registry = Mock::start(move |request| {
        let mut reply = image.answer(request);
        if !request.path.ends_with(&image.layer()) {
            return reply;
        }
        if let Some(range) = request.header("range").strip_prefix("bytes=") {
            let start: usize = range.trim_end_matches('-').parse().unwrap();
            let range = format!("bytes {start}-{}/{size}", size - 1);
            reply = Reply::new(206, &reply.body[start..]).with("content-range", &range);
        }
        reply.missing = reply.body.len().saturating_sub(CUT_AFTER);
        counter.fetch_add(reply.body.len() - reply.missing, Ordering::Relaxed);
        reply
    });
    assert_eq!(package_names(pull(&User::new(), &registry)), "a");
    assert_eq!(bytes_sent.load(Ordering::Relaxed), size);
}

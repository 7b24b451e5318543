//! Where logins are found: files, their keys, and credential helpers.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::json;

use super::fixtures::{SECRET, User, package_names};
use super::mock::Mock;
use super::registry::{login, with_password};
use crate::support::Outcome;

const DOCKER: &str = ".docker/config.json";
const PODMAN: &str = "run/containers/auth.json";
const CONF: &str = ".config/containers/registries.conf";

/// Pulls with the home folder on the `PATH`, and with `chosen.json` as `REGISTRY_AUTH_FILE`.
fn pull(user: &User, registry: &Mock, flags: &[&str]) -> Outcome {
    let image = format!("{}/team/catalog:v1", registry.address);
    let mut command = user.command(&["render", "--use-http", &image]);
    command
        .args(flags)
        .env("PATH", format!("{}:/usr/bin:/bin", user.home.arg()))
        .env("REGISTRY_AUTH_FILE", "chosen.json");
    Outcome::of(&mut command)
}

fn install_helper(user: &User, name: &str, script: &str) {
    let program = format!("docker-credential-{name}");
    user.home.write(&program, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(user.home.join(&program), PermissionsExt::from_mode(0o755)).unwrap();
}

/// Returns a script that gives the right login, if it is asked for this registry's.
fn answering(registry: &Mock) -> String {
    let answer = json!({"Username": "me", "Secret": SECRET});
    let host = registry.address;
    format!("[ \"$1 $(cat)\" = 'get {host}' ] && echo '{answer}'")
}

fn good_login(registry: &Mock) -> String {
    login(&registry.address.to_string(), SECRET)
}

#[test]
fn a_file_that_lacks_the_host_is_passed_over() {
    let registry = with_password();
    for file in [DOCKER, PODMAN] {
        let user = User::new();
        user.home
            .write("chosen.json", login("other.example", "other"))
            .write(file, good_login(&registry));
        assert_eq!(package_names(pull(&user, &registry, &[])), "a", "{file}");
    }
}

#[test]
fn a_stale_podman_login_does_not_hide_a_good_docker_one() {
    let registry = with_password();
    let user = User::new();
    user.home
        .write(PODMAN, login(&registry.address.to_string(), "stale"))
        .write(DOCKER, good_login(&registry));
    assert_eq!(package_names(pull(&user, &registry, &[])), "a");
}

#[test]
fn authfile_replaces_every_other_place() {
    let registry = with_password();
    let user = User::new();
    install_helper(&user, "test", &answering(&registry));
    user.home
        .write(CONF, "credential-helpers = ['test']")
        .write("chosen.json", good_login(&registry))
        .write("empty.json", "{}");
    pull(&user, &registry, &["--authfile", "empty.json"]).fails_with(&["requires a login"]);
}

#[test]
fn a_faulty_file_is_an_error_only_if_no_other_has_a_login() {
    let registry = with_password();
    let user = User::new();
    user.home.write(DOCKER, "{\n\"auths\": [");
    pull(&user, &registry, &[]).fails_with(&[DOCKER, "line 2"]);
    user.home.write(PODMAN, good_login(&registry));
    let outcome = pull(&user, &registry, &[]);
    assert!(outcome.stderr.contains(DOCKER), "{outcome:?}");
    assert_eq!(package_names(outcome), "a");
}

#[test]
fn the_exact_key_wins_over_a_url() {
    let registry = with_password();
    let user = User::new();
    let auths = json!({
        registry.address.to_string(): {"username": "me", "password": SECRET},
        format!("https://{}", registry.address): {"username": "me", "password": "stale"},
    });
    user.home.write(DOCKER, json!({"auths": auths}).to_string());
    assert_eq!(package_names(pull(&user, &registry, &[])), "a");
}

#[test]
fn the_store_is_asked_without_an_entry_in_auths() {
    let registry = with_password();
    let user = User::new();
    install_helper(&user, "test", &answering(&registry));
    user.home.write(DOCKER, r#"{"credsStore": "test"}"#);
    assert_eq!(package_names(pull(&user, &registry, &[])), "a");
}

#[test]
fn the_helpers_of_registries_conf_replace_the_files_unless_they_name_them() {
    let registry = with_password();
    let user = User::new();
    install_helper(&user, "full", &answering(&registry));
    install_helper(&user, "empty", "echo 'credentials not found'; exit 1");
    let pull_with = |helpers: &str| {
        user.home
            .write(CONF, format!("credential-helpers = [{helpers}]"));
        pull(&user, &registry, &[])
    };
    assert_eq!(package_names(pull_with("'empty', 'full'")), "a");
    user.home.write(DOCKER, good_login(&registry));
    pull_with("'empty'").fails_with(&["requires a login"]);
    for helpers in ["'empty', 'containers-auth.json'", ""] {
        assert_eq!(package_names(pull_with(helpers)), "a", "{helpers}");
    }
}

#[test]
fn a_helper_that_hangs_is_killed_and_the_pull_goes_on() {
    let registry = with_password();
    let user = User::new();
    install_helper(&user, "test", "echo $$ >pid; exec sleep 120");
    user.home
        .write(DOCKER, r#"{"credsStore": "test"}"#)
        .write(PODMAN, good_login(&registry));
    let outcome = pull(&user, &registry, &[]);
    assert!(outcome.stderr.contains("within 10 s"), "{outcome:?}");
    assert_eq!(package_names(outcome), "a");
    let pid = fs::read_to_string(user.home.join("pid")).unwrap();
    assert!(!Path::new("/proc").join(pid.trim()).exists());
}

#[test]
fn an_agent_that_a_helper_leaves_running_is_not_waited_for() {
    let registry = with_password();
    let user = User::new();
    // The agent holds the helper's output open until the test removes its folder.
    let agent = "while [ -e docker-credential-test ]; do sleep 1; done &";
    install_helper(&user, "test", &format!("{agent}\n{}", answering(&registry)));
    user.home.write(DOCKER, r#"{"credsStore": "test"}"#);
    assert_eq!(package_names(pull(&user, &registry, &[])), "a");
}

#[test]
fn a_broken_helper_is_named_and_not_quoted() {
    let registry = with_password();
    let user = User::new();
    install_helper(&user, "garbled", &format!("echo {SECRET}"));
    install_helper(&user, "endless", "exec yes");
    user.home.write(PODMAN, good_login(&registry));
    for (name, cause) in [
        ("absent", "No such file"),
        ("garbled", "not JSON"),
        ("endless", "limit of 1 MiB"),
    ] {
        user.home
            .write(DOCKER, json!({"credsStore": name}).to_string());
        let outcome = pull(&user, &registry, &[]);
        let log = &outcome.stderr;
        assert!(log.contains(&format!("docker-credential-{name}")), "{log}");
        assert!(log.contains(cause) && !log.contains(SECRET), "{log}");
        assert_eq!(package_names(outcome), "a");
    }
}

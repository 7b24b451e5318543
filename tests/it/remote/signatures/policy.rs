//! Finding `policy.json`, and choosing its rule for an image.

use serde_json::json;

use super::fixtures::{Key, POLICY, REGISTRIES_D, Registry, pull, set_storage, user_requiring};
use crate::remote::fixtures::{User, bundle_files};
use crate::remote::images::{BUNDLE, Image, layer, layout};
use crate::support::Outcome;

const ACCEPT_ALL: &str = r#"{"default": [{"type": "insecureAcceptAnything"}]}"#;

fn rejecting_user() -> User {
    user_requiring(json!([{"type": "reject"}]))
}

#[test]
fn a_rejected_image_costs_no_request_under_either_name() {
    let user = rejecting_user();
    let registry = Registry::holding(&Image::of("a"));
    let image = registry.image();
    let words = [&image, "the default of", "policy.json rejects it"];
    for command in ["render", "list", "validate", "serve"] {
        user.run(&[command, "--use-http", &image])
            .fails_with(&words);
    }
    Outcome::of(&mut user.upstream(&format!("opm render --use-http {image}"))).fails_with(&words);
    assert_eq!(registry.mock.requests().len(), 0);
}

#[test]
fn the_bundle_images_of_a_template_are_held_to_the_policy() {
    let user = rejecting_user();
    let files = bundle_files()
        .iter()
        .fold(layer(), |layer, (name, content)| layer.file(name, content));
    let registry = Registry::holding(&Image::new(&[BUNDLE], [files.gzip()]));
    let template =
        json!({"Schema": "olm.semver", "Stable": {"Bundles": [{"Image": registry.image()}]}});
    user.home
        .write("template.json", template.to_string())
        .write("lax.json", ACCEPT_ALL);
    pull(&user, &["template.json"]).fails_with(&[&registry.image(), "rejects it"]);
    pull(&user, &["template.json", "--signature-policy=lax.json"]).succeeds();
}

#[test]
fn the_flag_wins_over_the_variable_and_that_over_the_users_file() {
    let user = rejecting_user();
    let image = Registry::holding(&Image::of("a")).image();
    user.home.write("lax.json", ACCEPT_ALL);
    let run = |flags: &[&str]| {
        let mut command = user.command(&["render", "--use-http", &image]);
        Outcome::of(
            command
                .args(flags)
                .env("CONTAINERS_POLICY_JSON", "lax.json"),
        )
    };
    run(&[]).succeeds();
    run(&["--signature-policy", POLICY]).fails_with(&["rejects it"]);
}

#[test]
fn a_policy_that_is_lost_or_broken_lets_no_image_in() {
    let user = User::new();
    let image = Registry::holding(&Image::of("a")).image();
    pull(&user, &[&image, "--signature-policy=gone.json"])
        .fails_with(&["gone.json", "No such file"]);
    user.home
        .write(POLICY, "{\n\"default\": [{\"type\": \"accept\"}]}");
    pull(&user, &[&image]).fails_with(&["policy.json is not valid", "`accept`", "line 2"]);
    std::fs::remove_file(user.home.join(POLICY)).unwrap();
    std::os::unix::fs::symlink("gone.json", user.home.join(POLICY)).unwrap();
    pull(&user, &[&image]).fails_with(&["policy.json", "No such file"]);
}

#[test]
fn a_broken_policy_is_no_concern_of_a_local_catalog() {
    let user = User::new();
    user.home.write(POLICY, "{");
    let catalog = concat!(env!("CARGO_MANIFEST_DIR"), "/catalogs/example");
    user.run(&["validate", catalog]).succeeds();
}

#[test]
fn only_the_narrowest_scope_applies() {
    let user = User::new();
    let registry = Registry::holding(&Image::of("a"));
    let host = registry.host();
    let accept = json!([{"type": "insecureAcceptAnything"}]);
    let reject = json!([{"type": "reject"}]);
    let mut policy =
        json!({"default": reject, "transports": {"docker": {}, "future": {"": reject}}});
    for near_miss in [
        format!("{host}/tea"),
        format!("{}:v2", registry.repository()),
        "127.0.0.1".to_owned(),
    ] {
        policy["transports"]["docker"][near_miss] = accept.clone();
    }
    user.home.write(POLICY, policy.to_string());
    pull(&user, &[&registry.image()]).fails_with(&["the default of"]);

    let widest_first = [
        String::new(),
        host.clone(),
        format!("{host}/team"),
        registry.repository(),
        registry.image(),
    ];
    for scope in widest_first {
        policy["transports"]["docker"][&scope] = accept.clone();
        user.home.write(POLICY, policy.to_string());
        pull(&user, &[&registry.image()]).succeeds();
        policy["transports"]["docker"][&scope] = reject.clone();
        user.home.write(POLICY, policy.to_string());
        let name = if scope.is_empty() {
            "the docker default".to_owned()
        } else {
            format!("the scope `{scope}`")
        };
        pull(&user, &[&registry.image()]).fails_with(&[&name, "rejects it"]);
    }
}

#[test]
fn every_requirement_must_be_met_and_so_must_the_flag() {
    let [vendor, reviewer, team] = [Key::new(), Key::new(), Key::new()];
    let user = user_requiring(
        json!([{"type": "insecureAcceptAnything"}, vendor.requirement(), reviewer.requirement()]),
    );
    let image = Image::of("a");
    let registry = Registry::holding(&image);
    set_storage(&user, &registry.host(), "use-sigstore-attachments: true");
    user.home.write("team.pub", team.pem());
    let pull_signed_by = |keys: &[&Key]| {
        let attachments: Vec<_> = keys
            .iter()
            .map(|key| key.attachment(&image, &registry.image()))
            .collect();
        registry.attach(&image, &attachments);
        pull(&user, &[&registry.image(), "--verify-key=team.pub"])
    };
    pull_signed_by(&[&vendor, &team]).fails_with(&["sigstoreSigned in the default of"]);
    pull_signed_by(&[&vendor, &reviewer]).fails_with(&["--verify-key asks"]);
    pull_signed_by(&[&vendor, &reviewer, &team]).succeeds();
}

#[test]
fn a_requirement_that_cannot_be_checked_refuses_and_says_why() {
    let image = Registry::holding(&Image::of("a")).image();
    let fulcio = json!({"caPath": "ca", "oidcIssuer": "https://example.com", "subjectEmail": "a@example.com"});
    for (requirement, words) in [
        (
            json!({"type": "sigstoreSigned", "fulcio": fulcio, "rekorPublicKeyPath": "r"}),
            "Fulcio",
        ),
        (
            json!({"type": "sigstoreSigned", "pki": {"caRootsPath": "ca"}}),
            "pki",
        ),
        (
            json!({"type": "signedBy", "keyType": "X509Certificates", "keyPath": "k"}),
            "keyType",
        ),
        (
            json!({"type": "signedBaseLayer", "baseLayerIdentity": {"type": "matchExact"}}),
            "base layer",
        ),
    ] {
        pull(&user_requiring(json!([requirement])), &[&image]).fails_with(&[words, "cannot check"]);
    }
}

#[test]
fn a_layout_is_judged_by_its_real_path_and_cannot_be_signed() {
    let user = rejecting_user();
    let folder = layout(&[("v1", &Image::of("a"))]);
    std::os::unix::fs::symlink(folder.path(), user.home.join("link")).unwrap();
    pull(&user, &["link"]).fails_with(&["rejects it"]);

    let real = folder.path().canonicalize().unwrap();
    let scopes = json!({real.to_str().unwrap(): [{"type": "insecureAcceptAnything"}]});
    let policy = json!({"default": [{"type": "reject"}], "transports": {"oci": scopes}});
    user.home
        .write(POLICY, policy.to_string())
        .write("key.pub", Key::new().pem());
    pull(&user, &["link"]).succeeds();
    pull(&user, &["link", "--verify-key=key.pub"]).fails_with(&["none is read from an OCI layout"]);
}

#[test]
fn settings_and_keys_may_be_saved_on_windows() {
    let user = User::new();
    let key = Key::new();
    let image = Image::of("a");
    let registry = Registry::holding(&image);
    registry.attach(&image, &[key.attachment(&image, &registry.image())]);
    let policy = json!({"default": [{"type": "sigstoreSigned", "keyPath": "key.pub"}]});
    let storage = format!(
        "docker:\n  {}:\n    use-sigstore-attachments: true\n",
        registry.host()
    );
    for (name, text) in [
        (POLICY, format!("{policy:#}")),
        (REGISTRIES_D, storage),
        ("key.pub", key.pem()),
    ] {
        user.home
            .write(name, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    pull(&user, &[&registry.image()]).succeeds();
}

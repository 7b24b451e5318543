//! Where signatures are looked for: `registries.d`, lookaside stores and mirrors.

use serde_json::json;

use super::fixtures::{
    Attachment, Key, POLICY, REGISTRIES_D, Registry, base64, digest_of, pull, set_storage,
    user_requiring,
};
use crate::remote::fixtures::User;
use crate::remote::images::Image;

/// Returns the path of a signature in a lookaside store.
fn stored_at(image: &Image, number: usize) -> String {
    let digest = digest_of(image).replace(':', "=");
    format!("/store/team/catalog@{digest}/signature-{number}")
}

fn stored(attachment: &Attachment) -> String {
    let json =
        json!({"payload": base64(&attachment.payload), "annotations": attachment.annotations});
    format!("\0sigstore-json\n{json}")
}

#[test]
fn each_setting_comes_from_the_narrowest_scope_that_has_it() {
    let key = Key::new();
    let user = user_requiring(json!([key.requirement()]));
    let image = Image::of("a");
    let registry = Registry::holding(&image);
    registry.attach(&image, &[key.attachment(&image, &registry.image())]);
    let pull_with = |for_repository: &str| {
        let text = format!(
            "docker:\n  {}: {{use-sigstore-attachments: true}}\n  {}: {{{for_repository}}}\n",
            registry.host(),
            registry.repository()
        );
        user.home.write(REGISTRIES_D, text);
        pull(&user, &[&registry.image()])
    };
    pull_with("lookaside: 'file:///none'").succeeds();
    pull_with("use-sigstore-attachments: false").fails_with(&["set use-sigstore-attachments"]);
}

#[test]
fn a_mistake_in_registries_d_is_told_with_its_file_and_place() {
    let user = user_requiring(json!([Key::new().requirement()]));
    let registry = Registry::holding(&Image::of("a"));
    let host = registry.host();
    for (section, words) in [
        ("lookaside: a: b", "line 3"),
        (
            "use-sigstore-attachments: [true]",
            "must be true or false, not a list",
        ),
        (
            "lookaside: /var/signatures",
            "not an http, https or file URL",
        ),
    ] {
        set_storage(&user, &host, section);
        pull(&user, &[&registry.image()]).fails_with(&["test.yaml", words]);
    }
    user.home.write(
        &REGISTRIES_D.replace("test", "other"),
        format!("docker:\n  {host}:\n"),
    );
    pull(&user, &[&registry.image()]).fails_with(&["other.yaml and", "test.yaml have", &host]);
}

#[test]
fn a_lookaside_store_is_read_up_to_its_first_gap() {
    let key = Key::new();
    let user = user_requiring(json!([key.requirement()]));
    let image = Image::of("a");
    let registry = Registry::holding(&image);
    set_storage(
        &user,
        &registry.host(),
        &format!("sigstore: http://{}/store/", registry.host()),
    );
    let signature = stored(&key.attachment(&image, &registry.image()));
    registry.answer(&stored_at(&image, 2), 200, signature);
    pull(&user, &[&registry.image()]).fails_with(&["found none"]);
    registry.answer(&stored_at(&image, 1), 200, "\0sigstore-json\n{");
    pull(&user, &[&registry.image()]).succeeds();
}

#[test]
fn a_store_that_forbids_one_path_is_still_asked_for_the_next() {
    let key = Key::new();
    let user = user_requiring(json!([key.requirement()]));
    let image = Image::of("a");
    let index = Image::index(&[("linux/amd64", image.clone())]);
    let registry = Registry::holding(&index);
    set_storage(
        &user,
        &registry.host(),
        &format!("lookaside: http://{}/store", registry.host()),
    );
    registry.answer(&stored_at(&index, 1), 403, "");
    pull(&user, &[&registry.image()]).fails_with(&["the lookaside store cannot be read"]);
    let signature = stored(&key.attachment(&image, &registry.image()));
    registry.answer(&stored_at(&image, 1), 200, signature);
    pull(&user, &[&registry.image()]).succeeds();
}

#[test]
fn a_mirror_must_have_a_signature_for_the_original_name_or_is_passed_over() {
    let key = Key::new();
    let user = User::new();
    let image = Image::of("a");
    let [origin, mirror] = [Registry::holding(&image), Registry::holding(&image)];
    let conf = format!(
        "[[registry]]\nlocation = \"{}\"\n[[registry.mirror]]\nlocation = \"{}\"\n",
        origin.host(),
        mirror.host()
    );
    let scopes = json!({origin.host(): [key.requirement()]});
    let policy =
        json!({"default": [{"type": "insecureAcceptAnything"}], "transports": {"docker": scopes}});
    let section = json!({"use-sigstore-attachments": true});
    let storage = json!({"docker": {origin.host(): section, mirror.host(): section}});
    user.home
        .write(".config/containers/registries.conf", conf)
        .write(POLICY, policy.to_string())
        .write(REGISTRIES_D, storage.to_string());

    mirror.attach(&image, &[key.attachment(&image, &mirror.image())]);
    pull(&user, &[&origin.image()]).fails_with(&["another name", "found none"]);
    let signature = [key.attachment(&image, &origin.image())];
    origin.attach(&image, &signature);
    pull(&user, &[&origin.image()]).succeeds();
    assert_eq!(mirror.mock.count("GET", &image.layer()), 0);
    mirror.attach(&image, &signature);
    pull(&user, &[&origin.image()]).succeeds();
    assert_eq!(mirror.mock.count("GET", &image.layer()), 1);
}

//! How the bundle images of a template are pulled and kept.

use std::collections::BTreeSet;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use super::{bundle_files, opm, semver_template};
use crate::remote::fixtures::{User, documents};
use crate::remote::images::{BUNDLE, Image, layer};
use crate::remote::mock::{Mock, Reply};

/// A test fails after this long, and does not hang, if the other pull never starts.
const GIVE_UP_AFTER: Duration = Duration::from_secs(20);

fn bundle_image(version: &str) -> Image {
    let mut files = layer();
    for (name, content) in bundle_files(version) {
        files = files.file(name, content);
    }
    Image::new(&[(BUNDLE.0, "a")], [files.gzip()])
}

fn user_with_template(images: &[String]) -> User {
    let user = User::new();
    user.home
        .write("template.json", semver_template(images).to_string());
    user
}

#[test]
fn images_are_pulled_at_the_same_time() {
    let asked = Arc::new((Mutex::new(BTreeSet::new()), Condvar::new()));
    // Each registry answers only once both have been asked.
    let images = ["1.0.0", "1.1.0"].map(|version| {
        let image = bundle_image(version);
        let asked = Arc::clone(&asked);
        let registry = Mock::start(move |request| {
            let (versions, changed) = &*asked;
            let mut versions = versions.lock().unwrap();
            versions.insert(version);
            changed.notify_all();
            let waited = changed.wait_timeout_while(versions, GIVE_UP_AFTER, |all| all.len() < 2);
            if waited.unwrap().1.timed_out() {
                return Reply::new(404, "");
            }
            image.answer(request)
        });
        format!("{}/a:v1", registry.address)
    });
    let user = user_with_template(&images);
    let rendered = documents(user.run(&["render", "template.json", "--use-http"]));
    let pulled: Vec<&str> = rendered
        .iter()
        .filter_map(|document| document["image"].as_str())
        .collect();
    assert_eq!(pulled, images);
}

#[test]
fn a_failure_names_the_first_image_and_starts_no_more_pulls() {
    let registry = Mock::start(|request| Image::default().answer(request));
    let missing = format!("sha256:{}", "0".repeat(64));
    let images: Vec<String> = (0..30)
        .map(|number| format!("{}/a{number}@{missing}", registry.address))
        .collect();
    user_with_template(&images)
        .run(&["render", "template.json", "--use-http"])
        .fails_with(&[&images[0]]);
    assert!((1..=6).contains(&registry.count("GET", "/manifests/")));
}

#[test]
fn with_a_cache_no_layer_is_downloaded_twice() {
    let image = bundle_image("1.0.0");
    let layer = image.layer();
    let registry = Mock::start(move |request| image.answer(request));
    let user = user_with_template(&[format!("{}/a:v1", registry.address)]);
    let arguments = ["template.json", "--use-http", "--cache-dir=cache"];

    let first = user.run(&[&["render"], &arguments[..]].concat()).succeeds();
    user.run(&[&["validate"], &arguments[..]].concat())
        .succeeds();
    let again = opm(&user, &format!("render-template {}", arguments.join(" ")));
    assert_eq!(again.succeeds().stdout, first.stdout);
    assert_eq!(registry.count("GET", &layer), 1);
}

#[test]
fn opm_migrates_the_bundles_that_it_pulls_if_asked() {
    let image = bundle_image("1.0.0");
    let registry = Mock::start(move |request| image.answer(request));
    let user = user_with_template(&[format!("{}/a:v1", registry.address)]);
    for (level, kind) in [("none", "olm.bundle.object"), ("all", "olm.csv.metadata")] {
        let line = format!("render-template template.json --use-http --migrate-level={level}");
        let bundle = documents(opm(&user, &line)).pop().unwrap();
        assert_eq!(bundle["properties"][1]["type"], kind);
    }
}

//! The substitutes template, opm's template commands, pulling a template's images, and the schema.

mod convert;
mod findings;
mod pulls;
mod render;
mod schema;
mod substitutes;

use std::fs::File;

use serde_json::{Value, json};

use crate::remote::fixtures::{User, csv};
use crate::support::Outcome;

/// Returns the files of a bundle of package `a`. The version may end in a release, as `1.0.0-2`.
fn bundle_files(version: &str) -> [(&'static str, String); 2] {
    let csv = match version.split_once('-') {
        Some((plain, release)) => csv(
            &format!("a-v{version}"),
            json!({"version": plain, "release": release}),
        ),
        None => csv(&format!("a.v{version}"), json!({"version": version})),
    };
    let annotations = json!({"annotations": {
        "operators.operatorframework.io.bundle.package.v1": "a",
        "operators.operatorframework.io.bundle.channels.v1": "stable",
    }});
    [
        ("manifests/csv.json", csv.to_string()),
        ("metadata/annotations.yaml", annotations.to_string()),
    ]
}

/// Makes a user who has a bundle folder for each version, named after it.
fn user_with_bundles(versions: &[&str]) -> User {
    let user = User::new();
    for version in versions {
        for (name, content) in bundle_files(version) {
            user.home.write(&format!("{version}/{name}"), content);
        }
    }
    user
}

fn semver_template(images: &[impl AsRef<str>]) -> Value {
    let bundles: Vec<Value> = images
        .iter()
        .map(|image| json!({"image": image.as_ref()}))
        .collect();
    json!({"schema": "olm.semver", "stable": {"bundles": bundles}})
}

fn opm(user: &User, line: &str) -> Outcome {
    Outcome::of(&mut user.upstream(&format!("opm alpha {line}")))
}

/// Runs `opm alpha` with one of the user's files as stdin.
fn opm_reading(user: &User, line: &str, file: &str) -> Outcome {
    let stdin = File::open(user.home.join(file)).unwrap();
    Outcome::of(user.upstream(&format!("opm alpha {line}")).stdin(stdin))
}

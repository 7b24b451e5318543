use super::*;

fn template(versions: &[&str], template: &Value) -> (Folder, String) {
    let folder = Folder::new();
    for version in versions {
        let mut csv = csv("a", version);
        csv["spec"]["description"] = format!("Release {version}").into();
        write_bundle(&folder, &csv, "unused");
    }
    let path = folder
        .write("template.yaml", yaml(std::slice::from_ref(template)))
        .join("template.yaml")
        .display()
        .to_string();
    (folder, path)
}

fn tier(versions: &[&str]) -> Value {
    json!({"Bundles": versions.iter().map(|version| json!({"Image": format!("./{version}")})).collect::<Vec<_>>()})
}

#[test]
fn a_basic_template_has_its_bundles_filled_in_and_is_judged_as_file_based() {
    let basic = |entries| {
        let package = json!({"schema": "olm.package", "name": "a", "defaultChannel": "stable"});
        let [one, two] =
            ["1.0.0", "2.0.0"].map(|folder| json!({"schema": "olm.bundle", "image": folder}));
        let entries = [two, one, channel("a", "stable", entries), package];
        template(
            &["1.0.0", "2.0.0"],
            &json!({"schema": "olm.template.basic", "entries": entries}),
        )
    };
    let (_folder, path) = basic("1.0.0; 2.0.0 replaces 1.0.0");
    let names: Vec<_> = render(&[&path])
        .iter()
        .map(|document| document["name"].clone())
        .collect();
    assert_eq!(
        (json!(names), codes(&[&path])),
        (json!(["a", "stable", "a.v1.0.0", "a.v2.0.0"]), vec![])
    );
    assert_eq!(codes(&[&basic("1.0.0; 2.0.0").1]), ["several-heads"]);
}

#[test]
fn a_semver_template_links_the_highest_of_each_minor_version() {
    let versions = ["1.0.0", "1.0.1", "1.1.0", "1.1.1", "2.0.0"];
    let semver = json!({
        "Schema": "olm.semver", "GenerateMajorChannels": true, "GenerateMinorChannels": true,
        "Candidate": tier(&versions), "Stable": tier(&["1.1.0", "1.0.0"]),
    });
    let (_folder, path) = template(&versions, &semver);
    let documents = render(&[&path]);
    assert_eq!(
        (
            &documents[0]["defaultChannel"],
            &documents[0]["description"]
        ),
        (&json!("stable-v1.1"), &json!("Release 1.1.0"))
    );
    let expected = [
        (
            "candidate-v1",
            "1.0.0; 1.0.1 skips 1.0.0; 1.1.0; 1.1.1 replaces 1.0.1 skips 1.0.0 skips 1.1.0",
        ),
        ("candidate-v1.0", "1.0.0; 1.0.1 skips 1.0.0"),
        (
            "candidate-v1.1",
            "1.1.0; 1.1.1 replaces 1.0.1 skips 1.0.0 skips 1.1.0",
        ),
        ("candidate-v2", "2.0.0"),
        ("candidate-v2.0", "2.0.0"),
        ("stable-v1", "1.0.0; 1.1.0 replaces 1.0.0"),
        ("stable-v1.0", "1.0.0"),
        ("stable-v1.1", "1.1.0 replaces 1.0.0"),
    ];
    assert_eq!(
        of_schema(&documents, "olm.channel"),
        expected.map(|(name, entries)| channel("a", name, entries))
    );
}

#[test]
fn a_semver_template_takes_no_edge_from_a_csv() {
    let semver = json!({"schema": "olm.semver", "stable": tier(&["1.1.0"])});
    let (folder, path) = template(&[], &semver);
    let entry = "1.1.0 replaces 1.0.0 skips 1.0.1 skipRange <1.1.0";
    write_bundle(&folder, &csv("a", entry), "unused");
    assert_eq!(channels(&[&path]), [channel("a", "stable-v1.1", "1.1.0")]);
}

#[test]
fn a_faulty_template_is_refused_at_the_line() {
    let cases = [
        (json!({"schema": "olm.semver"}), "has no bundles"),
        (
            json!({"schema": "olm.template.substitutes"}),
            "has no `entries`",
        ),
        (
            json!({"schema": "olm.semver", "stabel": {}, "fast": tier(&["1.0.0"])}),
            "no key `stabel`",
        ),
        (
            json!({"schema": "olm.semver", "defaultChannelTypePreference": "major", "fast": tier(&["1.0.0"])}),
            "generate those",
        ),
        (
            json!({"schema": "olm.semver", "fast": tier(&["9.0.0"])}),
            "neither a bundle image nor a bundle folder",
        ),
        (
            json!({"schema": "olm.semver", "fast": tier(&["1.0.0", "1.0.0+1"])}),
            "the same version",
        ),
        (
            json!({"schema": "olm.template.basic", "entries": [{"schema": "olm.bundle", "image": "1.0.0", "package": "a"}]}),
            "`package`",
        ),
    ];
    for (faulty, words) in cases {
        run(&["render", &template(&["1.0.0", "1.0.0+1"], &faulty).1])
            .fails_with(&[words, ".yaml:"]);
    }
}

#[tokio::test]
async fn a_bundle_folder_that_goes_missing_is_not_pulled_though_its_name_could_be_an_image() {
    let registry = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let host = registry.local_addr().unwrap().to_string();
    let name = format!("{host}/bundle:v1");
    let semver = json!({"schema": "olm.semver", "stable": {"bundles": [{"image": name}]}});
    let (folder, path) = template(&["1.0.0"], &semver);
    std::fs::create_dir(folder.join(&host)).unwrap();
    std::fs::rename(folder.join("1.0.0"), folder.join(&name)).unwrap();
    let server = crate::support::Server::start(&[&path]);

    std::fs::remove_dir_all(folder.join(&host)).unwrap();
    server.signal("HUP");
    server
        .logs("neither a bundle image nor a bundle folder", 1)
        .await;
    registry.set_nonblocking(true).unwrap();
    assert!(registry.accept().is_err());
}

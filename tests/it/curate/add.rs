//! `opshelf add`, and the care that it shares with `filter` and `render` for a user's files.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::{channels, files};
use crate::support::{Folder, Outcome, opshelf, package, package_with, run, yaml};

const LINE: &str = "1.0.0; 1.2.0 replaces 1.0.0";

/// Makes a bundle folder of package `name`. `spec` adds to its CSV.
pub fn bundle_of(name: &str, version: &str, channels: &str, mut spec: Value) -> Folder {
    spec["version"] = version.into();
    spec["displayName"] = "Example".into();
    let csv = json!({
        "apiVersion": "operators.coreos.com/v1alpha1", "kind": "ClusterServiceVersion",
        "metadata": {"name": format!("{name}.v{version}")}, "spec": spec,
    });
    let annotations = json!({"annotations": {
        "operators.operatorframework.io.bundle.mediatype.v1": "registry+v1",
        "operators.operatorframework.io.bundle.package.v1": name,
        "operators.operatorframework.io.bundle.channels.v1": channels,
        "operators.operatorframework.io.bundle.channel.default.v1": channels.rsplit(',').next(),
    }});
    let folder = Folder::new();
    folder
        .write("manifests/csv.yaml", yaml(&[csv]))
        .write("metadata/annotations.yaml", yaml(&[annotations]));
    folder
}

fn next() -> Folder {
    bundle_of("a", "2.0.0", "stable", json!({"replaces": "a.v1.2.0"}))
}

fn add(bundle: &Folder, catalog: &Folder, args: &[&str]) -> Outcome {
    let image = "registry.example.com/{{.Package}}:v{{.Version}}";
    run(&[
        &[
            "add",
            bundle.arg(),
            "--to",
            catalog.arg(),
            "--image-template",
            image,
        ],
        args,
    ]
    .concat())
}

/// Tells whether `new` is `old` with text put in, and none taken out.
pub fn only_grew(old: &str, new: &str) -> bool {
    let mut lines = new.split_inclusive('\n');
    old.split_inclusive('\n')
        .all(|line| lines.any(|other| other == line))
}

#[test]
fn a_release_goes_in_with_the_right_edges() {
    let cases: [(&str, Value, &[&str], &str); _] = [
        (
            "2.0.0",
            json!({"replaces": "a.v1.2.0"}),
            &[],
            "1.0.0; 1.2.0 replaces 1.0.0; 2.0.0 replaces 1.2.0",
        ),
        (
            "2.0.0",
            json!({}),
            &[],
            "1.0.0; 1.2.0 replaces 1.0.0; 2.0.0 replaces 1.2.0",
        ),
        (
            "1.1.0",
            json!({}),
            &[],
            "1.0.0; 1.1.0 replaces 1.0.0; 1.2.0 replaces 1.1.0",
        ),
        (
            "0.9.0",
            json!({}),
            &[],
            "0.9.0; 1.0.0 replaces 0.9.0; 1.2.0 replaces 1.0.0",
        ),
        (
            "2.0.0",
            json!({"skips": ["a.v1.2.0"]}),
            &[],
            "1.0.0; 1.2.0 replaces 1.0.0; 2.0.0 replaces 1.0.0 skips 1.2.0",
        ),
        (
            "2.0.0",
            json!({"replaces": "x"}),
            &["--mode", "semver"],
            "1.0.0; 1.2.0 replaces 1.0.0; 2.0.0 replaces 1.2.0",
        ),
        (
            "1.2.1",
            json!({}),
            &["--mode", "semver-skippatch"],
            "1.0.0; 1.2.0 replaces 1.0.0; 1.2.1 replaces 1.0.0 skips 1.2.0",
        ),
        (
            "2.0.0",
            json!({"replaces": "x"}),
            &["--replaces", "a.v1.0.0", "--skips", "a.v1.2.0"],
            "1.0.0; 1.2.0 replaces 1.0.0; 2.0.0 replaces 1.0.0 skips 1.2.0",
        ),
    ];
    for (version, spec, args, expected) in cases {
        let catalog = Folder::of(&package("a", LINE));
        add(&bundle_of("a", version, "stable", spec), &catalog, args).succeeds();
        assert_eq!(
            channels(catalog.arg(), "a"),
            [format!("stable: {expected}")],
            "{version} {args:?}"
        );
    }
}

#[test]
fn a_release_joins_each_of_its_channels_and_can_be_promoted_later() {
    let catalog = Folder::of(&package_with("a", &[("stable", "1.0.0"), ("fast", LINE)]));
    let bundle = bundle_of("a", "2.0.0", "fast,v2", json!({"replaces": "a.v1.2.0"}));
    assert!(
        add(&bundle, &catalog, &[])
            .succeeds()
            .stderr
            .contains("the default channel is still `stable`")
    );
    add(
        &bundle,
        &catalog,
        &["--channel", "stable", "--default-channel", "v2"],
    )
    .succeeds();
    let fast = format!("fast: {LINE}; 2.0.0 replaces 1.2.0");
    assert_eq!(
        channels(catalog.arg(), "a"),
        [
            "v2: 2.0.0 replaces 1.2.0",
            &fast,
            "stable: 1.0.0; 2.0.0 replaces 1.0.0 skips 1.2.0"
        ]
    );
    run(&["validate", catalog.arg()]).succeeds();
}

#[test]
fn a_new_package_gets_a_folder_in_the_format_of_the_others() {
    let bundle = bundle_of(
        "b",
        "1.0.0",
        "alpha,beta",
        json!({"icon": [{"base64data": "aWNvbg==", "mediatype": "image/png"}]}),
    );
    for (catalog, file) in [
        (Folder::of(&package("a", LINE)), "b/catalog.json"),
        (Folder::new(), "b/catalog.yaml"),
    ] {
        add(&bundle, &catalog, &[]).succeeds();
        assert_eq!(
            channels(catalog.arg(), "b"),
            ["beta: 1.0.0", "alpha: 1.0.0"]
        );
        assert!(
            fs::read_to_string(catalog.join(file))
                .unwrap()
                .contains("aWNvbg==")
        );
        run(&["validate", "--strict", catalog.arg()]).succeeds();
    }
}

#[test]
fn yaml_keeps_every_line_and_comment() {
    let [_, _, first, second] = &package("a", LINE)[..] else {
        unreachable!()
    };
    let clean = format!(
        "# Ours.\nschema: olm.package\nname: a\ndefaultChannel: stable # for now\n--- # the channel\nschema: olm.channel\n\
         entries:\n  # the first\n  - name: a.v1.0.0\n  - name: \"a.v1.2.0\" # the head\n    replaces: a.v1.0.0\n\n\
         # keys in any order\npackage: a\nname: stable\n---\n{}\n# The end.\n",
        yaml(&[first.clone(), second.clone()])
    );
    for old in [
        clean.clone(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
    ] {
        let catalog = Folder::new();
        catalog.write("a/index.YML", &old);
        add(&next(), &catalog, &[]).succeeds();
        let new = fs::read_to_string(catalog.join("a/index.YML")).unwrap();
        assert!(only_grew(&old, &new), "{new}");
        assert_eq!(
            new.contains("\r\n"),
            !new.replace("\r\n", "").contains('\n'),
            "{new:?}"
        );
        let entry = "    replaces: a.v1.0.0\n  - name: a.v2.0.0\n    replaces: a.v1.2.0\n\n# keys";
        assert!(
            new.replace('\r', "").contains(entry) && new.contains("olm.csv.metadata"),
            "{new}"
        );

        add(
            &next(),
            &catalog,
            &["--channel", "4.10", "--default-channel", "4.10"],
        )
        .succeeds();
        assert!(
            fs::read_to_string(catalog.join("a/index.YML"))
                .unwrap()
                .contains("defaultChannel: '4.10' # for now")
        );
        assert_eq!(channels(catalog.arg(), "a").len(), 2);
    }
}

#[test]
fn json_keeps_its_layout() {
    let pretty = |document: &Value| serde_json::to_string_pretty(document).unwrap() + "\n";
    let line = |document: &Value| format!("{document}\n");
    let styles: [&dyn Fn(&Value) -> String; 3] = [
        &pretty,
        &|document| pretty(document).replace("  ", "\t"),
        &line,
    ];
    for style in styles {
        let documents = [package("a", LINE), package("z", "1.0.0")].concat();
        let catalog = Folder::new();
        catalog.write(
            "index.json",
            documents.iter().map(style).collect::<String>(),
        );
        add(&next(), &catalog, &[]).succeeds();
        let new = fs::read_to_string(catalog.join("index.json")).unwrap();
        let read: Vec<Value> = serde_json::Deserializer::from_str(&new)
            .into_iter()
            .map(Result::unwrap)
            .collect();
        let shape = |text: &str| (text.len(), text.lines().count());
        assert_eq!(
            shape(&new),
            shape(&read.iter().map(style).collect::<String>()),
            "{new}"
        );
        assert_eq!(
            (read.len(), &read[4]["name"]),
            (documents.len() + 1, &json!("a.v2.0.0"))
        );
        assert!(
            documents
                .iter()
                .filter(|document| document["name"] != "stable")
                .all(|document| new.contains(&style(document)))
        );
    }
}

#[test]
fn a_change_to_a_channel_in_flow_style_leaves_the_other_documents_alone() {
    let documents = package("a", LINE);
    let catalog = Folder::new();
    let old = yaml(&documents).replace("---\n", "# kept\n---\n");
    catalog.write("catalog.yaml", old.trim_end());
    add(&next(), &catalog, &[]).succeeds();
    let new = fs::read_to_string(catalog.join("catalog.yaml")).unwrap();
    assert!(
        old.split("---\n")
            .enumerate()
            .all(|(at, document)| at == 1 || new.contains(document)),
        "{new}"
    );
    assert_eq!(
        channels(catalog.arg(), "a"),
        [format!("stable: {LINE}; 2.0.0 replaces 1.2.0")]
    );
}

#[test]
fn a_file_for_each_bundle_stays_so_and_links_and_modes_are_kept() {
    let catalog = Folder::new();
    let outside = Folder::new();
    let documents = package("a", LINE);
    catalog
        .write_json("a/bundles/1.json", &documents[2..3])
        .write_json("a/bundles/2.json", &documents[3..]);
    outside.write_json("graph.json", &documents[..2]);
    fs::set_permissions(
        outside.join("graph.json"),
        fs::Permissions::from_mode(0o640),
    )
    .unwrap();
    std::os::unix::fs::symlink(outside.join("graph.json"), catalog.join("a/graph.json")).unwrap();

    catalog.write(".indexignore", "a.v*");
    let before = files(catalog.path());
    add(&next(), &catalog, &[]).fails_with(&["`.indexignore` would hide it"]);
    assert_eq!((files(catalog.path()), outside.names().len()), (before, 1));

    fs::remove_file(catalog.join(".indexignore")).unwrap();
    add(&next(), &catalog, &[]).succeeds();
    assert!(
        catalog.join("a/bundles/a.v2.0.0.json").exists()
            && catalog.join("a/graph.json").is_symlink()
    );
    assert_eq!(
        outside
            .join("graph.json")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o640
    );
    run(&["validate", catalog.arg()]).succeeds();
}

#[test]
fn a_dry_run_and_a_second_run_change_nothing() {
    let catalog = Folder::of(&package("a", LINE));
    let before = files(catalog.path());
    let patch = add(&next(), &catalog, &["--dry-run"]).succeeds().stdout;
    assert_eq!(files(catalog.path()), before);
    add(&next(), &catalog, &[]).succeeds();
    let after = files(catalog.path());
    let new_side = patch
        .lines()
        .skip(3)
        .filter_map(|line| line.strip_prefix(['+', ' ']));
    assert_eq!(patch.lines().nth(2), Some("@@ -1,4 +1,5 @@"));
    assert_eq!(
        new_side
            .map(|line| format!("{line}\n"))
            .collect::<String>()
            .as_bytes(),
        after[&catalog.join("catalog.json")]
    );

    assert!(
        add(&next(), &catalog, &[])
            .succeeds()
            .stderr
            .contains("nothing to change")
    );
    assert_eq!(files(catalog.path()), after);
}

#[test]
fn what_would_break_the_package_is_refused_and_nothing_is_written() {
    let catalog = Folder::of(&package("a", LINE));
    catalog.write(
        "utf16.yaml",
        format!("\u{feff}{}", yaml(&package("u", "1.0.0")))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    catalog.write("mac.yaml", yaml(&package("m", "1.0.0")).replace('\n', "\r"));
    let before = files(catalog.path());
    let cases = [
        (bundle_of("m", "2.0.0", "stable", json!({})), "CR alone"),
        (
            bundle_of("a", "2.0.0", "stable", json!({"replaces": "a.v1.0.0"})),
            "2 heads",
        ),
        (
            bundle_of("a", "2.0.0", "stable", json!({"replaces": "a.v1.9.0"})),
            "--replaces",
        ),
        (
            bundle_of("a", "1.2.0", "stable", json!({})),
            "has `a.v1.2.0` already, with other contents",
        ),
        (bundle_of("u", "2.0.0", "stable", json!({})), "UTF-16"),
    ];
    for (bundle, words) in cases {
        add(&bundle, &catalog, &[]).fails_with(&[words]);
    }
    add(&next(), &catalog, &["--default-channel", "fast"])
        .fails_with(&["`fast` of package `a` does not exist"]);
    add(&next(), &next(), &[]).fails_with(&["not a file-based catalog"]);
    add(&catalog, &catalog, &[]).fails_with(&["not one bundle"]);
    let steering = bundle_of("../out", "1.0.0", "stable", json!({}));
    run(&[
        "add",
        steering.arg(),
        "--to",
        catalog.join("inner").to_str().unwrap(),
    ])
    .fails_with(&["../out"]);
    assert_eq!((files(catalog.path()), catalog.names().len()), (before, 3));
}

#[test]
fn several_at_once_lose_nothing() {
    let catalog = Folder::of(&package("a", LINE));
    let bundles =
        ["2.0.0", "3.0.0", "4.0.0"].map(|version| bundle_of("a", version, "stable", json!({})));
    let start = |bundle: &Folder| {
        opshelf(&["add", bundle.arg(), "--to", catalog.arg()])
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut child in bundles.each_ref().map(start) {
        assert!(child.wait().unwrap().success());
    }
    let line =
        format!("stable: {LINE}; 2.0.0 replaces 1.2.0; 3.0.0 replaces 2.0.0; 4.0.0 replaces 3.0.0");
    assert_eq!(channels(catalog.arg(), "a"), [line]);
}

#[test]
#[ignore = "needs patch"]
fn the_patch_of_a_dry_run_gives_the_same_files() {
    let documents = package("a", LINE);
    let [written, patched] = [(); 2].map(|()| {
        let root = Folder::new();
        // The last line has no line end, and each bundle has a file to itself.
        root.write("catalog/graph.yaml", yaml(&documents[..2]).trim_end());
        root.write_json("catalog/1.json", &documents[2..3]);
        root.write_json("catalog/2.json", &documents[3..]);
        root
    });
    let bundle = bundle_of("a", "1.1.0", "stable,fast", json!({}));
    let args = [
        "add",
        bundle.arg(),
        "--to",
        "catalog",
        "--default-channel",
        "fast",
    ];
    Outcome::of(opshelf(&args).current_dir(written.path())).succeeds();
    let dry_run = Outcome::of(opshelf(&args).arg("--dry-run").current_dir(patched.path()));
    patched.write("change.patch", dry_run.succeeds().stdout);
    let mut patch = Command::new("patch");
    patch.args(["-p0", "--fuzz=0", "-i", "change.patch"]);
    Outcome::of(patch.current_dir(patched.path())).succeeds();

    let contents = |root: &Folder| Vec::from_iter(files(&root.join("catalog")).into_values());
    assert_eq!(contents(&written).len(), 4);
    assert!(contents(&patched) == contents(&written));
}

#[test]
fn a_replaced_file_keeps_its_owner_and_mode() {
    let source = Folder::of(&package("a", LINE));
    let catalog = Folder::new();
    run(&["render", source.arg(), "--to", catalog.arg()]).succeeds();
    let file = catalog.join("a/catalog.json");
    // Only root can give the file away. For any other user, this tests the mode alone.
    let _ = chown(&file, Some(1234), Some(1234));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    let owner_and_mode = || {
        let metadata = file.metadata().unwrap();
        (metadata.uid(), metadata.gid(), metadata.mode())
    };
    let before = owner_and_mode();

    add(&next(), &catalog, &[]).succeeds();
    assert_eq!(owner_and_mode(), before);
    run(&[
        "filter",
        source.arg(),
        "--keep",
        "a",
        "--force",
        "--to",
        catalog.arg(),
    ])
    .succeeds();
    assert_eq!(owner_and_mode(), before);
}

#[test]
fn filter_does_not_replace_its_own_source() {
    let root = Folder::new();
    root.write_json("c/a/catalog.json", &package("a", LINE));
    root.write_json("c/b/catalog.json", &package("b", LINE));
    let template = json!({"schema": "olm.template.basic", "entries": package("a", LINE)});
    root.write_json("template/catalog.json", &[template]);
    fs::create_dir(root.join("links")).unwrap();
    std::os::unix::fs::symlink("../c/a/catalog.json", root.join("links/a.json")).unwrap();
    let before = files(root.path());
    let cases = [
        ("c", "c"),
        ("c/a", "c/../c"),
        ("c/a/catalog.json", "c"),
        ("c", "c/b"),
        ("links", "c"),
        ("template/catalog.json", "template"),
    ];
    for (source, to) in cases {
        let mut command = opshelf(&["filter", source, "--keep", "a", "--force", "--to", to]);
        Outcome::of(command.current_dir(root.path())).fails_with(&["is part of the source"]);
        assert!(files(root.path()) == before, "{source} to {to}");
    }
}

#[test]
fn a_package_is_written_only_if_it_can_be_read_back() {
    for name in [
        ".opshelf-a.tmp",
        "opshelf-cache-v2.db",
        ".indexignore",
        ".git",
    ] {
        let source = Folder::of(&package(name, "1.0.0"));
        let result = Folder::new();
        run(&["render", source.arg(), "--to", result.arg()])
            .fails_with(&["cannot be used as a folder"]);
        assert!(result.names().is_empty());
    }

    let source = Folder::of(&package("a", LINE));
    let result = Folder::new();
    result.write(".indexignore", "a/");
    run(&[
        "filter",
        source.arg(),
        "--keep",
        "a",
        "--force",
        "--to",
        result.arg(),
    ])
    .fails_with(&["`.indexignore` would hide it"]);
    assert_eq!(result.names(), [".indexignore"]);
}

#[test]
fn a_destination_that_looks_like_an_image_is_not_made_as_a_folder() {
    let source = Folder::of(&package("a", LINE));
    let bundle = next();
    let commands: [&[&str]; 3] = [
        &["add", bundle.arg()],
        &["filter", source.arg(), "--keep", "a"],
        &["render", source.arg()],
    ];
    for command in commands {
        let here = Folder::new();
        let write_to =
            |to| Outcome::of(opshelf(command).args(["--to", to]).current_dir(here.path()));
        for to in [
            "registry.example.com/catalog:v1",
            "docker://registry.example.com/catalog",
        ] {
            write_to(to).fails_with(&["looks like an image"]);
            assert!(here.names().is_empty());
        }
        write_to("./registry.example.com/catalog:v1").succeeds();
    }
}

#[test]
fn a_release_that_skips_the_head_takes_over_whom_that_skipped() {
    let entries = "1.0.0; 1.1.0; 1.2.0 replaces 1.0.0 skips 1.1.0 skips 1.1.5";
    let original = Folder::of(&package("a", entries));
    let catalog = Folder::of(&package("a", entries));
    let bundle = bundle_of("a", "1.3.0", "stable", json!({"skips": ["a.v1.2.0"]}));
    add(&bundle, &catalog, &[]).succeeds();
    run(&["diff", original.arg(), catalog.arg(), "--strict"]).succeeds();
}

#[test]
fn declared_edges_that_downgrade_or_strand_get_a_warning() {
    let entries = "1.0.0; 1.1.0; 2.0.0 replaces 1.0.0 skips 1.1.0";
    let stranding = json!({"replaces": "a.v1.0.0", "skips": ["a.v2.0.0"]});
    for (version, spec, words) in [
        ("1.2.0", json!({"replaces": "a.v2.0.0"}), "OLM downgrades"),
        ("3.0.0", stranding, "`a.v1.1.0` never upgrades to"),
    ] {
        let catalog = Folder::of(&package("a", entries));
        let outcome = add(&bundle_of("a", version, "stable", spec), &catalog, &[]).succeeds();
        assert!(outcome.stderr.contains(words), "{outcome:?}");
    }
}

//! What is unpacked from an image, shown on OCI layouts.

use serde_json::json;

use super::fixtures::{User, bundle_files, catalog, documents, package_names};
use super::images::{BUNDLE, CONFIGS, DATABASE, Image, layer, layout};
use crate::support::{Folder, Outcome};

fn render(image: &Image) -> Outcome {
    User::new().run(&["render", layout(&[("v1", image)]).arg()])
}

#[track_caller]
fn packages<const N: usize>(layers: [Vec<u8>; N]) -> String {
    package_names(render(&Image::new(&[CONFIGS], layers)))
}

#[test]
fn layers_may_be_plain_gzip_or_zstd() {
    let layers = [
        layer()
            .package("configs/a.json")
            .file("bin/opm", [0, 1, 2])
            .plain(),
        layer()
            .package("./configs/deep/b.json")
            .file("configs-old/x", "no catalog")
            .gzip(),
        layer().package("/configs/c.json").zstd(),
    ];
    assert_eq!(packages(layers), "a b c");
}

#[test]
fn later_layers_replace_and_hide() {
    let base = || {
        layer()
            .package("configs/a.json")
            .package("configs/d/b.json")
            .package("configs/d/e/c.json")
            .gzip()
    };
    let cases = [
        (layer().file("configs/.wh.a.json", ""), "b c"),
        (layer().file("configs/.wh.d", ""), "a"),
        (
            layer()
                .package("configs/d/new.json")
                .file("configs/d/.wh..wh..opq", ""),
            "a new",
        ),
        (
            layer()
                .file("configs/a.json", catalog("again"))
                .file("configs/.wh.a.json", ""),
            "again b c",
        ),
        (layer().file("configs/d", catalog("file")), "a file"),
        (layer().package("configs/a.json/folder.json"), "b c folder"),
    ];
    for (upper, expected) in cases {
        assert_eq!(packages([base(), upper.gzip()]), expected);
    }
}

#[test]
fn links_are_followed_inside_the_image() {
    let lower = layer()
        .package("opt/a.json")
        .package("opt/b.json")
        .package("data/catalog/c.json");
    let upper = layer()
        .symlink("configs", "data/catalog")
        .symlink("configs/a.json", "../../opt/a.json")
        .hard_link("configs/b.json", "opt/b.json")
        .package("configs/d.json");
    assert_eq!(
        packages([
            lower.gzip(),
            upper.gzip(),
            layer().file("opt/.wh.b.json", "").gzip()
        ]),
        "a b c d"
    );
}

#[test]
fn a_whiteout_does_not_follow_a_link_that_its_layer_replaces() {
    let lower = || {
        layer()
            .package("configs/a/a.json")
            .symlink("configs/b", "a")
            .gzip()
    };
    let uppers = [
        layer()
            .folder("configs/b/")
            .file("configs/b/.wh..wh..opq", ""),
        layer()
            .file("configs/b/.wh..wh..opq", "")
            .folder("configs/b/"),
        layer()
            .folder("configs/b/")
            .file("configs/b/.wh.a.json", ""),
        layer()
            .file("configs/b/.wh..wh..opq", "")
            .file("configs/.wh.b", ""),
    ];
    for upper in uppers {
        let upper = upper.package("configs/b/b.json").gzip();
        assert_eq!(packages([lower(), upper]), "a b");
    }
}

#[test]
fn a_link_that_leads_nowhere_is_passed_over_if_indexignore_names_it() {
    let ignoring = |rules: &str| {
        let files = layer()
            .package("configs/a.json")
            .symlink("configs/docs/README.md", "../../nowhere")
            .file("configs/.indexignore", rules);
        render(&Image::new(&[CONFIGS], [files.gzip()]))
    };
    for rules in ["README.md\n", "\u{feff}docs/\r\n"] {
        assert_eq!(package_names(ignoring(rules)), "a");
    }
    ignoring("LICENSE\n").fails_with(&["/configs/docs/README.md", "that the image lacks"]);
}

#[test]
fn no_path_or_link_leads_out_of_the_scratch_folder() {
    let outside = Folder::new();
    outside.write("private.json", catalog("private"));
    let folder = outside.arg();
    let private = format!("{}/private.json", outside.arg());

    let writes = layer()
        .package("configs/a.json")
        .package(&format!("{folder}/absolute.json"))
        .package(&format!("configs/../../../../../..{folder}/up.json"))
        .symlink("configs/door", folder)
        .package("configs/door/through.json")
        .file("configs/door/.wh.private.json", "");
    assert_eq!(packages([writes.gzip()]), "a absolute through up");
    for reads in [
        layer().symlink("configs/b.json", &private),
        layer().hard_link("configs/b.json", &private),
    ] {
        render(&Image::new(&[CONFIGS], [reads.gzip()]))
            .fails_with(&["/configs/b.json", "that the image lacks"]);
    }
    let label = format!("../../../../..{folder}");
    render(&Image::new(&[(CONFIGS.0, &label)], [layer().gzip()])).fails_with(&["which is missing"]);
    assert_eq!(outside.names(), ["private.json"]);
}

#[test]
fn a_loop_of_links_is_refused() {
    for target in ["loop", ".", "/configs"] {
        render(&Image::new(
            &[CONFIGS],
            [layer().symlink("configs/loop", target).gzip()],
        ))
        .fails_with(&["may form a loop"]);
    }
}

#[test]
fn the_label_names_the_folder_and_the_files_tell_without_one() {
    let files = || {
        [layer()
            .package("configs/a.json")
            .package("other/b.json")
            .gzip()]
    };
    assert_eq!(
        package_names(render(&Image::new(&[(CONFIGS.0, "/other/")], files()))),
        "b"
    );
    assert_eq!(package_names(render(&Image::new(&[], files()))), "a");
    render(&Image::new(&[DATABASE], files()))
        .fails_with(&["the file `/database/index.db`, which is missing"]);
    render(&Image::new(&[], [layer().file("bin/sh", "").gzip()]))
        .fails_with(&["neither a catalog nor a bundle"]);
}

#[test]
fn a_database_and_a_bundle_are_read_as_on_disk() {
    let user = User::new();
    user.home.write("catalog/a.json", catalog("a"));
    user.run(&["build", "catalog", "--to", "a.db"]).succeeds();
    let database = layer().file(
        "database/index.db",
        std::fs::read(user.home.join("a.db")).unwrap(),
    );
    assert_eq!(
        package_names(render(&Image::new(&[DATABASE], [database.gzip()]))),
        "a"
    );

    let bundle = bundle_files()
        .iter()
        .fold(layer(), |layer, (name, content)| layer.file(name, content));
    assert_eq!(
        documents(render(&Image::new(&[BUNDLE], [bundle.gzip()])))[0]["name"],
        "etcd.v1.0.0"
    );
}

#[test]
fn an_index_gives_a_linux_image_and_never_an_attestation() {
    let index = Image::index(&[
        ("unknown/unknown", Image::of("attestation")),
        ("linux/mips64le", Image::of("a")),
    ]);
    assert_eq!(package_names(render(&index)), "a");
    let own = if cfg!(target_arch = "aarch64") {
        "linux/arm64"
    } else {
        "linux/amd64"
    };
    if cfg!(any(target_arch = "aarch64", target_arch = "x86_64")) {
        assert_eq!(
            package_names(render(&Image::index(&[
                ("linux/s390x", Image::of("a")),
                (own, Image::of("own"))
            ]))),
            "own"
        );
    }
    render(&Image::index(&[("windows/amd64", Image::of("a"))])).fails_with(&["no Linux image"]);
}

#[test]
fn one_of_several_images_is_picked_by_name() {
    let user = User::new();
    let folder = layout(&[("old", &Image::of("a")), ("new", &Image::of("b"))]);
    assert_eq!(user.packages(&[&format!("oci:{}:new", folder.arg())]), "b");
    user.run(&["render", folder.arg()])
        .fails_with(&["several images, `old` and `new`", "oci:"]);
    user.run(&["render", &format!("oci:{}:newer", folder.arg())])
        .fails_with(&["no image named `newer`"]);
    user.run(&["render", "oci:nowhere"])
        .fails_with(&["nowhere/index.json", "OCI layout"]);
}

#[test]
fn a_finding_names_the_file_in_the_image() {
    let folder = layout(&[(
        "v1",
        &Image::new(
            &[CONFIGS],
            [layer().file("configs/a/b.yaml", "a: 1\n").gzip()],
        ),
    )]);
    let report = User::new()
        .run(&["validate", folder.arg(), "-o", "json"])
        .json();
    assert_eq!(
        report["findings"][0]["file"],
        format!("{}/configs/a/b.yaml", folder.arg())
    );
}

#[test]
fn damage_is_named() {
    let damaged = |change: fn(&mut Vec<u8>)| {
        let mut image = Image::of("a");
        change(&mut image.blobs[0].1);
        render(&image)
    };
    damaged(|bytes| bytes[30] ^= 1).fails_with(&[
        "wrong digest",
        &Image::of("a").layer(),
        "copy the image again",
    ]);
    damaged(|bytes| bytes.truncate(30)).fails_with(&["cut short", "30 of"]);
    render(&Image::new(&[CONFIGS], [vec![b'x'; 600]]))
        .fails_with(&["not a plain, gzip or zstd tar archive"]);
    let strays = Image::of("a")
        .with_manifest(|manifest| manifest["config"]["digest"] = json!("sha256:../../index.json"));
    render(&strays).fails_with(&["not a SHA-2 digest"]);
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let huge = Image::of("a")
        .with_manifest(|manifest| manifest["layers"][0]["size"] = json!((4_u64 << 30) + 1));
    render(&huge).fails_with(&["the layer sha256:", "limit of 4 GiB"]);
    for (name, gibibytes, limit) in [
        ("other", 17, "limit of 16 GiB"),
        ("configs/a.json", 9, "limit of 8 GiB"),
    ] {
        let mut header = tar::Header::new_gnu();
        header.set_path(name).unwrap();
        header.set_size(gibibytes << 30);
        header.set_cksum();
        render(&Image::new(&[CONFIGS], [header.as_bytes().to_vec()])).fails_with(&[limit]);
    }
    render(&Image::new(
        &[CONFIGS],
        [layer().long_name(2 << 20).file("a", "").zstd()],
    ))
    .fails_with(&["limit of 1 MiB"]);
}

//! `opm` and its subcommands, other than the servers and `bundle extract`.

use super::{run, user};
use crate::remote::fixtures::{bundle_files, catalog, documents, package_names};
use crate::remote::images::Image;
use crate::remote::mock::Mock;

#[test]
fn validate_is_silent_or_gives_a_verdict() {
    let user = user();
    let quiet = run(&user, "opm validate configs").succeeds();
    assert_eq!(quiet.stdout + &quiet.stderr, "");
    assert_eq!(
        run(&user, "opm validate configs -o json").succeeds().stdout,
        "{\n  \"passed\": true\n}\n"
    );
    assert_eq!(
        run(&user, "opm validate configs -oyaml").succeeds().stdout,
        "passed: true\n"
    );

    run(&user, "opm validate broken").fails_with(&["`gone`", "broken/catalog.json"]);
    let verdict = run(&user, "opm validate broken -o json")
        .fails_with(&[])
        .json();
    assert!(
        verdict["passed"] == false
            && verdict["error"]["message"]
                .as_str()
                .unwrap()
                .contains("`gone`")
    );
    assert!(
        run(&user, "opm validate missing -o yaml")
            .fails_with(&[])
            .stdout
            .ends_with("\npassed: false\n")
    );
    assert!(
        run(&user, "opm validate configs/a/catalog.json")
            .succeeds()
            .stderr
            .contains("opm would refuse")
    );
}

#[test]
fn render_takes_the_flags_of_opm() {
    let user = user();
    user.home.write("more/b.json", catalog("b"));
    assert_eq!(package_names(run(&user, "opm render more configs")), "a b");
    assert!(
        run(&user, "opm render configs -o yaml")
            .succeeds()
            .stdout
            .starts_with("---\ndefaultChannel: stable\n")
    );

    for (name, content) in bundle_files() {
        user.home.write(&format!("bundle/{name}"), content);
    }
    let render = |flags: &str| {
        run(
            &user,
            &format!(
                "opm render bundle --alpha-image-ref-template=r.example/{{{{.Package}}}}:v1 {flags}"
            ),
        )
    };
    for (flags, last) in [
        ("--migrate=false", "olm.bundle.object"),
        ("--migrate-level=none", "olm.bundle.object"),
        ("--migrate", "olm.csv.metadata"),
        (
            "--migrate-level bundle-object-to-csv-metadata",
            "olm.csv.metadata",
        ),
    ] {
        let [bundle] = &documents(render(flags))[..] else {
            panic!("{flags}")
        };
        assert_eq!(bundle["image"], "r.example/etcd:v1");
        assert_eq!(
            bundle["properties"].as_array().unwrap().last().unwrap()["type"],
            last,
            "{flags}"
        );
    }
    render("--migrate --migrate-level=all").fails_with(&["cannot be used together"]);
    render("--use-http --skip-tls-verify").fails_with(&["cannot be used together"]);
    render("--alpha-image-ref-template={{.Tag}}")
        .fails_with(&["--alpha-image-ref-template", "{{.Version}}"]);
}

#[test]
fn migrate_writes_a_folder_for_each_package_of_an_image() {
    let user = user();
    let image = Image::of("b");
    let registry = Mock::start(move |request| image.answer(request));
    let migrate = |rest: &str| {
        run(
            &user,
            &format!("opm migrate {}/catalog:v1 {rest}", registry.address),
        )
    };
    migrate("out --use-http --skip-tls-verify").fails_with(&["--use-http", "--skip-tls-verify"]);
    migrate("out --skip-tls -o yaml").succeeds();
    assert!(user.home.join("out/b/catalog.yaml").is_file());
    migrate("out --use-http").fails_with(&["out"]);
}

#[test]
fn version_has_the_shape_that_scripts_read() {
    assert!(
        run(&user(), "opm version")
            .succeeds()
            .stdout
            .starts_with("Version: version.Version{OpmVersion:\"opshelf-")
    );
}

#[test]
fn another_subcommand_says_what_to_use() {
    let user = user();
    let cases = [
        (
            "opm index add --bundles a",
            "`opm index add` is not provided",
            "opshelf add",
        ),
        (
            "opm index prune -f a",
            "`opm index` is not provided",
            "opshelf filter",
        ),
        (
            "opm registry prune-stranded",
            "`opm registry prune-stranded`",
            "opshelf filter",
        ),
        (
            "opm alpha list packages configs",
            "`opm alpha list`",
            "opshelf list",
        ),
        (
            "opm alpha bundle validate -t a",
            "`opm alpha bundle validate`",
            "opshelf validate",
        ),
        (
            "opm serv configs",
            "`opm serv`",
            "did you mean `opm serve`?",
        ),
        ("opm frobnicate", "is not provided", "opshelf --help"),
    ];
    for (line, name, instead) in cases {
        run(&user, line).fails_with(&[name, instead]);
    }
}

//! `opshelf plan` from outside. The rules of a plan are tested in `src/plan/releases`.

use serde_json::{Value, json};

use crate::remote::fixtures::User;
use crate::remote::images::{CONFIGS, Image, layer};
use crate::remote::mock::Mock;
use crate::status::cluster::{Cluster, catalog_source};
use crate::support::{Folder, Outcome, package, package_with};

const LINE: &str = "1.0.0; 2.0.0 replaces 1.0.0; 3.0.0 replaces 2.0.0";

fn kiln() -> Cluster {
    Cluster::without_catalog().running("kiln", "1.0.0")
}

/// Plans with a catalog for each key, which is `RELEASE` or `RELEASE=NAME`.
fn plan(cluster: &Cluster, catalogs: &[(&str, Vec<Value>)], flags: &[&str]) -> Outcome {
    let folder = Folder::new();
    folder.write_json("state.json", &cluster.objects);
    let mut args = vec![
        "plan".to_owned(),
        format!("--state={}/state.json", folder.arg()),
    ];
    for (index, (key, documents)) in catalogs.iter().enumerate() {
        folder.write_json(&format!("{index}/catalog.json"), documents);
        args.push(format!("--release={key}={}/{index}", folder.arg()));
    }
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    User::new().run(&[&args, flags].concat())
}

fn closing_door() -> [(&'static str, Vec<Value>); 2] {
    [
        ("4.16", package("kiln", LINE)),
        ("4.17", package("kiln", "3.0.0 replaces 2.0.0")),
    ]
}

#[test]
fn a_plan_has_a_stage_for_each_release() {
    let answer = plan(&kiln(), &closing_door(), &["-o", "json"])
        .succeeds()
        .json();
    let action = json!({
        "namespace": "shop",
        "package": "kiln",
        "channel": "stable",
        "from": "kiln.v1.0.0",
        "to": "kiln.v2.0.0",
        "steps": ["kiln.v2.0.0"],
        "reason": "the 4.17 catalog has no upgrade from 1.0.0",
    });
    let stages = json!([
        {"release": "4.16", "actions": [action], "alongside": []},
        {"release": "4.17", "actions": [], "alongside": []},
    ]);
    assert_eq!(answer["stages"], stages);
    assert_eq!(answer["optional"][0]["to"], "kiln.v3.0.0");
}

#[test]
fn a_blocker_names_the_first_release_that_cannot_be_entered_and_exits_with_1() {
    let catalogs = [
        ("4.16", package("kiln", LINE)),
        ("4.17", package("kiln", LINE)),
        ("4.18", package("other", LINE)),
        ("4.19", package("other", LINE)),
    ];
    let answer = plan(&kiln(), &catalogs, &["-o", "json"])
        .fails_with(&[])
        .json();
    let blocker = json!({
        "namespace": "shop", "package": "kiln", "release": "4.18",
        "message": "the package is not in the 4.18 catalog or any later one that was given",
    });
    assert_eq!(answer["blockers"], json!([blocker]));
}

#[test]
fn no_release_and_no_catalog_may_be_missing() {
    let [first, (_, later)] = closing_door();
    plan(&kiln(), &[first.clone(), ("4.18", later.clone())], &[])
        .fails_with(&["no catalog is given for 4.17"]);
    plan(&kiln(), &[first.clone(), ("4.17=other", later)], &[])
        .fails_with(&["catalog `main`, whose content for 4.17"]);
    plan(&kiln(), &[first], &[]).fails_with(&["at least one after it"]);
    plan(&kiln(), &closing_door(), &["--openshift-version=4.15"])
        .fails_with(&["no catalog is given for 4.15"]);
}

fn with_two_catalogs() -> Cluster {
    kiln()
        .running("loom", "1.0.0")
        .with([catalog_source("olm", "extra", "READY")])
        .patch("Subscription", "loom", json!({"spec": {"source": "extra"}}))
}

#[test]
fn each_subscription_follows_its_own_catalog() {
    let catalogs = [
        ("4.16=main", package("kiln", "1.0.0")),
        ("4.16=olm/extra", package("loom", "1.0.0")),
        (
            "4.17=main",
            [package("kiln", "1.0.0"), package("loom", "1.0.0")].concat(),
        ),
        ("4.17=olm/extra", package("kiln", "1.0.0")),
    ];
    let outcome = plan(&with_two_catalogs(), &catalogs, &[]).fails_with(&[]);
    let expected = "Before upgrading to 4.17\n  \
        shop/loom: BLOCKED, the package is not in the 4.17 catalog\n\n";
    assert!(outcome.stdout.starts_with(expected), "{outcome:?}");
}

#[test]
fn a_target_alone_pulls_each_catalog_by_its_tag() {
    let images = closing_door().map(|(release, documents)| {
        let lines: String = documents.iter().map(|own| format!("{own}\n")).collect();
        let content = layer().file("configs/catalog.json", lines).gzip();
        (format!("v{release}"), Image::new(&[CONFIGS], [content]))
    });
    let registry = Mock::start(move |request| {
        let wanted = request.path.rsplit('/').next().unwrap();
        let found = images
            .iter()
            .find(|(tag, image)| *tag == wanted || image.has_blob(wanted));
        let (tag, image) = found.unwrap_or(&images[0]);
        let mut request = request.clone();
        request.path = request.path.replace(tag, "v1");
        image.answer(&request)
    });
    let image = format!("{}/index:v4.16", registry.address);
    let cluster = kiln().patch("CatalogSource", "main", json!({"spec": {"image": image}}));

    let outcome = plan(&cluster, &[], &["--use-http", "--release=4.17"]).succeeds();
    let expected = "Before upgrading to 4.17\n  shop/kiln: 1.0.0 -> 2.0.0";
    assert!(outcome.stdout.starts_with(expected), "{outcome:?}");
    plan(&cluster, &[], &["--use-http", "--release=4.18"])
        .fails_with(&["cannot read catalog `main` of 4.18"]);
}

#[test]
fn a_runbook_has_a_timeline_and_commands_in_which_names_stay_text() {
    let channel = "x'|<b>\u{1b}[2J";
    let channels = [("stable", "1.0.0"), (channel, "2.0.0 replaces 1.0.0")];
    let catalogs = [
        ("4.16", package_with("kiln", &channels)),
        ("4.17", package_with("kiln", &[(channel, "2.0.0")])),
    ];
    let runbook = plan(&kiln(), &catalogs, &["-o", "markdown"])
        .succeeds()
        .stdout;
    for part in [
        "| shop/kiln | 1.0.0 → **2.0.0** | 2.0.0 |",
        r#"-p '{"spec":{"installPlanApproval":"Manual"}}'"#,
        r#"-p '{"spec":{"channel":"x'\''|<b>\u001b[2J"}}'"#,
        r"to channel x'\|\<b>",
        "'--for=jsonpath={.status.currentCSV}=kiln.v2.0.0'",
        r#"-p '{"spec":{"approved":true}}' installplan "$plan""#,
    ] {
        assert!(runbook.contains(part), "no {part} in {runbook}");
    }
    let check = runbook.lines().find(|line| line.contains("test \"$("));
    let check = check.unwrap().trim_end_matches([' ', '&', '\\']);
    for (in_plan, is_approved) in [("kiln.v2.0.0", true), ("kiln.v9.0.0", false)] {
        let script = format!("kubectl() {{ echo {in_plan}; }}; {check}");
        let status = std::process::Command::new("sh")
            .args(["-c", &script])
            .status();
        assert_eq!(status.unwrap().success(), is_approved, "{script}");
    }
    let text = plan(&kiln(), &catalogs, &[]).stdout;
    assert!(!(runbook + &text).contains('\u{1b}'));
}

#[test]
fn the_cut_of_each_release_holds_the_steps_of_the_plan() {
    // The way up in 4.16 is in `stable`, so only the plan has a use for the channel `lts`.
    let channels = [
        ("stable", LINE),
        ("lts", "1.5.0 replaces 1.0.0; 1.6.0 replaces 1.5.0"),
    ];
    let unused = package("unused", "1.0.0");
    let catalogs = [
        ("4.16", [package_with("kiln", &channels), unused].concat()),
        ("4.17", package_with("kiln", &[("lts", "1.6.0")])),
    ];
    let folder = Folder::new();
    let flags = ["--to", folder.arg(), "-o", "json"];
    let answer = plan(&kiln(), &catalogs, &flags).succeeds().json();
    assert_eq!(answer["uncertain"], json!([]));
    assert_eq!(folder.names(), ["4.16", "4.17"]);
    assert!(!folder.join("4.16/unused").exists());

    let cuts = ["4.16", "4.17"].map(|own| format!("--release={own}={}/{own}", folder.arg()));
    let again = plan(&kiln(), &[], &[&cuts[0], &cuts[1], "-o", "json"])
        .succeeds()
        .json();
    assert_eq!(again["stages"], answer["stages"]);
    assert_eq!(
        again["stages"][0]["actions"][0]["steps"],
        json!(["kiln.v1.5.0", "kiln.v1.6.0"])
    );

    plan(&kiln(), &closing_door(), &flags).fails_with(&["is not empty"]);
    let over_sources: [&str; 5] = [&cuts[0], &cuts[1], "--to", folder.arg(), "--force"];
    plan(&kiln(), &[], &over_sources).fails_with(&["cannot write the catalog of 4.16"]);
    plan(&kiln(), &closing_door(), &["--to", folder.arg(), "--force"]).succeeds();
}

#[test]
fn each_of_several_catalogs_gets_a_cut_of_its_own() {
    let catalogs = [
        ("4.16=main", package("kiln", "1.0.0")),
        ("4.17=main", package("kiln", "1.0.0")),
    ];
    let extra = Folder::of(&package("loom", "1.0.0"));
    let common = format!("--catalog=olm/extra={}", extra.arg());
    let folder = Folder::new();
    let cuts = folder.join("cuts");
    plan(
        &with_two_catalogs(),
        &catalogs,
        &[&common, "--to", cuts.to_str().unwrap()],
    )
    .succeeds();
    for kept in [
        "4.16_main/kiln",
        "4.16_olm_extra/loom",
        "4.17_main/kiln",
        "4.17_olm_extra/loom",
    ] {
        assert!(cuts.join(kept).is_dir(), "{kept}");
    }
}

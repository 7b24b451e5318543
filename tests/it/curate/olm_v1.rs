//! `list --olm-v1`. The rules themselves are tested in `src/plan/compatibility`.

use super::{column, needs};
use crate::support::{Folder, package, package_with, run};
use crate::upgrades::set_install_mode;

fn catalog() -> Folder {
    let mut documents = [
        package("anvil", "1.0.0; 2.0.0 replaces 1.0.0"),
        package("forge", "1.0.0; 1.1.0"),
        package_with("kiln", &[("stable", "1.0.0"), ("fast", "2.0.0")]),
        package("tongs", "1.0.0"),
    ]
    .concat();
    set_install_mode(&mut documents, "anvil.v1.0.0", "OwnNamespace");
    set_install_mode(&mut documents, "anvil.v2.0.0", "AllNamespaces");
    set_install_mode(&mut documents, "kiln.v1.0.0", "OwnNamespace");
    set_install_mode(&mut documents, "kiln.v2.0.0", "AllNamespaces");
    needs(&mut documents, "kiln.v1.0.0", "anvil", ">=1.0.0");
    Folder::of(&documents)
}

#[test]
fn each_default_head_gets_a_verdict_with_all_its_reasons() {
    let listing = run(&["list", catalog().arg(), "--olm-v1"]).succeeds();
    let expected = "\
PACKAGE  HEAD   OLM V1     REASON
anvil    2.0.0  supported
forge    ?      unknown    the channel has no single head
kiln     1.0.0  refused    it has a dependency (`olm.package.required`); it does not support the install mode AllNamespaces
tongs    1.0.0  unknown    the catalog does not list its install modes

OLM v1 cannot install 1 of 4 default channel heads.
Webhooks and objects not checked for 1 supported head: the catalog has no manifests.
";
    assert_eq!(listing.stdout, expected);
}

#[test]
fn the_json_gains_one_key_and_only_with_the_flag() {
    let catalog = catalog();
    let plain = run(&["list", catalog.arg(), "-o", "json"]).json();
    let mut judged = run(&["list", catalog.arg(), "-o", "json", "--olm-v1"]).json();
    let kiln = &judged["packages"][2]["olmV1"];
    assert_eq!(kiln["verdict"], "refused");
    assert_eq!(
        column(&kiln["concerns"], "code"),
        ["olm-v1-dependency", "olm-v1-install-mode"]
    );
    for package in judged["packages"].as_array_mut().unwrap() {
        package.as_object_mut().unwrap().remove("olmV1").unwrap();
    }
    assert_eq!(judged, plain);
}

#[test]
fn a_named_channel_has_its_own_head_judged() {
    let catalog = catalog();
    let question = ["list", catalog.arg(), "kiln", "--olm-v1"];
    let default = run(&question).succeeds().stdout;
    assert!(default.contains("\nOLM v1: refused, for `kiln.v1.0.0`: it has a dependency"));

    let fast = run(&[&question[..], &["--channel", "fast", "-o", "json"]].concat()).json();
    assert_eq!(fast["olmV1"]["bundle"], "kiln.v2.0.0");
    assert_eq!(fast["olmV1"]["verdict"], "supported");
}

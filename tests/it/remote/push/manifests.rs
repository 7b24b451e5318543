//! `--manifests`: what is written, and what is never overwritten.

use std::fs;

use super::base::two_platforms;
use super::storage::Storage;
use super::{author, push, pushed};
use crate::remote::fixtures::{User, catalog};
use crate::remote::images::layout;

fn read(user: &User, name: &str) -> String {
    fs::read_to_string(user.home.join(&format!("out/{name}.yaml"))).unwrap()
}

#[test]
fn the_manifests_name_the_image_by_its_digest_and_follow_each_push() {
    let user = author(&["a"]);
    let registry = Storage::default().serve(|_| None);
    let repository = format!("{}/team/my_catalog", registry.address);
    let line = format!("catalog --to {repository}:v1 --manifests out");
    pushed(&user, &line);
    user.home.write("catalog/b.json", catalog("b"));
    let digest = pushed(&user, &line);

    let image = format!("\"{repository}@{}\"", digest.as_str().unwrap());
    let source = read(&user, "catalog-source");
    let expected = format!(
        "  name: \"my-catalog\"\n  namespace: \"openshift-marketplace\"\nspec:\n  sourceType: grpc\n  \
         image: {image}\n  grpcPodConfig:\n    extractContent:\n      catalogDir: /configs\n"
    );
    assert!(source.ends_with(&expected), "{source}");
    assert!(read(&user, "cluster-catalog").ends_with(&format!("ref: {image}\n")));

    let base = layout(&[("v1", &two_platforms())]);
    pushed(
        &user,
        &format!("{line} --name no -n olm --base {}", base.arg()),
    );
    let source = read(&user, "catalog-source");
    assert!(
        source.contains("  name: \"no\"\n  namespace: \"olm\"\n"),
        "{source}"
    );
    assert!(!source.contains("extractContent"), "{source}");
}

#[test]
fn manifests_that_cannot_be_written_stop_the_push_before_it_starts() {
    let user = author(&["a"]);
    let registry = Storage::default().serve(|_| None);
    let line = format!(
        "catalog --to {}/catalog:v1 --manifests out",
        registry.address
    );
    pushed(&user, &line);
    let requests = registry.requests().len();

    push(&user, &format!("{line} --name 4-catalog")).fails_with(&["`4-catalog`", "--name"]);
    push(&user, &format!("{line} -n My_Space")).fails_with(&["`My_Space`"]);
    push(&user, "catalog --to oci:image --manifests out").fails_with(&["OCI layout"]);
    for text in [
        read(&user, "cluster-catalog") + "  priority: 1\n",
        "kind: Mine\n".to_owned(),
    ] {
        user.home.write("out/cluster-catalog.yaml", &text);
        push(&user, &line).fails_with(&["will not replace out/cluster-catalog.yaml"]);
        assert_eq!(read(&user, "cluster-catalog"), text);
    }
    assert_eq!(registry.requests().len(), requests);
}

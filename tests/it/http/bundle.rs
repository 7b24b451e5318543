//! The details of a bundle in the JSON API.

use serde_json::{Value, json};

use super::client::Site;
use super::openapi::assert_described;
use crate::support::package;

fn site_with(properties: Value) -> Site {
    let mut documents = package("app", "1.0.0");
    let bundle = &mut documents[2];
    bundle["relatedImages"] = json!([{"name": "manager", "image": "example.com/manager:1"}]);
    bundle["properties"][1]["value"] = json!({
        "minKubeVersion": "1.30.0",
        "installModes": [
            {"type": "OwnNamespace", "supported": true},
            {"type": "AllNamespaces", "supported": false},
        ],
    });
    let own = bundle["properties"].as_array_mut().unwrap();
    own.extend_from_slice(properties.as_array().unwrap());
    Site::of(&documents)
}

async fn details(site: &Site, query: &str) -> Value {
    let route = format!("bundle?package=app&bundle=app.v1.0.0{query}");
    let answer = site.json(&route).await;
    assert_described(&route, &answer);
    answer
}

#[tokio::test]
async fn a_bundle_has_its_apis_requirements_limits_and_images() {
    let api = json!({"group": "example.com", "version": "v1", "kind": "Shop"});
    let site = site_with(json!([
        {"type": "olm.gvk", "value": api},
        {"type": "olm.package.required", "value": {"packageName": "db", "versionRange": "<2.0.0"}},
        {"type": "olm.maxOpenShiftVersion", "value": "4.16"},
    ]));
    let answer = details(&site, "").await;
    assert_eq!(answer["provides"], json!([api]));
    assert_eq!(answer["requires"][0]["package"], "db");
    assert_eq!(answer["channels"], json!(["stable"]));
    assert_eq!(answer["installModes"], json!(["OwnNamespace"]));
    assert_eq!(answer["minKubeVersion"], "1.30.0");
    assert_eq!(answer["maxOpenshiftVersion"], "4.16");
    assert_eq!(answer["relatedImages"][0]["name"], "manager");
    assert_eq!(answer["concerns"], json!([]));
    assert_eq!(answer["olmV1"]["verdict"], "refused");
}

#[tokio::test]
async fn a_bundle_is_judged_for_the_cluster_that_is_named() {
    let site = site_with(json!([{"type": "olm.maxOpenShiftVersion", "value": "4.16"}]));
    let answer = details(&site, "&openshiftVersion=4.16").await;
    let concerns = answer["concerns"].as_array().unwrap().iter();
    let concerns = concerns.map(|concern| json!([concern["code"], concern["blocking"]]));
    assert_eq!(
        Value::from_iter(concerns),
        json!([["min-kube-version", true], ["max-openshift-version", false]])
    );
}

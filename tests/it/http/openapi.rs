//! Holds answers to the OpenAPI description. Stricter than a client must be: a key that is not
//! described fails.

use std::sync::LazyLock;

use serde_json::Value;

use super::client::Site;
use crate::support::package;

static DESCRIPTION: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../../web/openapi.json")).unwrap());

pub fn assert_described(route: &str, answer: &Value) {
    let item = &DESCRIPTION["paths"][format!("/{}", route.split('?').next().unwrap())];
    let operation = item.get("get").unwrap_or(&item["post"]);
    check(
        &operation["responses"]["200"]["content"]["application/json"]["schema"],
        answer,
        route,
    );
}

/// The schemas that all apply, with references followed.
fn parts(schema: &Value) -> Vec<&Value> {
    match (schema["$ref"].as_str(), schema["allOf"].as_array()) {
        (Some(reference), _) => parts(DESCRIPTION.pointer(&reference[1..]).unwrap()),
        (_, Some(all)) => all.iter().flat_map(parts).collect(),
        _ => vec![schema],
    }
}

fn check(schema: &Value, value: &Value, place: &str) {
    let parts = parts(schema);
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    for part in &parts {
        assert!(
            part["type"].to_string().contains(kind),
            "{place} is {value}, not {}",
            part["type"]
        );
        assert!(
            part["enum"]
                .as_array()
                .is_none_or(|allowed| allowed.contains(value)),
            "{place} is {value}"
        );
        for key in part["required"].as_array().into_iter().flatten() {
            assert!(
                value.get(key.as_str().unwrap()).is_some(),
                "{place} lacks {key}"
            );
        }
    }
    for item in value.as_array().into_iter().flatten() {
        check(&parts[0]["items"], item, place);
    }
    for (key, member) in value.as_object().into_iter().flatten() {
        let described = parts.iter().find_map(|part| part["properties"].get(key));
        check(
            described.unwrap_or_else(|| panic!("{place}.{key} is not described")),
            member,
            &format!("{place}.{key}"),
        );
    }
}

#[tokio::test]
async fn each_route_takes_exactly_the_described_parameters() {
    let site = Site::of(&package("a", "1.0.0"));
    assert_eq!(site.json("openapi.json").await, *DESCRIPTION);
    for (route, item) in DESCRIPTION["paths"].as_object().unwrap() {
        let (method, operation) = item.as_object().unwrap().iter().next().unwrap();
        let parameters = operation["parameters"].as_array().into_iter().flatten();
        let described: Vec<&str> = parameters
            .map(|parameter| parameter["name"].as_str().unwrap())
            .collect();
        let target = format!("/api/v1{route}?unheard=1");
        let refusal = site.send(&method.to_uppercase(), &target, &[]).await.json();
        let taken = refusal["error"]
            .as_str()
            .unwrap()
            .split_once("takes")
            .unwrap()
            .1;
        assert_eq!(
            taken.split('`').skip(1).step_by(2).collect::<Vec<_>>(),
            described,
            "{route}"
        );
    }
}

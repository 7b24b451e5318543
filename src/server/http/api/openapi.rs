//! Generates `web/openapi.json` from the table of routes and the Rust types of their answers.

use serde_json::{Map, Value, json};

use super::answers::{ClusterAnswer, ErrorAnswer, FindingsAnswer, StatusAnswer};
use super::catalogs::CatalogsAnswer;
use super::routes::{self, Arity, Parameter, Route};
use super::schemas::Schemas;
use super::typescript;
use crate::generated::assert_current;
use crate::{curate, plan};

const DESCRIPTION: &str = "Read-only questions about the catalog in service. An empty parameter \
    counts as absent, an unknown one is refused, and a value has at most 1,024 bytes. Later \
    versions may add keys to an answer.";
const ERROR_DESCRIPTION: &str = "400: a bad parameter or body. 404: no such catalog, package, \
    channel, bundle or icon. 408: the body came too slowly. 413: the body is over a limit. 422: \
    the question is over its budget. 500: the snapshot cannot be read. 503: the server is busy, or \
    the catalog is not loaded.";

#[test]
fn generated_openapi_description_is_current() {
    let text = format!("{:#}\n", document());
    assert_current("web/openapi.json", &text);
}

#[test]
fn generated_page_types_are_current() {
    assert_current("web/js/types.d.ts", &typescript::declarations(&schemas()));
}

/// These names are part of the API, since clients are generated from them. Every other type is
/// written out where it is used, so that it can be renamed freely.
fn schemas() -> Map<String, Value> {
    let mut schemas = Schemas::default();
    schemas.publish::<curate::PackageHeaderView>("About");
    schemas.publish::<plan::BundleDetails>("Bundle");
    schemas.publish::<CatalogsAnswer>("Catalogs");
    schemas.publish::<ClusterAnswer>("Cluster");
    schemas.publish::<plan::compatibility::Concern>("Concern");
    schemas.publish::<ErrorAnswer>("Error");
    schemas.publish::<FindingsAnswer>("Findings");
    schemas.publish::<plan::ChannelGraph>("Graph");
    schemas.publish::<curate::SearchHitView>("Hit");
    schemas.publish::<curate::PackageListingView>("Package");
    schemas.publish::<plan::UpgradePath>("Path");
    schemas.publish::<plan::status::Reason>("Reason");
    schemas.publish::<plan::Resolution>("Resolution");
    schemas.publish::<plan::crd::Safety>("Safety");
    schemas.publish::<curate::SearchView>("Search");
    schemas.publish::<StatusAnswer>("Status");
    schemas.publish::<plan::crd::Verdict>("Verdict");
    schemas.publish::<plan::Via>("Via");
    schemas.finish()
}

fn document() -> Value {
    let image = json!({"description": "The image.", "content": {"image/*": {}}});
    let answers = [
        (routes::CATALOGS, json_answer("Catalogs")),
        (routes::STATUS, json_answer("Status")),
        (routes::FINDINGS, json_answer("Findings")),
        (routes::SEARCH, json_answer("Search")),
        (routes::PACKAGE, json_answer("Package")),
        (routes::BUNDLE, json_answer("Bundle")),
        (routes::ICON, image),
        (routes::GRAPH, json_answer("Graph")),
        (routes::PATH, json_answer("Path")),
        (routes::RESOLVE, json_answer("Resolution")),
    ];
    let mut paths = Map::new();
    for (route, answer) in answers {
        let item = json!({"get": operation(&route, answer)});
        paths.insert(route.path.to_owned(), item);
    }
    let mut upload = operation(&routes::CLUSTER, json_answer("Cluster"));
    upload["requestBody"] = json!({
        "required": true,
        "content": {"application/json": {}, "application/yaml": {}},
    });
    paths.insert(routes::CLUSTER.path.to_owned(), json!({"post": upload}));
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "opshelf",
            "version": "1",
            "description": DESCRIPTION,
            "license": {"name": "Apache-2.0", "identifier": "Apache-2.0"},
        },
        "servers": [{"url": "."}],
        "paths": paths,
        "components": {
            "responses": {"Problem": json_response(ERROR_DESCRIPTION, "Error")},
            "schemas": schemas(),
        },
    })
}

fn operation(route: &Route, answer: Value) -> Value {
    let mut operation = json!({
        "operationId": route.path.trim_start_matches('/'),
        "summary": route.summary,
        "responses": {"200": answer, "default": {"$ref": "#/components/responses/Problem"}},
    });
    if let Some(description) = route.description {
        operation["description"] = description.into();
    }
    if !route.parameters.is_empty() {
        operation["parameters"] = route.parameters.iter().map(parameter).collect();
    }
    operation
}

fn parameter(parameter: &Parameter) -> Value {
    let string = json!({"type": "string"});
    let schema = match parameter.arity {
        Arity::Optional | Arity::Required => string,
        Arity::Flag => json!({"type": "boolean"}),
        Arity::ZeroOrMore => json!({"type": "array", "items": string}),
        Arity::OneOrMore => json!({"type": "array", "items": string, "minItems": 1}),
    };
    let mut described = json!({
        "name": parameter.name,
        "in": "query",
        "description": parameter.description,
        "schema": schema,
    });
    if matches!(parameter.arity, Arity::Required | Arity::OneOrMore) {
        described["required"] = true.into();
    }
    described
}

fn json_answer(schema: &str) -> Value {
    json_response("The answer.", schema)
}

fn json_response(description: &str, schema: &str) -> Value {
    json!({
        "description": description,
        "content": {"application/json": {"schema": Schemas::reference(schema)}},
    })
}

//! The HTTP routes of a server of many catalogs.

use serde_json::json;

use super::{catalogs, comes_to_report, comes_to_serve, json, serve, status_code};
use crate::http::openapi::assert_described;
use crate::operations::{get, metric};
use crate::support::{eventually, package};

#[tokio::test]
async fn each_catalog_has_its_routes_under_its_name_and_the_root_only_lists_them() {
    let folder = catalogs(&["a", "b"]);
    folder.write("c/catalog.json", "{");
    let server = serve(&folder, "--catalog a=a --catalog b=b --catalog c=c");
    comes_to_serve(&server, "a", &["a"]).await;
    comes_to_serve(&server, "b", &["b"]).await;
    comes_to_report(&server, "/catalogs/2/error", "catalog.json").await;

    let listed = json(&server, "/api/v1/catalogs");
    assert_described("catalogs", &listed);
    assert_eq!(
        listed["catalogs"][0],
        json!({"name": "a", "ready": true, "packages": 1})
    );
    assert_eq!(listed["catalogs"][2]["ready"], false);
    assert_eq!(json(&server, "/catalogs/c/api/v1/catalogs"), listed);
    for name in ["a", "b"] {
        let route = |rest: &str| format!("/catalogs/{name}/api/v1/{rest}");
        assert_eq!(json(&server, &route("status"))["name"], name);
        assert_eq!(
            json(&server, &route("metas?schema=olm.package"))["name"],
            name
        );
        assert_eq!(
            status_code(&server, &route(&format!("package?package={name}"))),
            200
        );
    }
    for (path, code) in [
        ("/", 200),
        ("/catalogs/a", 307),
        ("/catalogs/a/", 200),
        ("/catalogs/a/assets/js/main.js", 200),
        ("/catalogs/a/api/v1/openapi.json", 200),
        ("/catalogs/a/api/v1/package?package=b", 404),
        ("/catalogs/a/api/v1/cluster", 405),
        ("/catalogs/c/", 200),
        ("/catalogs/c/api/v1/all", 503),
        ("/catalogs/c/api/v1/status", 503),
        ("/catalogs/d/", 404),
        ("/catalogs/d/api/v1/all", 404),
        ("/catalogs/d/api/v1/status", 404),
        ("/api/v1/status", 404),
        ("/readyz", 200),
    ] {
        assert_eq!(status_code(&server, path), code, "{path}");
    }
    assert!(
        get(server.http_address(), "/api/v1/status")
            .1
            .contains("name one")
    );

    for (series, value) in [
        (r#"opshelf_catalog_bundles{catalog="a"}"#, Some(1.0)),
        (r#"opshelf_catalog_bundles{catalog="c"}"#, None),
        (r#"opshelf_catalog_ready{catalog="c"}"#, Some(0.0)),
        (r#"opshelf_reload_failing{catalog="c"}"#, Some(1.0)),
        (r#"opshelf_reload_failing{catalog="a"}"#, Some(0.0)),
    ] {
        assert_eq!(metric(&server, series), value, "{series}");
    }
    let calls =
        r#"opshelf_grpc_calls_total{catalog="b",rpc="api.Registry/ListPackages",code="OK"}"#;
    eventually(calls, async || metric(&server, calls)).await;
}

#[tokio::test]
async fn a_server_that_has_loaded_no_catalog_is_alive_but_not_ready() {
    let folder = catalogs(&[]);
    folder.write("a/catalog.json", "{");
    let server = serve(&folder, "--catalog a=a");
    comes_to_report(&server, "/catalogs/0/error", "catalog.json").await;
    assert_eq!(
        ["/healthz", "/readyz"].map(|path| status_code(&server, path)),
        [200, 503]
    );
    folder.write_json("a/catalog.json", &package("a", "1.0.0"));
    comes_to_serve(&server, "a", &["a"]).await;
    assert_eq!(status_code(&server, "/readyz"), 200);
}

#[test]
fn a_sole_catalog_has_its_routes_at_the_root_and_under_its_name() {
    let folder = catalogs(&["a"]);
    let server = serve(&folder, "a");
    let listed = json!({"catalogs": [{"name": "default", "ready": true, "packages": 1}]});
    for prefix in ["", "/catalogs/default"] {
        assert_eq!(json(&server, &format!("{prefix}/api/v1/catalogs")), listed);
        assert_eq!(
            json(&server, &format!("{prefix}/api/v1/status"))["bundles"],
            1
        );
    }
}

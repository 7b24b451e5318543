//! The JSON API.

use serde_json::{Value, json};

use super::client::Site;
use super::openapi::assert_described;
use crate::support::{Folder, eventually, package, package_with, run};

/// `app` needs an old `db`, whose channel `fast` cannot be entered from `stable`.
fn shop() -> Vec<Value> {
    let stable =
        "1.0.0; 1.1.0 replaces 1.0.0; 1.2.0 replaces 1.1.0 skips 0.9.0 skipRange >=1.0.0 <1.2.0";
    let mut app = package("app", "1.0.0");
    let needs = json!({"type": "olm.package.required", "value": {"packageName": "db", "versionRange": "<1.2.0"}});
    let provides = json!({"type": "olm.gvk", "value": {"group": "example.com", "version": "v1", "kind": "Shop"}});
    app[2]["properties"]
        .as_array_mut()
        .unwrap()
        .extend([needs, provides]);
    [
        app,
        package_with("db", &[("stable", stable), ("fast", "2.0.0")]),
    ]
    .concat()
}

#[tokio::test]
async fn answers_are_those_of_the_commands_and_as_described() {
    let site = Site::of(&shop());
    for (route, command) in [
        ("search?words=DB", "search DB"),
        ("search?api=Shop", "search --api Shop"),
        ("package?package=db", "list db"),
        ("path?package=db&from=1.0.0", "path db --from 1.0.0"),
        (
            "path?package=db&from=db.v1.2.0&channel=fast",
            "path db --from db.v1.2.0 --channel fast",
        ),
        (
            "path?package=db&from=1.0.0&olmV1=true&versionRange=1.1.x",
            "path db --from 1.0.0 --olm-v1 --version-range 1.1.x",
        ),
        (
            "path?package=db&from=1.0.0&channel=fast&switchChannels=true",
            "path db --from 1.0.0 --channel fast --switch-channels",
        ),
        ("resolve?subscribe=app", "resolve --subscribe app"),
        (
            "resolve?subscribe=app&subscribe=db/fast",
            "resolve --subscribe app --subscribe db/fast",
        ),
        ("findings", "validate"),
    ] {
        let mut arguments: Vec<&str> = command.split(' ').chain(["-o", "json"]).collect();
        arguments.insert(1, site.folder.arg());
        let answer = site.json(route).await;
        assert_eq!(answer, run(&arguments).json(), "{route}");
        assert_described(route, &answer);
    }
    assert_eq!(
        site.json("search?words=nothing").await,
        json!({"packages": []})
    );
    assert_eq!(
        site.json("search").await["packages"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[tokio::test]
async fn a_graph_has_every_edge_and_marks_those_that_olm_takes() {
    let graph = Site::of(&shop()).json("graph?package=db").await;
    assert_described("graph", &graph);
    let edges = graph["edges"].as_array().unwrap();
    let taken = edges
        .iter()
        .filter(|edge| edge["taken"] == true)
        .map(|edge| json!([edge["from"], edge["via"]]));
    let expected = json!([
        ["db.v1.1.0", "replaces"],
        ["db.v0.9.0", "skips"],
        ["db.v1.0.0", "skipRange"]
    ]);
    assert_eq!((edges.len(), Value::from_iter(taken)), (5, expected));
}

#[tokio::test]
async fn a_bad_question_gets_its_cause() {
    let site = Site::of(&shop());
    let long = format!("search?words={}", "a".repeat(1025));
    for (route, status, words) in [
        ("package?package=apq", 404, "`app`"),
        ("graph?package=db&channel=stabel", 404, "`stable`"),
        ("icon?package=db", 404, "no usable icon for `db`"),
        ("packages", 404, "openapi.json"),
        ("package", 400, "`package` is required"),
        ("package?package=app&package=db", 400, "only once"),
        ("path?package=db&from=", 400, "`from` is required"),
        (
            "path?package=db&from=1.0.0&chanel=fast",
            400,
            "unknown parameter `chanel`",
        ),
        (
            "path?package=db&from=1.0.0&olmV1=yes",
            400,
            "`true` or `false`",
        ),
        (
            "path?package=db&from=1.0.0&versionRange=1.x",
            400,
            "only OLM v1",
        ),
        ("resolve", 400, "`subscribe` is required"),
        (&long, 400, "longer than 1024 bytes"),
    ] {
        let reply = site.get(&format!("/api/v1/{route}")).await;
        assert_eq!(reply.status, status, "{route}");
        assert!(
            reply.json()["error"].as_str().unwrap().contains(words),
            "{route}: {}",
            reply.text()
        );
    }
    assert_eq!(site.send("POST", "/api/v1/status", &[]).await.status, 405);
}

#[tokio::test]
async fn status_search_and_findings_follow_the_sources() {
    let site = Site::of(&package("a", "1.0.0"));
    let first = site.json("status").await;
    assert_described("status", &first);
    assert_eq!(
        (&first["name"], &first["bundles"], &first["reloadError"]),
        (&json!("default"), &json!(1), &json!(null))
    );
    assert_eq!(site.json("search").await["packages"][0]["name"], "a");
    let status_when = async |is_so: &dyn Fn(&Value) -> bool| {
        eventually("the status changes", async || {
            Some(site.json("status").await).filter(is_so)
        })
        .await
    };

    site.folder
        .write_json("catalog.json", &package("b", "1.0.0; 2.0.0"));
    let refused = status_when(&|status| {
        status["reloadError"]
            .as_str()
            .is_some_and(|text| text.contains("head"))
    })
    .await;
    assert_eq!(refused["digest"], first["digest"]);
    let findings = site.json("findings").await;
    assert_described("findings", &findings);
    assert_eq!(
        findings,
        run(&["validate", site.folder.arg(), "-o", "json"]).json()
    );

    site.folder
        .write_json("catalog.json", &package("b", "1.0.0; 2.0.0 replaces 1.0.0"));
    assert_ne!(
        status_when(&|status| status["reloadError"].is_null()).await["digest"],
        first["digest"]
    );
    assert_eq!(site.json("search").await["packages"][0]["name"], "b");
}

#[tokio::test]
async fn the_findings_of_a_passing_fault_do_not_outlast_it() {
    let documents = [package("a", "1.0.0"), vec![json!({"schema": "olm.chanel"})]].concat();
    let site = Site::with(Folder::of(&documents), &["--no-watch"]);
    site.folder.write("catalog.json", "{");
    assert_eq!(site.json("findings").await["findings"][0]["code"], "syntax");
    site.folder.write_json("catalog.json", &documents);
    assert_eq!(
        site.json("findings").await["findings"][0]["code"],
        "misspelt-type"
    );
}

//! The JSON API.

use serde_json::{Value, json};

use super::client::Site;
use super::openapi::assert_described;
use crate::support::{Folder, Server, eventually, package, package_with, run};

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
        ("search?words=API:Shpo", "search API:Shpo"),
        ("search?words=db+app", "search db app"),
        (
            "path?package=db&from=1.0.0&openshiftVersion=4.18",
            "path db --from 1.0.0 --openshift-version 4.18",
        ),
        (
            "resolve?subscribe=app&kubeVersion=1.31",
            "resolve --subscribe app --kube-version 1.31",
        ),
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
        ("resolve?subscribe=db&kubeVersion=new", 400, "not a version"),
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

/// Has a warning about a document on line 4, and one about the text of another file.
fn catalog_with_warnings() -> Folder {
    let documents = [package("a", "1.0.0"), vec![json!({"schema": "olm.chanel"})]].concat();
    let folder = Folder::of(&documents);
    folder.write("more.yaml", "schema: note\nversion: 4.20\n");
    folder
}

fn validate(folder: &Folder) -> Value {
    run(&["validate", folder.arg(), "-o", "json"]).json()
}

#[tokio::test]
async fn findings_are_those_of_the_catalog_in_service_whatever_its_files_hold() {
    let site = Site::with(catalog_with_warnings(), &["--no-watch"]);
    let expected = validate(&site.folder);
    assert_eq!(expected["warnings"], 2);
    site.folder.write("catalog.json", "{");
    assert_eq!(site.json("findings").await, expected);

    site.folder
        .write_json("catalog.json", &package("b", "1.0.0"));
    site.server.signal("HUP");
    site.server.logs("serving a new catalog", 1).await;
    let expected = validate(&site.folder);
    assert_eq!(expected["warnings"], 1);
    site.folder.write("more.yaml", "{");
    assert_eq!(site.json("findings").await, expected);
}

#[tokio::test]
async fn findings_of_a_cached_or_given_snapshot_come_from_it_and_say_what_is_missing() {
    let catalog = catalog_with_warnings();
    let cache = Folder::new();
    let built = Folder::new();
    let snapshot = built.join("catalog.db");
    let snapshot = snapshot.to_str().unwrap();
    run(&["build", catalog.arg(), "--to", snapshot]).succeeds();
    let cached = [catalog.arg(), "--cache-dir", cache.arg()];
    drop(Server::start(&cached));

    let start = |args: &[&str], folder| Site {
        server: Server::start(&[args, &["--no-watch", "--http", "127.0.0.1:0"]].concat()),
        folder,
    };
    let sites = [start(&cached, Folder::new()), start(&[snapshot], built)];
    drop(catalog);
    for site in sites {
        let answer = site.json("findings").await;
        assert_eq!(answer["warnings"], 2);
        assert!(answer["note"].as_str().unwrap().contains("only counted"));
        let [finding] = &answer["findings"].as_array().unwrap()[..] else {
            panic!("{answer}");
        };
        assert_eq!(finding["code"], "misspelt-type");
        assert_eq!(finding["file"], "catalog.json");
        assert_eq!(finding["line"], 4);
    }
}

#[tokio::test]
async fn findings_name_the_packages_that_permissive_left_out() {
    let documents = [package("a", "1.0.0"), package("b", "1.0.0; 2.0.0")].concat();
    let site = Site::with(Folder::of(&documents), &["--permissive"]);
    let answer = site.json("findings").await;
    assert_eq!(answer["leftOut"], json!(["b"]));
    assert_eq!(site.json("status").await["leftOut"], json!(["b"]));
    assert_eq!(answer["passed"], false);
    assert_eq!(answer["findings"][0]["code"], "several-heads");
}

#[tokio::test]
async fn a_name_that_is_not_found_comes_with_suggestions() {
    let site = Site::of(&shop());
    for (route, parameter, value) in [
        ("package?package=apq", "package", "app"),
        ("path?package=apq&from=1.0.0", "package", "app"),
        ("graph?package=db&channel=stabel", "channel", "stable"),
        ("path?package=db&from=bd.v1.1.0", "from", "db.v1.1.0"),
        ("bundle?package=db&bundle=db.1.1.0", "bundle", "db.v1.1.0"),
    ] {
        let reply = site.get(&format!("/api/v1/{route}")).await;
        assert_eq!(reply.status, 404, "{route}");
        let expected = json!([{"parameter": parameter, "value": value}]);
        assert_eq!(reply.json()["suggestions"], expected, "{route}");
    }
}

#[tokio::test]
async fn the_status_tells_when_one_refused_change_follows_another() {
    let site = Site::of(&package("a", "1.0.0"));
    let mut revision = site.json("status").await["findingsRevision"].clone();
    for name in ["b", "c"] {
        let broken = package(name, "1.0.0; 2.0.0");
        site.folder.write_json("catalog.json", &broken);
        eventually("the findings change", async || {
            let findings = site.json("findings").await.to_string();
            findings.contains(&format!("{name}.v2.0.0")).then_some(())
        })
        .await;
        let next = site.json("status").await["findingsRevision"].clone();
        assert_ne!(next, revision);
        revision = next;
    }
}

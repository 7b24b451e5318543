//! `POST /api/v1/cluster`.

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::client::Site;
use super::openapi::assert_described;
use crate::support::{Folder, eventually, package, run};

const ROUTE: &str = "/api/v1/cluster";
const MAX_BYTES: usize = 8 << 20;

/// Serves the catalog of an example, and returns its state.
fn example(name: &str) -> (Site, String) {
    let folder = format!("{}/catalogs/{name}", env!("CARGO_MANIFEST_DIR"));
    let read = |file| std::fs::read_to_string(format!("{folder}/{file}")).unwrap();
    let catalog = Folder::new();
    catalog.write("catalog.yaml", read("catalog.yaml"));
    (Site::with(catalog, &[]), read("state.yaml"))
}

fn subscription(package: &str, source: &str) -> Value {
    json!({
        "apiVersion": "operators.coreos.com/v1alpha1", "kind": "Subscription",
        "metadata": {"name": package, "namespace": package},
        "spec": {"name": package, "source": source, "sourceNamespace": "olm"},
    })
}

fn list(items: &[Value]) -> String {
    format!("{:#}", json!({"kind": "List", "items": items}))
}

/// Sends the head of an upload, and none of its body.
async fn announce(site: &Site, length: usize) -> BufReader<TcpStream> {
    let address = site.server.http_address();
    let mut stream = TcpStream::connect(address).await.unwrap();
    let head = format!(
        "POST {ROUTE} HTTP/1.1\r\nhost: localhost\r\nexpect: 100-continue\r\n\
         content-length: {length}\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).await.unwrap();
    BufReader::new(stream)
}

async fn status_line(stream: &mut BufReader<TcpStream>) -> String {
    let mut line = String::new();
    stream.read_line(&mut line).await.unwrap();
    line
}

#[tokio::test]
async fn the_answer_is_that_of_status_with_a_note_on_the_assumed_catalog() {
    for name in ["stuck", "cluster-extension"] {
        let (site, state) = example(name);
        let saved = Folder::new();
        saved.write("state.yaml", &state);
        let flags = ["--state", saved.arg(), "--olm-v1", "-o", "json"];
        let expected = run(&[&["status", site.folder.arg()], &flags[..]].concat()).json();

        let reply = site.post(&format!("{ROUTE}?olmV1=true"), state).await;
        let answer = reply.json();
        assert_described("cluster", &answer);
        assert_eq!(answer["operators"], expected["operators"]);
        let (first, others) = answer["notes"].as_array().unwrap().split_first().unwrap();
        assert!(first.as_str().unwrap().contains("is assumed to be"));
        assert_eq!(json!(others), expected["notes"]);
    }
}

#[tokio::test]
async fn a_named_catalog_stands_for_no_other() {
    let site = Site::of(&[package("a", "1.0.0"), package("b", "1.0.0")].concat());
    let state = list(&[subscription("a", "ours"), subscription("b", "theirs")]);
    let target = format!("{ROUTE}?catalog=olm/ours");
    let answer = site.post(&target, state).await.json();
    assert_eq!(answer["catalogs"], json!(["olm/ours", "olm/theirs"]));
    assert_eq!(answer["operators"][0]["latest"], "a.v1.0.0");
    assert_eq!(answer["operators"][1]["latest"], json!(null));
    let notes = answer["notes"].to_string();
    assert!(notes.contains("olm/theirs") && !notes.contains("is assumed to be"));
}

#[tokio::test]
async fn a_bad_upload_gets_its_cause() {
    let site = Site::of(&package("a", "1.0.0"));
    let crd = json!({"kind": "CustomResourceDefinition", "spec": {"all": vec![0; 30_000]}});
    let large = json!({"kind": "ConfigMap", "data": "a".repeat(2 << 20)});
    let wide = json!({"kind": "ConfigMap", "data": vec![0; 50_000]});
    for (body, status, words) in [
        (String::new(), 400, "empty"),
        ("kind: List\nitems: [\n".to_owned(), 400, "line "),
        ("NAME  AGE\netcd  4d\n".to_owned(), 400, "`kind`"),
        ("kind: Job\na: &a [1]\nb: *a\n".to_owned(), 413, "anchor"),
        (list(&[large]), 413, "2 MiB"),
        (wide.to_string(), 413, "50000 values"),
        (list(&[wide]), 413, "commas"),
        (list(&[crd.clone(), crd]), 413, "the CRDs"),
        (list(&vec![json!({"kind": "Pod"}); 10_001]), 413, "objects"),
    ] {
        let reply = site.post(ROUTE, body).await;
        assert_eq!(reply.status, status, "{}", reply.text());
        assert!(reply.text().contains(words), "{}", reply.text());
    }
    let reply = site.post(&format!("{ROUTE}?catalog=olm/"), "").await;
    assert!(reply.text().contains("NAMESPACE/NAME"), "{}", reply.text());
}

#[tokio::test]
async fn an_upload_that_has_no_room_is_refused_before_it_is_sent() {
    let site = Site::of(&package("a", "1.0.0"));
    let mut too_large = announce(&site, MAX_BYTES + 1).await;
    assert!(status_line(&mut too_large).await.contains("413"));

    let mut stalled = announce(&site, MAX_BYTES).await;
    assert!(status_line(&mut stalled).await.contains("100"));
    let mut crowded_out = announce(&site, 1).await;
    assert!(status_line(&mut crowded_out).await.contains("503"));
    assert_eq!(site.json("status").await["packages"], 1);

    drop(stalled);
    eventually("there is room again", async || {
        let mut next = announce(&site, 1).await;
        status_line(&mut next).await.contains("100").then_some(())
    })
    .await;
}

//! Checks that opshelf gives the answers that opm gave on a small catalog. See `README.md` here.

mod client;
mod messages;

use std::net::{SocketAddr, TcpListener};
use std::{env, fs};

use similar::TextDiff;
use tonic::transport::Endpoint;

use crate::support::{Folder, Server, eventually, run};
use client::{Answer, Exchange, ask, questions};

const CATALOG: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/conformance/catalog");
const ANSWERS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/it/conformance/answers.json"
);

#[tokio::test]
async fn a_served_folder_gives_opms_answers() {
    assert_gives_opms_answers(&Server::start(&[CATALOG])).await;
}

#[tokio::test]
async fn a_served_snapshot_gives_opms_answers() {
    let folder = Folder::new();
    let snapshot = format!("{}/catalog.db", folder.arg());
    run(&["build", CATALOG, "--to", &snapshot]).succeeds();
    assert_gives_opms_answers(&Server::start(&[&snapshot])).await;
}

#[test]
fn every_question_has_a_recorded_answer() {
    let recorded = recorded_exchanges();
    let answered: Vec<&str> = recorded
        .iter()
        .map(|exchange| exchange.question.as_str())
        .collect();
    assert_eq!(answered, questions(), "record the answers again");
}

#[tokio::test]
#[ignore = "manual: rewrites answers.json, and needs the path of opm in OPM"]
async fn record_opms_answers() {
    let opm = env::var_os("OPM").expect("OPM names the opm binary");
    let scratch = Folder::new();
    let address = free_address();
    let mut opm = tokio::process::Command::new(opm)
        .args(["serve", CATALOG, "--pprof-addr="])
        .arg(format!("--port={}", address.port()))
        .arg(format!("--termination-log={}/log", scratch.arg()))
        .arg(format!("--cache-dir={}/cache", scratch.arg()))
        .arg("--cache-enforce-integrity=false")
        .kill_on_drop(true)
        .spawn()
        .unwrap();

    let endpoint = Endpoint::from_shared(format!("http://{address}")).unwrap();
    let channel = eventually("opm listens", async || {
        assert_eq!(opm.try_wait().unwrap(), None, "opm has ended");
        endpoint.connect().await.ok()
    })
    .await;

    let mut exchanges = Vec::new();
    for question in questions() {
        exchanges.push(Exchange {
            question: question.to_owned(),
            answer: ask(&channel, question).await,
        });
    }
    opm.kill().await.unwrap();
    fs::write(ANSWERS, pretty_json(&exchanges)).unwrap();
}

async fn assert_gives_opms_answers(server: &Server) {
    let channel = server.channel().await;
    let mut differences = Vec::new();
    for Exchange { question, answer } in recorded_exchanges() {
        let expected = with_misses_as_not_found(answer);
        let actual = without_suggestion(ask(&channel, &question).await);
        if actual != expected {
            differences.push(format!("{question}\n{}", diff(&expected, &actual)));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// Applies a deliberate difference: where opm answers UNKNOWN, opshelf answers NOT_FOUND.
fn with_misses_as_not_found(mut answer: Answer) -> Answer {
    if let Answer::Error { code, .. } = &mut answer
        && code == "Unknown"
    {
        *code = "NotFound".to_owned();
    }
    answer
}

/// Undoes a deliberate difference: after opm's words, opshelf may suggest the nearest name.
fn without_suggestion(mut answer: Answer) -> Answer {
    if let Answer::Error { message, .. } = &mut answer
        && let Some(start) = message.find("; did you mean ")
    {
        message.truncate(start);
    }
    answer
}

fn recorded_exchanges() -> Vec<Exchange> {
    serde_json::from_slice(&fs::read(ANSWERS).unwrap()).unwrap()
}

fn diff(expected: &Answer, actual: &Answer) -> String {
    let expected = pretty_json(expected);
    let actual = pretty_json(actual);
    TextDiff::from_lines(&expected, &actual)
        .unified_diff()
        .header("opm", "opshelf")
        .to_string()
}

fn pretty_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).unwrap() + "\n"
}

/// Finds a port for opm, which does not say which one it got when it is given port 0.
fn free_address() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap()
}

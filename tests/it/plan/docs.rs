//! The docs' examples, run on the catalogs in `catalogs/`.

use std::process::Command;

use crate::curate::pages::follow_in;
use crate::support::{Outcome, Server};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn each_command_prints_what_the_page_shows() {
    for page in [
        "upgrades.md",
        "resolving.md",
        "resolving-examples.md",
        "olm-v1.md",
        "plan.md",
        "troubleshooting.md",
    ] {
        follow_in(ROOT.as_ref(), page);
    }
}

#[test]
#[ignore = "needs grpcurl"]
fn grpcurl_finds_each_rpc_by_reflection() {
    let server = Server::start(&[&format!("{ROOT}/catalogs/one-plan")]);
    let page = include_str!("../../../docs/resolving-grpc.md")
        .replace("localhost:50051", &server.address.to_string());
    let script = page.replace("\\\n", "");
    let examples: Vec<(&str, &str)> = script
        .lines()
        .filter_map(|line| line.split_once("# → "))
        .collect();
    assert_eq!(examples.len(), 4);
    for (command, expected) in examples {
        let outcome = Outcome::of(Command::new("sh").args(["-c", command])).succeeds();
        assert!(outcome.stdout.contains(expected), "{command}: {outcome:?}");
    }
}

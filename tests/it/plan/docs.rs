//! The docs' examples, run on the catalogs in `catalogs/`.

use std::process::Command;

use crate::support::{Outcome, Server, opshelf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each command of the page's `console` blocks, with what it prints.
fn sessions(page: &str) -> Vec<(String, &str)> {
    let blocks = page.split("```console").skip(1).map(|rest| rest.split_once("\n```").unwrap().0);
    let sessions = blocks.flat_map(|block| block.split("\n$ ").skip(1)).map(|session| {
        let end = session.match_indices('\n').map(|(at, _)| at).find(|&at| !session[..at].ends_with('\\')).unwrap();
        (session[..end].replace("\\\n", ""), session[end..].trim())
    });
    sessions.collect()
}

#[test]
fn each_command_prints_what_the_page_shows() {
    let pages = [
        include_str!("../../../docs/upgrades.md"),
        include_str!("../../../docs/resolving.md"),
        include_str!("../../../docs/resolving-examples.md"),
    ];
    for sessions in pages.map(sessions) {
        assert!(!sessions.is_empty());
        for (command, expected) in sessions {
            let arguments: Vec<&str> = command.split_whitespace().skip(1).collect();
            let outcome = Outcome::of(opshelf(&arguments).current_dir(ROOT));
            assert_eq!(outcome.stdout.trim(), expected, "{command}: {}", outcome.stderr);
        }
    }
}

#[test]
#[ignore = "needs grpcurl"]
fn grpcurl_finds_each_rpc_by_reflection() {
    let server = Server::start(&[&format!("{ROOT}/catalogs/one-plan")]);
    let page = include_str!("../../../docs/resolving-grpc.md").replace("localhost:50051", &server.address.to_string());
    let script = page.replace("\\\n", "");
    let examples: Vec<(&str, &str)> = script.lines().filter_map(|line| line.split_once("# → ")).collect();
    assert_eq!(examples.len(), 4);
    for (command, expected) in examples {
        let outcome = Outcome::of(Command::new("sh").args(["-c", command])).succeeds();
        assert!(outcome.stdout.contains(expected), "{command}: {outcome:?}");
    }
}

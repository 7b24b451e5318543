use std::process::Command;

use crate::support::{Outcome, Server};

/// Each example ends in `# → TEXT`, and its output must hold that text.
#[test]
#[ignore = "needs grpcurl"]
fn the_readmes_examples_cover_every_rpc_and_give_what_they_say() {
    let server = Server::start(&[concat!(env!("CARGO_MANIFEST_DIR"), "/catalogs/example")]);
    let block = include_str!("../../../README.md")
        .split("```")
        .find(|block| block.contains("grpcurl -plaintext"))
        .unwrap();
    let script = block
        .replace("localhost:50051", &server.address.to_string())
        .replace("\\\n", "");
    let examples: Vec<(&str, &str)> = script
        .lines()
        .filter_map(|line| line.split_once("# → "))
        .collect();
    for (command, expected) in &examples {
        let outcome = Outcome::of(Command::new("sh").args(["-c", command])).succeeds();
        assert!(outcome.stdout.contains(expected), "{command}: {outcome:?}");
    }
    let rpcs = include_str!("../../../proto/registry.proto")
        .lines()
        .filter_map(|line| line.trim().strip_prefix("rpc ")?.split('(').next());
    let covered = rpcs.filter(|rpc| {
        examples
            .iter()
            .any(|(command, _)| command.trim_end().ends_with(&format!("/{rpc}")))
    });
    assert_eq!(covered.count(), 11);
}

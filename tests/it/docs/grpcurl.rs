//! Runs the grpcurl examples of the API reference as they stand there.

use std::process::Command;

use super::ROOT;
use crate::support::{Outcome, Server};

/// An example is a command that ends in `# → TEXT`, and its output must hold that text.
struct Example {
    command: String,
    expected: String,
}

#[test]
#[ignore = "needs grpcurl"]
fn the_examples_cover_every_registry_rpc_and_give_what_they_say() {
    let server = Server::start(&[&format!("{ROOT}/catalogs/example")]);
    let examples = documented_examples();
    for Example { command, expected } in &examples {
        let command = command.replace("localhost:50051", &server.address.to_string());
        let outcome = Outcome::of(Command::new("sh").args(["-c", &command])).succeeds();
        assert!(outcome.stdout.contains(expected), "{command}: {outcome:?}");
    }

    let rpcs = rpc_names();
    assert_eq!(rpcs.len(), 11);
    for rpc in rpcs {
        let suffix = format!("/{rpc}");
        let is_covered = examples
            .iter()
            .any(|example| example.command.ends_with(&suffix));
        assert!(is_covered, "no example calls {rpc}");
    }
}

fn documented_examples() -> Vec<Example> {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/reference/api.md")).unwrap();
    let unwrapped = page.replace("\\\n", "");
    unwrapped
        .lines()
        .filter_map(|line| line.split_once("# → "))
        .map(|(command, expected)| Example {
            command: command.trim_end().to_owned(),
            expected: expected.to_owned(),
        })
        .collect()
}

fn rpc_names() -> Vec<&'static str> {
    include_str!("../../../proto/registry.proto")
        .lines()
        .filter_map(|line| line.trim().strip_prefix("rpc ")?.split('(').next())
        .collect()
}

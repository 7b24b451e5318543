//! Holds what the tests share: catalogs in few words, the command line, and a running server.

mod catalog;
mod command;
mod folder;
mod olm;
pub mod raw;
mod server;

use proptest::test_runner::{Config, RngSeed};

pub use catalog::{bulky_package, bundle, channel, package, package_with, yaml};
pub use command::{Outcome, findings, opshelf, run};
pub use folder::Folder;
pub use olm::Olm;
pub use server::{Server, all, eventually};

#[allow(clippy::all, reason = "generated")]
pub mod api {
    tonic::include_proto!("api");
}

/// Any seed would do, as long as it stays the same.
const SEED: u64 = 50051;

/// Configures a property test to try the same cases on every run. The environment variable
/// `PROPTEST_CASES` overrides their number.
pub fn seeded(default_cases: u32) -> Config {
    let cases = match std::env::var("PROPTEST_CASES") {
        Ok(text) => text.parse().unwrap(),
        Err(_) => default_cases,
    };
    Config {
        cases,
        rng_seed: RngSeed::Fixed(SEED),
        failure_persistence: None,
        ..Config::default()
    }
}

//! What the tests share: catalogs in few words, the command line, and a running server.

mod catalog;
mod command;
pub mod raw;
mod server;

pub use catalog::{Folder, bulky_package, bundle, channel, findings, package, package_with, yaml};
pub use command::{Outcome, opshelf, run};
pub use server::{Server, all, eventually};

#[allow(clippy::all, reason = "generated")]
pub mod api {
    tonic::include_proto!("api");
}

/// The same cases on every run. `PROPTEST_CASES` asks for more of them.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    Config {
        cases,
        rng_seed: RngSeed::Fixed(50051),
        failure_persistence: None,
        ..Config::default()
    }
}

//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run. `PROPTEST_CASES` asks for more of them.
pub fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(50051),
        failure_persistence: None,
        ..Config::default()
    }
}

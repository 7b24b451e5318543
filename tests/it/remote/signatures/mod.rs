//! Which images are trusted: `policy.json`, `registries.d` and `--verify-key`.

mod base;
mod fixtures;
mod keys;
mod openpgp;
mod policy;
mod serving;
mod signers;
mod storage;
mod tools;

//! Decides whether an image may be read, from `policy.json`, `--verify-key` and its signatures.
//!
//! [`Trust`] chooses the rules of an image. For each rule, `search` fetches signatures until one
//! meets it, and `openpgp`, `sigstore` and `rekor` verify them. Whatever cannot be checked is
//! refused, and what a signature says is read only after its cryptography has been verified.

mod error;
mod flaw;
mod identity;
mod key_files;
mod openpgp;
mod parse;
mod places;
mod policy_file;
mod rekor;
mod rule;
mod scope;
mod search;
mod sigstore;
mod storage;
mod verifier;

pub use error::Error;
pub use verifier::Trust;

//! A hash of a server's answers, which stands in for the digest that the API lacks.

use prost::Message;
use xxhash_rust::xxh3::xxh3_128;

use crate::wire::api;

/// The hashes of all messages are added up, since opm's order differs from call to call.
pub struct AnswersHash(u128);

impl AnswersHash {
    pub fn of_packages<'a>(packages: impl Iterator<Item = &'a api::Package>) -> Self {
        let mut hash = Self(0);
        packages.for_each(|package| hash.add(package));
        hash
    }

    /// Adds an entry of `ListBundles`, whose lists the SQLite servers send in no fixed order.
    pub fn add_entry(&mut self, mut entry: api::Bundle) {
        sort(&mut entry.properties);
        sort(&mut entry.dependencies);
        sort(&mut entry.provided_apis);
        sort(&mut entry.required_apis);
        self.add(&entry);
    }

    pub fn to_revision(&self) -> String {
        format!("{:032x}", self.0)
    }

    fn add(&mut self, message: &impl Message) {
        self.0 = self.0.wrapping_add(xxh3_128(&message.encode_to_vec()));
    }
}

fn sort(list: &mut [impl Message]) {
    list.sort_by_cached_key(Message::encode_to_vec);
}

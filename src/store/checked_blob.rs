//! Gives a checksum to the blobs that are not compressed, since SQLite would not notice damage in
//! them. The checksum is the blob's last four bytes.

use xxhash_rust::xxh3::xxh3_64;

use super::error::{Error, Result};

/// Makes the blob that stores this content.
pub fn with_checksum(mut content: Vec<u8>) -> Vec<u8> {
    let checksum = checksum(&content);
    content.extend_from_slice(&checksum);
    content
}

/// Returns a blob's content, unless it is damaged.
pub fn verified(blob: &[u8]) -> Result<&[u8]> {
    match blob.split_last_chunk() {
        Some((content, stored)) if *stored == checksum(content) => Ok(content),
        _ => Err(Error::Checksum),
    }
}

fn checksum(content: &[u8]) -> [u8; 4] {
    (xxh3_64(content) as u32).to_be_bytes()
}

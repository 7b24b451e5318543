//! Compresses the large blobs with zstd. Each frame has a checksum of its content.

use std::cell::RefCell;

use zstd::bulk::Compressor;
use zstd::zstd_safe::{CParameter, DCtx, get_frame_content_size};

use super::error::{Error, Result};

const LEVEL: i32 = 1;
/// The table in which zstd looks for matches has from 2^10 to 2^17 slots.
const MIN_HASH_LOG: u32 = 10;
const MAX_HASH_LOG: u32 = 17;
/// By itself that level looks back only 512 KiB, and remembers too little of a large dictionary.
/// These make the documents of `community-full` as small as level 3 does, in 70% of its time.
const PARAMETERS: [CParameter; 4] = [
    CParameter::WindowLog(21),
    CParameter::HashLog(MAX_HASH_LOG),
    CParameter::MinMatch(7),
    CParameter::ChecksumFlag(true),
];
/// No allowed document grows to this size, so a frame that claims more is damaged.
const MAX_CONTENT_BYTES: u64 = 1 << 30;

thread_local! {
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::default();
}

/// Makes frames. Its tables are slow to set up for each frame anew.
pub struct FrameWriter(Compressor<'static>);

impl Default for FrameWriter {
    fn default() -> Self {
        let mut compressor = Compressor::new(LEVEL).expect("the level is valid");
        for parameter in PARAMETERS {
            compressor
                .set_parameter(parameter)
                .expect("the parameter is valid");
        }
        Self(compressor)
    }
}

impl FrameWriter {
    /// Makes the next frames refer to a dictionary, which is any text that they resemble. The empty
    /// one stands for none.
    pub fn set_dictionary(&mut self, dictionary: &[u8]) {
        // zstd copies the dictionary's table for every frame. Half a slot for each byte is enough,
        // and saves a fifth of the time.
        let hash_log = match (dictionary.len() / 2).checked_ilog2() {
            Some(log) => log.clamp(MIN_HASH_LOG, MAX_HASH_LOG),
            None => MAX_HASH_LOG,
        };
        let outcome = self.0.set_parameter(CParameter::HashLog(hash_log));
        outcome.expect("the parameter is valid");
        let outcome = self.0.set_dictionary(LEVEL, dictionary);
        outcome.expect("no frame is under way");
    }

    pub fn compress(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut frame = self.0.compress(bytes).expect("zstd sizes its own output");
        frame.shrink_to_fit();
        frame
    }
}

pub fn decompress(frame: &[u8]) -> Result<Vec<u8>> {
    decompress_with_dictionary(frame, &[])
}

pub fn decompress_with_dictionary(frame: &[u8], dictionary: &[u8]) -> Result<Vec<u8>> {
    let mut content = Vec::with_capacity(content_len(frame)?);
    DECOMPRESSOR
        .with_borrow_mut(|context| context.decompress_using_dict(&mut content, frame, dictionary))
        .map_err(|_| Error::Checksum)?;
    Ok(content)
}

/// Reads from a frame's header how many bytes it holds.
fn content_len(frame: &[u8]) -> Result<usize> {
    match get_frame_content_size(frame) {
        Ok(Some(length)) if length <= MAX_CONTENT_BYTES => Ok(length as usize),
        _ => Err(Error::Checksum),
    }
}

#[test]
fn a_changed_bit_or_another_dictionary_never_gives_other_content() {
    let dictionary = br#"{"name":"kiln.v1.0.0","description":"Fires pots at a steady heat"}"#;
    let content = br#"{"name":"kiln.v1.1.0","description":"Fires pots at a steady heat"}"#;
    let mut frames = FrameWriter::default();
    frames.set_dictionary(dictionary);
    let frame = frames.compress(content);
    let read = |frame: &[u8]| decompress_with_dictionary(frame, dictionary).ok();
    assert_eq!(read(&frame).as_deref(), Some(&content[..]));
    for bit in 0..8 * frame.len() {
        let mut damaged = frame.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(read(&damaged).is_none_or(|read| read == content), "{bit}");
    }
    let other = dictionary.to_ascii_uppercase();
    assert!(decompress_with_dictionary(&frame, &other).is_err());
}

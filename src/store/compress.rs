//! Compresses the large blobs with zstd, keeping a context for each thread.

use std::cell::RefCell;

use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::get_frame_content_size;

use super::error::{Error, Result};

/// Higher levels slow a cold start by more than they shrink the file.
const LEVEL: i32 = 1;
/// No allowed document grows to this size, so a frame that claims more is damaged.
const MAX_CONTENT_BYTES: u64 = 1 << 30;

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> =
        RefCell::new(Compressor::new(LEVEL).expect("the level is valid"));
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// Makes one zstd frame.
pub fn compress(bytes: &[u8]) -> Vec<u8> {
    let mut frame = COMPRESSOR
        .with_borrow_mut(|compressor| compressor.compress(bytes))
        .expect("zstd sizes its own output");
    frame.shrink_to_fit();
    frame
}

pub fn decompress(frame: &[u8]) -> Result<Vec<u8>> {
    let length = content_len(frame)?;
    Ok(DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(frame, length))?)
}

pub fn decompress_text(frame: &[u8]) -> Result<String> {
    String::from_utf8(decompress(frame)?).map_err(|_| Error::Damaged)
}

/// Reads from a frame's header how many bytes it holds.
pub fn content_len(frame: &[u8]) -> Result<usize> {
    match get_frame_content_size(frame) {
        Ok(Some(length)) if length <= MAX_CONTENT_BYTES => Ok(length as usize),
        _ => Err(Error::Damaged),
    }
}

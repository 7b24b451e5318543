//! zstd for the large blobs, with a context kept for each thread.

use std::cell::RefCell;

use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::get_frame_content_size;

use super::{Error, Result};

/// Higher levels slow a cold start by more than they shrink the file.
const LEVEL: i32 = 1;
/// Above what the largest allowed document can become.
const LARGEST: u64 = 1 << 30;

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::new(LEVEL).expect("the level is valid"));
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

pub fn pack(bytes: &[u8]) -> Vec<u8> {
    let mut packed = COMPRESSOR
        .with_borrow_mut(|compressor| compressor.compress(bytes))
        .expect("zstd sizes its own output");
    packed.shrink_to_fit();
    packed
}

pub fn unpack(frame: &[u8]) -> Result<Vec<u8>> {
    let length = unpacked_length(frame).ok_or(Error::Damaged)?;
    Ok(DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(frame, length))?)
}

pub fn unpacked_length(frame: &[u8]) -> Option<usize> {
    get_frame_content_size(frame)
        .ok()?
        .filter(|&length| length <= LARGEST)
        .map(|length| length as usize)
}

pub fn unpack_text(frame: &[u8]) -> Result<String> {
    String::from_utf8(unpack(frame)?).map_err(|_| Error::Damaged)
}

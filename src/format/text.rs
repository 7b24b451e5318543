//! Encodings: byte-order marks, UTF-8 and base64, each as opm reads it.

use std::io::Read;
use std::sync::LazyLock;

use base64::engine::{self, GeneralPurposeConfig};
use base64::{DecodeError, Engine};

/// The byte-order mark of UTF-8, as some editors on Windows write it.
pub(super) const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";

/// Decodes a file to UTF-8 with no byte-order mark. Offsets in a file count the bytes of this.
pub fn utf8(file: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file)
}

/// The mark that a file starts with. Decoding does not need to know it, but opm misreads files
/// that have one, and an edit must keep it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrderMark {
    Utf8,
    Utf16,
}

impl ByteOrderMark {
    /// Looks at the first three bytes of a file.
    pub fn of(start: &[u8]) -> Option<Self> {
        if start.starts_with(UTF8_MARK) {
            Some(Self::Utf8)
        } else if start.starts_with(b"\xff\xfe") || start.starts_with(b"\xfe\xff") {
            Some(Self::Utf16)
        } else {
            None
        }
    }
}

/// Decodes UTF-8 as Go does, with one U+FFFD for each invalid byte and not for each invalid run.
pub(super) fn decode_lossily(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    text
}

/// Counts the bytes of white space, `#` comments and byte-order marks that come first.
pub fn leading_trivia(bytes: &[u8]) -> usize {
    let mut rest = bytes.trim_ascii_start();
    loop {
        if let Some(after_mark) = rest.strip_prefix(UTF8_MARK) {
            rest = after_mark;
        } else if rest.starts_with(b"#") {
            rest = &rest[memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())..];
        } else {
            return bytes.len() - rest.len();
        }
        rest = rest.trim_ascii_start();
    }
}

/// Base64 as Go has it: padding is required, and stray trailing bits are ignored.
const GO_BASE64: GeneralPurposeConfig =
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);

/// The icon in each CSV that is sent is encoded with this. The crate has SIMD for two processors.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub static BASE64: LazyLock<engine::Simd> = LazyLock::new(|| engine::Simd::standard(GO_BASE64));
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub static BASE64: LazyLock<engine::GeneralPurpose> =
    LazyLock::new(|| engine::GeneralPurpose::new(&base64::alphabet::STANDARD, GO_BASE64));

/// Decodes base64 as Go does, which also ignores line breaks.
pub fn decode_base64(text: &str) -> Result<Vec<u8>, DecodeError> {
    match memchr::memchr2(b'\r', b'\n', text.as_bytes()) {
        None => BASE64.decode(text),
        Some(_) => BASE64.decode(text.replace(['\r', '\n'], "")),
    }
}

//! The table `dictionary`, and the blobs that are compressed against its rows.
//!
//! The releases of a package are nearly the same. So one release is stored whole, as a dictionary,
//! and those after it as frames that refer to it. Reading any of them takes at most two frames.

use std::sync::Arc;

use parking_lot::Mutex;
use rusqlite::Connection;

use super::sql::insert;
use crate::store::compress::{FrameWriter, decompress, decompress_with_dictionary};
use crate::store::error::{Error, Result};
use crate::store::ids::DictionaryId;
use crate::store::reader::{Columns, Reader};

/// A larger blob is stored by itself, which bounds the memory that a dictionary takes.
const MAX_DICTIONARY_BYTES: usize = 2 << 20;
/// Releases drift away from a dictionary. A new one is started once the frames that refer to the old
/// one have this many times its stored size, which bounds what starting too often can waste.
const FRAME_BYTES_PER_DICTIONARY_BYTE: usize = 2;

/// The values of the columns `dictionary_id` and `zstd`. At least one of them is set.
pub struct Frame {
    pub dictionary_id: Option<DictionaryId>,
    /// This is `None` if the content is the dictionary itself.
    pub zstd: Option<Vec<u8>>,
}

/// Compresses one kind of blob for one document after another.
#[derive(Default)]
pub struct DictionaryWriter {
    frames: FrameWriter,
    /// This is the dictionary that `frames` refers to.
    current: Option<OpenDictionary>,
}

struct OpenDictionary {
    id: DictionaryId,
    package: String,
    /// This many more bytes of frames may refer to it.
    bytes_left: usize,
}

impl DictionaryWriter {
    /// Compresses a blob of a bundle of `package`. It may store the blob as a new dictionary.
    pub fn compress(
        &mut self,
        connection: &Connection,
        package: &str,
        content: &[u8],
    ) -> Result<Frame> {
        if content.len() > MAX_DICTIONARY_BYTES {
            return Ok(Frame {
                dictionary_id: None,
                zstd: Some(self.compress_alone(content)),
            });
        }
        if let Some(open) = &mut self.current
            && open.package == package
            && open.bytes_left > 0
        {
            let zstd = self.frames.compress(content);
            open.bytes_left = open.bytes_left.saturating_sub(zstd.len());
            return Ok(Frame {
                dictionary_id: Some(open.id),
                zstd: Some(zstd),
            });
        }

        let zstd = self.compress_alone(content);
        let id = DictionaryId(insert!(connection, dictionary { zstd: zstd })?);
        self.frames.set_dictionary(content);
        self.current = Some(OpenDictionary {
            id,
            package: package.to_owned(),
            bytes_left: FRAME_BYTES_PER_DICTIONARY_BYTE * zstd.len(),
        });
        Ok(Frame {
            dictionary_id: Some(id),
            zstd: None,
        })
    }

    fn compress_alone(&mut self, content: &[u8]) -> Vec<u8> {
        self.current = None;
        self.frames.set_dictionary(&[]);
        self.frames.compress(content)
    }
}

const DICTIONARY: &str = "SELECT zstd FROM dictionary WHERE id = ?";

/// Decompresses the next two columns, `dictionary_id` and `zstd`. Both are NULL where an outer join
/// has found no row, which gives `None`.
pub fn read_optional_frame(reader: Reader<'_>, row: &mut Columns<'_>) -> Result<Option<Vec<u8>>> {
    let dictionary_id: Option<DictionaryId> = row.read()?;
    let zstd = row.blob_or_null()?;
    let Some(id) = dictionary_id else {
        return zstd.map(decompress).transpose();
    };
    let dictionary = reader.required_row(DICTIONARY, [id], |row| load(row.blob()?))?;
    Ok(Some(match zstd {
        Some(zstd) => decompress_with_dictionary(zstd, &dictionary.content)?,
        None => dictionary.content.clone(),
    }))
}

/// Decompresses the next two columns, `dictionary_id` and `zstd`.
pub fn read_frame(reader: Reader<'_>, row: &mut Columns<'_>) -> Result<Vec<u8>> {
    read_optional_frame(reader, row)?.ok_or(Error::Damaged)
}

struct Dictionary {
    zstd: Vec<u8>,
    content: Vec<u8>,
}

/// Decompresses a dictionary, unless it is the last one that any snapshot was asked for. Documents
/// are mostly read in order, so this halves the cost of reading them all.
fn load(zstd: &[u8]) -> Result<Arc<Dictionary>> {
    static LAST: Mutex<Option<Arc<Dictionary>>> = Mutex::new(None);
    let last = LAST.lock().take();
    let dictionary = match last.filter(|last| last.zstd == zstd) {
        Some(same) => same,
        None => Arc::new(Dictionary {
            zstd: zstd.to_vec(),
            content: decompress(zstd)?,
        }),
    };
    *LAST.lock() = Some(Arc::clone(&dictionary));
    Ok(dictionary)
}

//! Makes the CSVs that a snapshot stores, on several threads.

use std::sync::{Mutex, PoisonError};

use super::queue::{self, Queue};
use crate::store::{self, CsvSource, Writer};

pub fn store(writer: &mut Writer) -> Result<(), store::Error> {
    let wanted = writer.reader().wanted_csvs()?;
    let shared = Mutex::new(writer);
    let writer = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    let read = |queue: &Queue<'_, CsvSource, _>| {
        for id in wanted {
            let source = writer().reader().csv_source(id)?;
            let bytes = source.bytes();
            if queue.push(source, bytes).is_err() {
                break;
            }
        }
        Ok(())
    };
    queue::in_order(
        super::threads(),
        read,
        CsvSource::pack,
        |packed| match packed {
            // The document has a value of the wrong type, and a finding that says so.
            Err(store::Error::Document(_)) => Ok(()),
            packed => writer().add_csv(&packed?),
        },
    )?
}

//! Makes the CSVs that a snapshot stores, on several threads.

use parking_lot::Mutex;

use super::queue::{self, Queue};
use super::threads::threads;
use crate::store::{self, CompressedCsv, CsvSource, Writer};

type Outcome = Result<CompressedCsv, store::Error>;

/// Stores a CSV for each bundle that has only `olm.csv.metadata`, and whose CSV OLM asks for.
pub fn store(writer: &mut Writer) -> Result<(), store::Error> {
    let bundles = writer.reader().bundles_that_need_a_csv()?;
    // There is one connection, which the reading thread and the writing thread take in turns.
    let writer = Mutex::new(writer);

    let read_sources = |queue: &Queue<'_, CsvSource, Outcome>| {
        for bundle in bundles {
            let source = writer.lock().reader().csv_source(bundle)?;
            let bytes = source.text_len();
            if queue.push(source, bytes).is_err() {
                // The writing thread has failed, and its error is the one to return.
                break;
            }
        }
        Ok(())
    };
    let write_csv = |outcome: Outcome| match outcome {
        Ok(csv) => writer.lock().add_csv(&csv),
        // The document has a value of the wrong type, and a finding that says so.
        Err(store::Error::CsvMetadata(_)) => Ok(()),
        Err(error) => Err(error),
    };
    queue::in_order(threads(), read_sources, CsvSource::compress, write_csv)?
}

//! The stored answers that depend on several documents, worked out once all are in.

use rusqlite::Connection;

use super::{Error, Reader, Result, compress};
use crate::wire;

pub fn all(connection: &Connection) -> Result<()> {
    connection.execute(
        "INSERT INTO listing (entry_id, bundle_id, is_head, is_inline)
         SELECT entry.id, bundle.id, entry.name IS channel.head, bundle.image = ''
         FROM channel
         CROSS JOIN entry ON entry.channel_id = channel.id
         CROSS JOIN bundle ON bundle.id = (SELECT min(id) FROM bundle WHERE package = channel.package AND name = entry.name)
         ORDER BY channel.name, channel.package, entry.name",
        [],
    )?;
    deprecate_bundles(connection)?;
    store_csvs(connection)
}

fn deprecate_bundles(connection: &Connection) -> Result<()> {
    let deprecated: Vec<(i64, String)> = Reader(connection).all(
        "SELECT bundle.id, min(message) FROM deprecation
         CROSS JOIN bundle USING (package, name) WHERE schema = 'olm.bundle' GROUP BY bundle.id",
        [],
    )?;
    let mut read = connection.prepare("SELECT encoded FROM bundle_body WHERE bundle_id = ?")?;
    let mut write = connection.prepare("UPDATE bundle_body SET encoded = ? WHERE bundle_id = ?")?;
    for (id, message) in deprecated {
        let mut body: Vec<u8> = read.query_row([id], |row| row.get(0))?;
        body.extend(wire::bundle::deprecation(message));
        write.execute((body, id))?;
    }
    Ok(())
}

/// OLM asks for the CSV of channel heads, and of bundles with no image. The others are made when someone asks.
fn store_csvs(connection: &Connection) -> Result<()> {
    let wanted: Vec<(i64,)> = Reader(connection).all(
        "SELECT DISTINCT bundle.id FROM listing
         CROSS JOIN bundle ON bundle.id = listing.bundle_id
         LEFT JOIN bundle_manifests AS manifests ON manifests.bundle_id = bundle.id
         WHERE (is_head OR is_inline) AND bundle.has_csv AND manifests.has_csv IS NOT 1
           AND bundle.id NOT IN (SELECT bundle_id FROM bundle_csv)
         ORDER BY bundle.id",
        [],
    )?;
    let mut insert = connection.prepare("INSERT INTO bundle_csv VALUES (?, ?, ?, ?)")?;
    for (id,) in wanted {
        match Reader(connection).synthesize_csv(id) {
            Ok(csv) => {
                insert.execute((id, csv.icon_at as u32, csv.json.len() as u32, compress::pack(&csv.json)))?;
            }
            // The document has a value of the wrong type, and a finding that says so.
            Err(Error::Document(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

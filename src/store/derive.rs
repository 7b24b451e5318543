//! The stored answers that depend on several documents, worked out once all are in.

use rusqlite::Connection;

use super::{Reader, Result};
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
    deprecate_bundles(connection)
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

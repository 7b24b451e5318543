//! The stored answers that depend on several documents: the table `listing`, and the deprecation in
//! a `bundle_body`.

use rusqlite::Connection;

use super::body;
use crate::store::error::Result;
use crate::store::reader::Reader;

/// The rows are numbered in the order in which ListBundles sends them.
const FILL_LISTING: &str = "
    INSERT INTO listing (entry_id, bundle_id, is_head, is_inline)
    SELECT entry.id, bundle.id, entry.name IS channel.head, bundle.image = ''
    FROM channel
    CROSS JOIN entry ON entry.channel_id = channel.id
    CROSS JOIN bundle ON bundle.id =
        (SELECT min(id) FROM bundle WHERE package = channel.package AND name = entry.name)
    ORDER BY channel.name, channel.package, entry.name";

const DEPRECATED_BUNDLES: &str = "
    SELECT bundle.id, min(message) FROM deprecation CROSS JOIN bundle USING (package, name)
    WHERE schema = 'olm.bundle' GROUP BY bundle.id";

/// Works out those answers, once every document is stored.
pub fn derive(connection: &Connection) -> Result<()> {
    connection.execute(FILL_LISTING, [])?;
    let reader = Reader(connection);
    let notices = reader.rows(DEPRECATED_BUNDLES, [], |row| Ok((row.read()?, row.read()?)))?;
    for (bundle, message) in notices {
        body::set_deprecation(connection, bundle, message)?;
    }
    Ok(())
}

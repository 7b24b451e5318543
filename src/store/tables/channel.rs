//! The tables `channel`, `entry` and `edge`.

use rusqlite::Connection;

use super::document::{origin_columns, read_origin};
use super::sql::{insert, or_empty};
use crate::model::{Channel, Entry, Graph};
use crate::store::checked_blob::with_checksum;
use crate::store::error::Result;
use crate::store::ids::{DocumentId, EntryId};
use crate::store::reader::Reader;
use crate::wire;

/// An entry's `replaces` is its edge at this position, even when it is empty. Its `skips` follow.
const REPLACES_POSITION: u32 = 0;

pub fn write(connection: &Connection, id: DocumentId, channel: &Channel) -> Result<()> {
    let head = channel.head();
    let computed_head = head.map(|index| &channel.entries[index].name);
    insert!(
        connection,
        channel {
            id: id,
            package: channel.package,
            name: channel.name,
            head: channel.declared_head.as_ref().or(computed_head),
        }
    )?;
    let ranks = ranks(channel, head);
    for (position, entry) in channel.entries.iter().enumerate() {
        let entry_id = EntryId::new(id, position);
        insert!(
            connection,
            entry {
                id: entry_id,
                channel_id: id,
                name: entry.name,
                replaces: or_empty(&entry.replaces),
                skip_range: or_empty(&entry.skip_range),
                rank: ranks[position],
                encoded: with_checksum(wire::bundle::list_view(&channel.name, entry)),
            }
        )?;
        write_edges(connection, entry_id, entry)?;
    }
    Ok(())
}

/// Ranks each entry: the head has 0, and the rank rises with the distance from it.
fn ranks(channel: &Channel, head: Option<usize>) -> Vec<u32> {
    let nearest_first = Graph::new(&channel.entries).nearest_first(head);
    let mut ranks = vec![0; channel.entries.len()];
    for (rank, index) in (0..).zip(nearest_first) {
        ranks[index] = rank;
    }
    ranks
}

fn write_edges(connection: &Connection, id: EntryId, entry: &Entry) -> Result<()> {
    let skips = entry.skips.iter().map(String::as_str);
    let targets = std::iter::once(or_empty(&entry.replaces)).chain(skips);
    for (position, target) in (REPLACES_POSITION..).zip(targets) {
        insert!(
            connection,
            edge {
                entry_id: id,
                position: position,
                target: target
            }
        )?;
    }
    Ok(())
}

const CHANNELS: &str = concat!(
    "SELECT id, ",
    origin_columns!(),
    ", channel.name, iif(is_legacy, head)
    FROM channel JOIN document USING (id) WHERE channel.package = ? ORDER BY id"
);

/// Reads the channels of a package, in catalog order.
pub fn read(reader: Reader<'_>, package: &str) -> Result<Vec<Channel>> {
    reader.rows(CHANNELS, [package], |row| {
        let id = row.read()?;
        Ok(Channel {
            origin: read_origin(row)?,
            name: row.read()?,
            declared_head: row.read()?,
            package: package.to_owned(),
            entries: read_entries(reader, id)?,
        })
    })
}

const EDGES: &str = "
    SELECT position, target, name, skip_range FROM entry CROSS JOIN edge ON entry_id = id
    WHERE channel_id = ? ORDER BY id, position";

fn read_entries(reader: Reader<'_>, channel: DocumentId) -> Result<Vec<Entry>> {
    let mut entries: Vec<Entry> = Vec::new();
    reader.for_each_row(EDGES, [channel], |row| {
        let position: u32 = row.read()?;
        if position == REPLACES_POSITION {
            entries.push(Entry {
                replaces: row.non_empty()?,
                name: row.read()?,
                skip_range: row.non_empty()?,
                skips: Vec::new(),
            });
        } else if let Some(entry) = entries.last_mut() {
            entry.skips.push(row.read()?);
        }
        Ok(())
    })?;
    Ok(entries)
}

#[test]
fn reading_one_package_scans_no_table() {
    crate::store::testing::assert_indexed(&[CHANNELS, EDGES]);
}

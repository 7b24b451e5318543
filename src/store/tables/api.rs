//! The tables `api` and `provider`, which index the bundles by the APIs that they provide.

use std::collections::HashMap;

use rusqlite::Connection;

use super::sql::{insert, run_insert};
use crate::model::Api;
use crate::store::error::Result;
use crate::store::ids::{ApiId, DocumentId};
use crate::store::reader::Reader;

/// The cache is emptied at this size, so that memory does not grow with the catalog.
const MAX_CACHED_APIS: usize = 2048;

/// Writes who provides which API, and each API once.
#[derive(Default)]
pub struct ProviderWriter {
    /// Successive releases mostly provide the same APIs, so their ids are cached.
    cached_ids: HashMap<Api, ApiId>,
}

impl ProviderWriter {
    pub fn write(&mut self, connection: &Connection, api: &Api, bundle: DocumentId) -> Result<()> {
        let api_id = self.intern(connection, api)?;
        // A bundle may list one API twice.
        let sql = "INSERT OR IGNORE INTO provider (api_id, bundle_id) VALUES (?, ?)";
        run_insert(connection, sql, (api_id, bundle))?;
        Ok(())
    }

    fn intern(&mut self, connection: &Connection, api: &Api) -> Result<ApiId> {
        if let Some(&id) = self.cached_ids.get(api) {
            return Ok(id);
        }
        let id = match find(Reader(connection), api)? {
            Some(id) => id,
            None => write_api(connection, api)?,
        };
        if self.cached_ids.len() >= MAX_CACHED_APIS {
            self.cached_ids.clear();
        }
        self.cached_ids.insert(api.clone(), id);
        Ok(id)
    }
}

fn write_api(connection: &Connection, api: &Api) -> Result<ApiId> {
    insert!(
        connection,
        api {
            api_group: api.group,
            version: api.version,
            kind: api.kind
        }
    )
    .map(ApiId)
}

const API_ID: &str = "SELECT id FROM api WHERE api_group = ? AND version = ? AND kind = ?";

/// Finds an API, which has a row only if some bundle provides it.
pub fn find(reader: Reader<'_>, api: &Api) -> Result<Option<ApiId>> {
    let key = [&api.group, &api.version, &api.kind];
    reader.first_row(API_ID, key, |row| row.read())
}

const PROVIDING_PACKAGES: &str =
    "SELECT DISTINCT package FROM provider CROSS JOIN bundle ON id = bundle_id WHERE api_id = ?";

pub fn providing_packages(reader: Reader<'_>, api: &Api) -> Result<Vec<String>> {
    reader.values(PROVIDING_PACKAGES, [find(reader, api)?])
}

#[test]
fn asking_about_one_api_scans_no_table() {
    crate::store::testing::assert_indexed(&[API_ID, PROVIDING_PACKAGES]);
}

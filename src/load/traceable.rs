//! A snapshot that is kept with its sources, so that a command's own findings can be located.

use super::error::Error;
use super::input::Input;
use super::loaded::LoadedCatalog;
use super::report::Report;
use super::request::Request;
use super::verdict::Purpose;
use crate::check::Findings;
use crate::source::Inventory;
use crate::store::Snapshot;

/// A snapshot whose documents can be traced to their files and lines.
pub struct TraceableCatalog {
    pub snapshot: Snapshot,
    inventory: Inventory,
}

impl TraceableCatalog {
    /// Loads as [`inspect`](super::inspect) does. A source that is a snapshot is loaded anew, since
    /// the places that it records are in files that may be gone.
    pub fn load(request: &Request) -> Result<Self, Error> {
        let input = Input::list(request)?;
        let snapshot = {
            let catalog = LoadedCatalog::load(&input, None, None)?;
            catalog.accept(Purpose::Query)?;
            catalog.open()?
        };
        Ok(Self {
            snapshot,
            inventory: input.inventory,
        })
    }

    /// Locates findings about this catalog's documents.
    pub fn locate(&self, findings: &Findings) -> Report {
        Report::new(findings, self.inventory.files())
    }
}

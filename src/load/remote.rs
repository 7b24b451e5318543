//! TRANSITIONAL

use std::path::Path;

use crate::source::{SourceSpec, spec};

// TRANSITIONAL
pub struct Remote;

impl Remote {
    pub fn recognise(argument: &Path) -> Result<Option<Self>, spec::Error> {
        let source = SourceSpec::parse(argument)?;
        Ok(source.local_path().is_none().then_some(Self))
    }
}

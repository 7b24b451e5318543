//! Converts what the judge of a bundle finds to `opshelf.v1` messages.

use super::v1;
use crate::plan::compatibility::Concern;

impl From<Concern> for v1::Concern {
    fn from(concern: Concern) -> Self {
        Self {
            code: concern.kind.code().to_owned(),
            bundle: concern.bundle.unwrap_or_default(),
            blocking: concern.kind.is_blocking(),
            message: concern.kind.to_string(),
        }
    }
}

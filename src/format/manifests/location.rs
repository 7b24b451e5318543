//! Points findings at a value that lies inside a larger document.

use crate::check::{Code, Finding, Findings, PathStep, Spot};
use crate::format::Value;
use crate::format::shape::{Shape, ShapeChecker, ValuePath};
use crate::model::{FileId, Origin};

/// Where a value is: a document, and the path from its root.
#[derive(Clone, Debug, Default)]
pub struct ValueLocation {
    pub origin: Origin,
    path: Vec<PathStep>,
}

impl ValueLocation {
    /// Points at a whole document.
    pub fn root(origin: Origin) -> Self {
        Self {
            origin,
            path: Vec::new(),
        }
    }

    /// Points at a key or an item of this value.
    pub fn child(&self, step: impl Into<PathStep>) -> Self {
        let mut child = self.clone();
        child.path.push(step.into());
        child
    }

    pub fn file(&self) -> FileId {
        self.origin.file
    }

    /// Makes a finding about a spot whose path starts at this value.
    pub fn finding(
        &self,
        code: Code,
        spot: Spot,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Finding {
        let spot = match spot {
            Spot::Value(steps) => Spot::Value([&self.path[..], &steps].concat()),
            Spot::Key(_) | Spot::Offset(_) => spot,
        };
        Finding::new(code, self.origin, spot, message, hint)
    }

    /// Reports the values of a wrong type, and tells whether there were none. A manifest has many
    /// keys that a catalog has no use for, so nothing is said of those.
    pub(super) fn check_shape(
        &self,
        shape: &Shape,
        value: &Value<'_>,
        subject: String,
        findings: &mut Findings,
    ) -> bool {
        let mut found = Findings::default();
        let mut checker = ShapeChecker {
            origin: self.origin,
            subject,
            findings: &mut found,
        };
        checker.check(shape, value, &ValuePath::Root);
        for error in found.kept_errors() {
            let spot = error.spot.clone();
            findings.push(self.finding(error.code, spot, &error.message, &error.hint));
        }
        found.errors() == 0
    }
}

//! Requirements that the catalog itself cannot meet. They are valid, since another catalog may.

use super::edges::{RANGE_SYNTAX, surprise};
use super::{Code, Findings, at};
use crate::model::names::{Quoted, counted};
use crate::model::version::Version;
use crate::model::{Api, Origin, Range};

/// The bundles of one package that share one requirement, told by the first of them.
pub struct Demand {
    pub origin: Origin,
    pub bundle: String,
    /// The requirement's index among that bundle's properties.
    pub position: usize,
    pub other_bundles: usize,
}

const UNMET: &str = "OLM can install the bundle only if another catalog has that: add it here, or correct the requirement";

pub fn api_requirement(demand: &Demand, api: &Api, is_provided: bool, findings: &mut Findings) {
    if !is_provided {
        let cause = format!(
            "the API {}, which nothing in the catalog provides",
            Quoted(&api.to_string())
        );
        demand.report(Code::UnmetRequirement, "kind", &cause, UNMET, findings);
    }
}

/// `offered` is the versions of the required package that the catalog has.
pub fn package_requirement(
    demand: &Demand,
    name: &str,
    range: &str,
    offered: &[Version],
    findings: &mut Findings,
) {
    let wanted = format!("package {} in the range {}", Quoted(name), Quoted(range));
    let range = match Range::parse(range) {
        Ok(range) => range,
        Err(error) => {
            let cause =
                format!("{wanted}, which is not a range, so OLM's resolution will abort: {error}");
            return demand.report(
                Code::InvalidVersionRange,
                "versionRange",
                &cause,
                RANGE_SYNTAX,
                findings,
            );
        }
    };
    if let Some(surprise) = surprise(&range) {
        demand.report(
            Code::RangeQuirk,
            "versionRange",
            &format!("{wanted}, which {surprise}"),
            RANGE_SYNTAX,
            findings,
        );
    }
    let (key, lack) = match offered {
        [] => ("packageName", "no such package"),
        versions if !versions.iter().any(|version| range.contains(version)) => {
            ("versionRange", "no such version")
        }
        _ => return,
    };
    demand.report(
        Code::UnmetRequirement,
        key,
        &format!("{wanted}, but the catalog has {lack}"),
        UNMET,
        findings,
    );
}

impl Demand {
    fn report(&self, code: Code, key: &str, cause: &str, hint: &str, findings: &mut Findings) {
        let bundle = Quoted(&self.bundle);
        let message = match self.other_bundles {
            0 => format!("bundle {bundle} requires {cause}"),
            others => format!(
                "{bundle} and {} require {cause}",
                counted(others, "other bundle")
            ),
        };
        findings.add(
            code,
            self.origin,
            at!["properties", self.position, "value", key],
            message,
            hint,
        );
    }
}

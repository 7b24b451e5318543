//! Warns of requirements that the catalog itself cannot meet. They are valid, since another catalog
//! may meet them.

use super::code::Code;
use super::finding::{Finding, at};
use super::findings::Findings;
use super::wording::{RANGE_SYNTAX_HINT, range_quirk};
use crate::model::names::{Quoted, counted};
use crate::model::version::Version;
use crate::model::{Api, DeclaredRange, Origin};

const UNMET_HINT: &str = "OLM can install the bundle only if another catalog has that: \
    add it here, or correct the requirement";

/// The bundles of one package that share a requirement. One finding, at the first, covers them all.
pub struct Dependents {
    pub first_name: String,
    pub first_origin: Origin,
    /// The requirement has this index among the first bundle's properties.
    pub property_index: usize,
    /// This many bundles have the requirement, the first included.
    pub count: usize,
}

/// Warns that no bundle provides a required API.
pub fn unmet_api(dependents: &Dependents, api: &Api, findings: &mut Findings) {
    let api = api.to_string();
    let wanted = format!(
        "the API {}, which nothing in the catalog provides",
        Quoted(&api)
    );
    findings.push(dependents.finding(Code::UnmetRequirement, "kind", &wanted, UNMET_HINT));
}

/// Checks a required range, and that one of the package's `available` versions is in it.
pub fn package_requirement(
    dependents: &Dependents,
    package: &str,
    range: &DeclaredRange,
    available: &[Version],
    findings: &mut Findings,
) {
    let package = Quoted(package);
    let written = Quoted(range.as_str());
    let mut report = |code, key, problem: &str, hint| {
        let wanted = format!("package {package} in the range {written}, {problem}");
        findings.push(dependents.finding(code, key, &wanted, hint));
    };

    let range = match range.parsed() {
        Ok(range) => range,
        Err(error) => {
            let problem =
                format!("which is not a valid range, so OLM's resolution will fail: {error}");
            report(
                Code::InvalidVersionRange,
                "versionRange",
                &problem,
                RANGE_SYNTAX_HINT,
            );
            return;
        }
    };
    if let Some(quirk) = range_quirk(range) {
        let problem = format!("which {quirk}");
        report(
            Code::RangeQuirk,
            "versionRange",
            &problem,
            RANGE_SYNTAX_HINT,
        );
    }
    if available.is_empty() {
        let problem = "but the catalog has no such package";
        report(Code::UnmetRequirement, "packageName", problem, UNMET_HINT);
    } else if !available.iter().any(|version| range.contains(version)) {
        let problem = "but the catalog has no such version";
        report(Code::UnmetRequirement, "versionRange", problem, UNMET_HINT);
    }
}

impl Dependents {
    /// Makes a finding at `key` of the property's value, which says that they require `wanted`.
    fn finding(&self, code: Code, key: &str, wanted: &str, hint: &str) -> Finding {
        let first = Quoted(&self.first_name);
        let message = if self.count == 1 {
            format!("bundle {first} requires {wanted}")
        } else {
            let others = counted(self.count - 1, "other bundle");
            format!("{first} and {others} require {wanted}")
        };
        let spot = at!["properties", self.property_index, "value", key];
        Finding::new(code, self.first_origin, spot, message, hint)
    }
}

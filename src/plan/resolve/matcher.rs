//! Tests a bundle against a requirement, as OLM's predicates do.

use std::collections::BTreeMap;

use super::cel::compile::Program;
use super::cel::error::Error as CompileError;
use super::cel::evaluate::Evaluator;
use super::error::{Error, Result, RoundError};
use super::outcome::abort::{Abort, MalformedRequirement};
use super::outcome::uncertainty::Uncertainty;
use crate::model::version::Version;
use crate::model::{Bundle, Meaning, Property, Requirement};
use crate::plan::budget::Budget;

/// Checks requirements, and tests bundles against those that it has checked.
pub struct Matcher {
    cel: Evaluator,
    /// One for each function or type that the prepared rules use and opshelf cannot run.
    uncertainties: BTreeMap<String, Uncertainty>,
}

impl Matcher {
    pub fn new(budget: &Budget) -> Self {
        Self {
            cel: Evaluator::new(budget),
            uncertainties: BTreeMap::new(),
        }
    }

    /// Returns what was assumed of the requirements that were prepared since the last call.
    pub fn take_uncertainties(&mut self) -> Vec<Uncertainty> {
        std::mem::take(&mut self.uncertainties)
            .into_values()
            .collect()
    }

    /// Returns what a bundle's property asks for, ready for [`Self::matches`], or `None` if it asks
    /// for nothing. A malformed requirement matters only on a bundle that is reached, so nothing
    /// looks at one before this.
    pub fn prepare<'p>(
        &mut self,
        bundle: &Bundle,
        property: &'p Property,
    ) -> Result<Option<&'p Requirement>, RoundError> {
        match property.requirement() {
            None => Ok(None),
            Some(Ok(requirement)) => {
                self.check(requirement, bundle, property)?;
                Ok(Some(requirement))
            }
            Some(Err(error)) => Err(malformed(bundle, property, error.clone().into())),
        }
    }

    /// Checks every range and compiles every CEL rule in a requirement of the bundle's property.
    fn check(
        &mut self,
        requirement: &Requirement,
        bundle: &Bundle,
        property: &Property,
    ) -> Result<(), RoundError> {
        match requirement {
            Requirement::Api(_) | Requirement::Label(_) => Ok(()),
            Requirement::Package { range, .. } => match range.parsed() {
                Ok(_) => Ok(()),
                Err(error) => {
                    let problem = MalformedRequirement::Range {
                        range: range.as_str().to_owned(),
                        error: error.clone(),
                    };
                    Err(malformed(bundle, property, problem))
                }
            },
            Requirement::All(parts) | Requirement::Any(parts) | Requirement::Not(parts) => parts
                .iter()
                .try_for_each(|part| self.check(part, bundle, property)),
            Requirement::Cel { rule, .. } => match self.cel.compile(rule) {
                Ok(Program::Runnable(_)) => Ok(()),
                Ok(Program::Unsupported { name }) => {
                    let uncertainty = Uncertainty::CelNotEvaluated {
                        bundle: bundle.name.clone(),
                        name: name.clone(),
                    };
                    self.uncertainties
                        .entry(name.clone())
                        .or_insert(uncertainty);
                    Ok(())
                }
                Err(CompileError::Invalid(problem)) => {
                    Err(malformed(bundle, property, problem.into()))
                }
                Err(CompileError::Unsupported(problem)) => {
                    let bundle = bundle.name.clone();
                    Err(Error::CelUnsupported { bundle, problem }.into())
                }
            },
        }
    }

    /// Tells whether the bundle meets a requirement that [`Self::prepare`] has returned.
    pub fn matches(&mut self, requirement: &Requirement, bundle: &Bundle) -> Result<bool> {
        Ok(match requirement {
            Requirement::Api(api) => bundle
                .meanings()
                .any(|meaning| matches!(meaning, Meaning::Provides(own) if own == api)),
            Requirement::Label(label) => bundle
                .meanings()
                .any(|meaning| matches!(meaning, Meaning::Label(own) if own == label)),
            Requirement::Package { name, range } => {
                let is_in_range =
                    |version| range.parsed().is_ok_and(|range| range.contains(version));
                is_of_package(bundle, name) && versions_of(bundle).any(is_in_range)
            }
            Requirement::All(parts) => !self.any_part_is(false, parts, bundle)?,
            Requirement::Any(parts) => self.any_part_is(true, parts, bundle)?,
            Requirement::Not(parts) => !self.any_part_is(true, parts, bundle)?,
            Requirement::Cel { rule, .. } => self.cel.evaluate(rule, bundle)?,
        })
    }

    /// Tests the parts in order, up to the first that has this outcome.
    fn any_part_is(
        &mut self,
        outcome: bool,
        parts: &[Requirement],
        bundle: &Bundle,
    ) -> Result<bool> {
        for part in parts {
            if self.matches(part, bundle)? == outcome {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Returns why OLM gives up a round that reaches this property of a bundle, if it is known to.
pub fn abort_on_requirement(bundle: &Bundle, property: &Property) -> Option<Abort> {
    match Matcher::new(&Budget::default()).prepare(bundle, property) {
        Err(RoundError::Aborted(abort)) => Some(abort),
        Ok(_) | Err(RoundError::Failed(_)) => None,
    }
}

fn malformed(bundle: &Bundle, property: &Property, problem: MalformedRequirement) -> RoundError {
    RoundError::Aborted(Abort::MalformedRequirement {
        bundle: bundle.name.clone(),
        property_type: property.kind.clone(),
        problem,
    })
}

/// The bundle's own package counts, and so does that of each `olm.package` property.
fn is_of_package(bundle: &Bundle, package: &str) -> bool {
    bundle.package == package
        || bundle
            .meanings()
            .any(|meaning| matches!(meaning, Meaning::Package { name, .. } if name == package))
}

/// Returns each version that a range may hold the bundle by. OLM reads the bundle's own version
/// tolerantly, and that of an `olm.package` property strictly.
pub fn versions_of(bundle: &Bundle) -> impl Iterator<Item = &Version> {
    let of_properties = bundle.meanings().filter_map(|meaning| {
        let Meaning::Package { version, .. } = meaning else {
            return None;
        };
        version.tolerant().filter(|_| version.strict().is_ok())
    });
    bundle.version.tolerant().into_iter().chain(of_properties)
}

//! The things on which OLM gives up a round, without looking for a solution.

use super::hint::Hint;
use crate::model::names::{Quoted, listed};
use crate::model::{PropertyError, RangeError, property_type};
use crate::plan::chain::ChainError;
use crate::plan::resolve::cel::error::InvalidRule;

/// Why OLM reports `ErrorPreventedResolution`.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Abort {
    /// OLM stops before it resolves, so it only logs this.
    #[error(
        "the namespace has {count} OperatorGroups, and OLM needs exactly one; the Subscriptions \
         do not show this error"
    )]
    OperatorGroupCount { count: usize },
    #[error(
        "CatalogSource {} of namespace {} is in TRANSIENT_FAILURE. Once OLM's cached copy expires \
         (within 30 minutes), this blocks every namespace that can see the catalog",
        Quoted(.name),
        Quoted(.namespace)
    )]
    CatalogUnreachable { namespace: String, name: String },
    /// Under fail-forward, a CSV that another one replaces is not in the phase `Replacing`.
    #[error(
        "{} is replaced by {}, but its phase is {}, not `Replacing`",
        Quoted(.csv),
        Quoted(.replaced_by),
        Quoted(.phase.as_deref().unwrap_or_default())
    )]
    ReplacedCsvInWrongPhase {
        namespace: String,
        csv: String,
        phase: Option<String>,
        replaced_by: String,
    },
    /// Under fail-forward, following the CSVs that replace `start` meets `repeated` twice.
    #[error("the CSVs that replace {} form a cycle", Quoted(.start))]
    CsvReplacementCycle {
        namespace: String,
        start: String,
        repeated: String,
    },
    #[error("the properties annotation of {} cannot be read: {error}", Quoted(.csv))]
    UnreadableProperties { csv: String, error: AnnotationError },
    #[error(
        "OLM cannot work out the upgrade order of channel {} of {}: {error}",
        Quoted(.channel),
        Quoted(.package)
    )]
    UnorderedChannel {
        package: String,
        channel: String,
        error: ChainError,
    },
    #[error(
        "the installed {} satisfy the same requirement, and OLM cannot tell which to prefer",
        listed(.csvs.iter().map(String::as_str))
    )]
    UnorderedCsvs { package: String, csvs: Vec<String> },
    #[error("the `{property_type}` of {} is malformed: {problem}", Quoted(.bundle))]
    MalformedRequirement {
        bundle: String,
        property_type: String,
        problem: MalformedRequirement,
    },
    /// `name` is that of the chosen bundle or of its channel.
    #[error("OLM chooses {}, and then fails on the `/` in {}", Quoted(.bundle), Quoted(.name))]
    SlashInName {
        bundle: String,
        name: String,
        entry_id: String,
    },
}

/// The properties annotation of a CSV is not a JSON object.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct AnnotationError {
    pub message: String,
}

/// What is wrong with a property that should state a requirement.
#[derive(Clone, Debug, thiserror::Error)]
pub enum MalformedRequirement {
    #[error(transparent)]
    Value(#[from] PropertyError),
    #[error("{} is not a range, since {error}", Quoted(.range))]
    Range { range: String, error: RangeError },
    #[error(transparent)]
    Cel(#[from] InvalidRule),
}

impl Abort {
    /// Returns the CSV at which the chain of replacements that fail-forward follows is broken.
    pub fn csv_that_breaks_chain(&self) -> Option<&str> {
        if let Self::ReplacedCsvInWrongPhase { csv, .. }
        | Self::CsvReplacementCycle { repeated: csv, .. } = self
        {
            return Some(csv);
        }
        None
    }

    /// Returns what to do about it, as far as that can be said without trying.
    pub fn hint(&self) -> Hint {
        match self {
            Self::OperatorGroupCount { count: 0 } => Hint::CreateOperatorGroup,
            Self::OperatorGroupCount { .. } => Hint::KeepOneOperatorGroup,
            Self::CatalogUnreachable { .. } => Hint::RestoreCatalogSource,
            Self::ReplacedCsvInWrongPhase { .. } | Self::CsvReplacementCycle { .. } => {
                Hint::NoSingleChange
            }
            Self::UnreadableProperties { .. } => Hint::FixPropertiesAnnotation,
            Self::UnorderedChannel { .. } => Hint::FixChannel,
            Self::UnorderedCsvs { .. } => Hint::KeepOneCsv,
            Self::MalformedRequirement { .. } => Hint::FixBundle,
            Self::SlashInName { .. } => Hint::RenameInCatalog,
        }
    }

    /// Returns the message of the Subscriptions' `ResolutionFailed` condition, in OLM's words.
    pub fn olm_message(&self) -> String {
        match self {
            Self::CatalogUnreachable { namespace, name } => format!(
                "error using catalogsource {namespace}/{name}: failed to list bundles: \
                 rpc error: code = Unavailable"
            ),
            Self::OperatorGroupCount { count } => {
                format!("expected 1 OperatorGroup in the namespace, found {count}")
            }
            Self::ReplacedCsvInWrongPhase {
                namespace,
                csv,
                phase,
                ..
            } => format!(
                "error using catalogsource {namespace}/@existing: \
                 csv {namespace}/{csv} in phase {} instead of Replacing",
                phase.as_deref().unwrap_or_default()
            ),
            Self::CsvReplacementCycle {
                namespace,
                repeated,
                ..
            } => format!(
                "error using catalogsource {namespace}/@existing: \
                 csv {namespace}/{repeated} has already been seen"
            ),
            Self::UnreadableProperties { csv, error } => {
                format!("failed to retrieve properties of csv {csv:?}: {error}")
            }
            Self::UnorderedChannel {
                package,
                channel,
                error,
            } => olm_chain_message(package, channel, error),
            Self::UnorderedCsvs { package, csvs } => {
                // To OLM they are the heads of a channel that has no name.
                let chains = csvs.iter().map(|csv| (csv.clone(), csv.clone())).collect();
                olm_chain_message(package, "", &ChainError::SeveralHeads(chains))
            }
            Self::MalformedRequirement {
                property_type: kind,
                problem,
                ..
            } => {
                if kind == property_type::CONSTRAINT {
                    format!("{}: {problem}", problem.olm_constraint_step())
                } else {
                    problem.to_string()
                }
            }
            Self::SlashInName { entry_id, .. } => {
                format!("unable to parse identifier {entry_id} for source info")
            }
        }
    }
}

impl MalformedRequirement {
    /// Returns OLM's words for the step at which it would refuse an `olm.constraint` like this.
    fn olm_constraint_step(&self) -> &'static str {
        match self {
            Self::Value(PropertyError::EmptyConstraint) | Self::Range { .. } | Self::Cel(_) => {
                "convert olm.constraint to resolver predicate"
            }
            Self::Value(_) => "parse olm.constraint",
        }
    }
}

fn olm_chain_message(package: &str, channel: &str, error: &ChainError) -> String {
    let place = format!("in channel {channel:?} of package {package:?}");
    match error {
        ChainError::NoHead => {
            format!("no channel heads (entries not replaced by another entry) found {place}")
        }
        ChainError::Cycle(head) => {
            format!("a cycle exists in the chain of replacement beginning with {head:?} {place}")
        }
        ChainError::SeveralHeads(chains) => {
            let mut spans = Vec::new();
            for (head, last) in chains {
                if head == last {
                    spans.push(head.clone());
                } else {
                    spans.push(format!("{head}...{last}"));
                }
            }
            format!(
                "a unique replacement chain within a channel is required to determine the \
                 relative order between channel entries, but {} replacement chains were found \
                 {place}: {}",
                chains.len(),
                spans.join(", ")
            )
        }
    }
}

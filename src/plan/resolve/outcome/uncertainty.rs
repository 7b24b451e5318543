//! The reasons for which OLM may not do what is predicted.

use std::fmt;

use crate::model::names::Quoted;

/// Why a prediction is not exact.
#[derive(Clone, Debug, PartialEq)]
pub enum Uncertainty {
    /// OLM may try this bundle, and find out only after other picks that no plan has it.
    Backtracking { bundle: String },
    /// More than `limit` Subscriptions and unsubscribed CSVs compete. The orders tried agree.
    OrdersNotAllTried { limit: usize },
    /// A bundle's CEL rule uses a function or a type that opshelf does not have.
    CelNotEvaluated { bundle: String, name: String },
    /// The state lists no OperatorGroup at all, which may be because none was asked for.
    OperatorGroupsNotListed,
}

impl fmt::Display for Uncertainty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Backtracking { bundle } => write!(
                f,
                "OLM may try {} and have to backtrack. It does not retry the choices that it \
                 undoes, so it may select older bundles than necessary, or miss an upgrade",
                Quoted(bundle)
            ),
            Self::OrdersNotAllTried { limit } => write!(
                f,
                "more than {limit} Subscriptions, and CSVs without one, affect each other; every \
                 order that opshelf tried gives this result, but OLM may use another order"
            ),
            Self::CelNotEvaluated { bundle, name } => write!(
                f,
                "a CEL rule of {} uses {}, which opshelf cannot evaluate; it was assumed to be \
                 true",
                Quoted(bundle),
                Quoted(name)
            ),
            Self::OperatorGroupsNotListed => f.write_str(
                "the state lists no OperatorGroups, so install modes were not checked; \
                 if the namespace has none, OLM installs nothing",
            ),
        }
    }
}

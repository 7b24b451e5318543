//! Why a CEL rule cannot be run.

use crate::model::names::Quoted;

pub(super) const MAX_RULE_BYTES: usize = 4096;
pub(super) const MAX_DEPTH: usize = 32;

/// Why a rule does not compile.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Invalid(#[from] InvalidRule),
    #[error(transparent)]
    Unsupported(#[from] UnsupportedRule),
}

/// What keeps OLM, too, from compiling a rule.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum InvalidRule {
    #[error("its CEL rule does not parse: {}", Quoted(.message))]
    Syntax { message: String },
    #[error("its CEL rule has an undeclared reference to {}", Quoted(.name))]
    Undeclared { name: String },
    #[error("its CEL rule applies {} to types that it does not accept", Quoted(.function))]
    NoOverload { function: String },
    #[error("its CEL rule selects {} from a type that has no fields", Quoted(.field))]
    NoFields { field: String },
    #[error(
        "its CEL rule loops over what is not declared as a list or a map; \
         a property's `value` needs `dyn(...)` around it"
    )]
    NotIterable,
    #[error("cel expressions must have type Bool")]
    NotBool,
}

/// What keeps opshelf from compiling a rule that OLM may accept.
#[derive(Clone, Debug, thiserror::Error)]
pub enum UnsupportedRule {
    #[error("its CEL rule is over the limit of {MAX_RULE_BYTES} bytes")]
    TooLong,
    #[error("its CEL rule is over the nesting limit of {MAX_DEPTH} levels")]
    TooDeep,
    #[error("the CEL parser failed on its rule")]
    ParserFailed,
}

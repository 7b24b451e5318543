//! Why a value is no object that the state can take.

use crate::model::names::Quoted;

/// Why a value cannot be added to the state.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this is not a Kubernetes object, since it has no `kind`")]
    NoKind,
    #[error("this has `items`, but its `kind` is {} and not `List`", Quoted(.kind))]
    NotAList { kind: String },
    /// The object's kind or name cannot be read, so the message cannot give them.
    #[error(transparent)]
    Unidentified(#[from] FieldError),
    #[error("{kind} {}: {problem}", Quoted(.name))]
    InvalidObject {
        kind: String,
        name: String,
        problem: FieldError,
    },
}

/// What is wrong with one field of an object.
#[derive(Debug, thiserror::Error)]
pub enum FieldError {
    #[error("`{path}` is not a string: put it in quotes")]
    NotAString { path: String },
    #[error("`{path}` is not a list")]
    NotAList { path: String },
    #[error("there is no such kind; did you mean `{nearest}`?")]
    MisspeltKind { nearest: &'static str },
    #[error("it has no `metadata.name`")]
    NoName,
    #[error("it has no `spec.name`, which names the package")]
    NoPackage,
    #[error("`spec.priority` is not a whole number")]
    InvalidPriority,
    #[error("its `spec.version` {} is not a version", Quoted(.version))]
    InvalidVersion { version: String },
    #[error("the CRD name {} has no group", Quoted(.name))]
    CrdWithoutGroup { name: String },
}

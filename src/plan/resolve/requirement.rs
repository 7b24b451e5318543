//! A requirement is a test on one bundle, which some chosen bundle must pass.

use std::fmt;

use serde_json::Value;

use super::cel::{Evaluator, Rule};
use super::property::{Bundle, Meaning};
use crate::model::names::{Quoted, shown};
use crate::model::{Api, Range, property_type as types};
use crate::plan::Result;
use crate::plan::json::{self, field};

/// OLM's own limit.
const CONSTRAINT_BYTES: usize = 128 << 10;

pub enum Test {
    Api(Api),
    Package {
        name: String,
        written: String,
        range: Range,
    },
    Label(String),
    All(Vec<Test>),
    Any(Vec<Test>),
    Not(Vec<Test>),
    Cel {
        rule: Box<Rule>,
        message: String,
    },
}

/// Why a property gives no test.
#[derive(Debug)]
pub enum Fault {
    /// OLM cannot read it either. Its message has this prefix.
    Malformed { prefix: &'static str, cause: String },
    /// OLM can, and opshelf will not.
    Refused(String),
}

impl From<String> for Fault {
    fn from(cause: String) -> Self {
        Self::Malformed { prefix: "", cause }
    }
}

impl Test {
    pub fn parse(kind: &str, text: &str) -> Result<Self, Fault> {
        let value: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
        match kind {
            types::GVK_REQUIRED => Ok(Self::Api(json::api(&value)?)),
            types::PACKAGE_REQUIRED => Self::package(&value),
            types::LABEL_REQUIRED => Ok(Self::Label(json::text(&value, "label")?.to_owned())),
            _ => {
                let too_large = || format!("it is over the limit of {CONSTRAINT_BYTES} bytes");
                let shape = if text.len() > CONSTRAINT_BYTES {
                    Err(too_large())
                } else {
                    check_shape(&value)
                };
                shape.map_err(|cause| Fault::Malformed {
                    prefix: "parse olm.constraint: ",
                    cause,
                })?;
                Self::constraint(&value).map_err(|fault| match fault {
                    Fault::Malformed { cause, .. } => Fault::Malformed {
                        prefix: "convert olm.constraint to resolver predicate: ",
                        cause,
                    },
                    refused => refused,
                })
            }
        }
    }

    fn package(value: &Value) -> Result<Self, Fault> {
        let (name, written) = (
            json::text(value, "packageName")?,
            json::text(value, "versionRange")?,
        );
        let range = Range::parse(written)
            .map_err(|error| format!("{} is not a range, since {error}", Quoted(written)))?;
        Ok(Self::Package {
            name: name.to_owned(),
            written: written.to_owned(),
            range,
        })
    }

    fn constraint(value: &Value) -> Result<Self, Fault> {
        let mut kinds = ["gvk", "package", "all", "any", "not", "cel"]
            .into_iter()
            .map(|kind| (kind, field(value, kind)));
        let (kind, body) = kinds
            .find(|(_, body)| !body.is_null())
            .ok_or_else(|| "constraint is empty".to_owned())?;
        let parts = || {
            json::items(field(body, "constraints"))
                .iter()
                .map(Self::constraint)
                .collect::<Result<_, _>>()
        };
        Ok(match kind {
            "gvk" => Self::Api(json::api(body)?),
            "package" => Self::package(body)?,
            "all" => Self::All(parts()?),
            "any" => Self::Any(parts()?),
            "not" => Self::Not(parts()?),
            _ => Self::Cel {
                rule: Box::new(Rule::compile(json::text(body, "rule")?)?),
                message: json::text(value, "failureMessage")?.to_owned(),
            },
        })
    }

    pub fn passes(&self, bundle: &Bundle, cel: &Evaluator) -> Result<bool> {
        let some_part_gives = |parts: &[Self], outcome: bool| -> Result<bool> {
            let mut outcomes = parts.iter().map(|part| part.passes(bundle, cel));
            Ok(outcomes
                .find(|it| !matches!(it, Ok(passes) if *passes != outcome))
                .transpose()?
                .is_some())
        };
        let mut meanings = bundle.meanings();
        Ok(match self {
            Self::Api(api) => {
                meanings.any(|meaning| matches!(meaning, Meaning::Api(own) if own == api))
            }
            Self::Label(label) => {
                meanings.any(|meaning| matches!(meaning, Meaning::Label(own) if own == label))
            }
            Self::Package { name, range, .. } => {
                bundle.identities().any(|(own, _)| own == name)
                    && bundle
                        .identities()
                        .any(|(_, version)| version.is_some_and(|version| range.contains(version)))
            }
            Self::All(parts) => !some_part_gives(parts, false)?,
            Self::Any(parts) => some_part_gives(parts, true)?,
            Self::Not(parts) => !some_part_gives(parts, true)?,
            Self::Cel { rule, .. } => cel.passes(rule, bundle)?,
        })
    }
}

/// OLM refuses an unknown key or a wrong type anywhere in a constraint, even in a part that it will not use.
fn check_shape(constraint: &Value) -> Result<(), String> {
    check_keys(
        constraint,
        &[
            "failureMessage",
            "gvk",
            "package",
            "all",
            "any",
            "not",
            "cel",
        ],
    )?;
    json::text(constraint, "failureMessage")?;
    let records: [(&str, &[&str]); 3] = [
        ("gvk", &["group", "version", "kind"]),
        ("package", &["packageName", "versionRange"]),
        ("cel", &["rule"]),
    ];
    for (kind, keys) in records {
        check_keys(field(constraint, kind), keys)?;
        keys.iter()
            .try_for_each(|key| json::text(field(constraint, kind), key).map(drop))?;
    }
    for compound in ["all", "any", "not"].map(|kind| field(constraint, kind)) {
        check_keys(compound, &["constraints"])?;
        match field(compound, "constraints") {
            Value::Null => {}
            Value::Array(parts) => parts.iter().try_for_each(check_shape)?,
            _ => return Err("`constraints` is not a list".to_owned()),
        }
    }
    Ok(())
}

fn check_keys(value: &Value, known: &[&str]) -> Result<(), String> {
    match value {
        Value::Null => Ok(()),
        Value::Object(map) => match map
            .keys()
            .find(|key| !known.iter().any(|known| known.eq_ignore_ascii_case(key)))
        {
            Some(key) => Err(format!("unknown field {}", Quoted(key))),
            None => Ok(()),
        },
        _ => Err(format!(
            "an object with `{}` is expected",
            known.join("` or `")
        )),
    }
}

/// What is needed, as the object of "needs".
impl fmt::Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |parts: &[Self], word: &str| {
            let mut shown: Vec<String> = parts.iter().take(8).map(Self::to_string).collect();
            shown.extend((parts.len() > 8).then(|| format!("{} more", parts.len() - 8)));
            shown.join(word)
        };
        match self {
            Self::Api(api) => write!(f, "API {}", Quoted(&api.to_string())),
            Self::Package { name, written, .. } => {
                write!(f, "package {} in {}", Quoted(name), Quoted(written))
            }
            Self::Label(label) => write!(f, "label {}", Quoted(label)),
            Self::All(parts) => write!(f, "one bundle with ({})", joined(parts, " and ")),
            Self::Any(parts) => write!(f, "({})", joined(parts, " or ")),
            Self::Not(parts) => write!(f, "anything but ({})", joined(parts, " or ")),
            Self::Cel { rule, message } if message.is_empty() => {
                write!(f, "a bundle for which {}", Quoted(&rule.text))
            }
            Self::Cel { rule, message } => {
                write!(
                    f,
                    "a bundle for which {} (\"{}\")",
                    Quoted(&rule.text),
                    shown(message)
                )
            }
        }
    }
}

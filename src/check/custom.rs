//! The rules for a document of a schema that OLM does not define.

use super::{Code, Findings, at};
use crate::model::names::{self, Quoted, is_custom_name};
use crate::model::{Origin, schema};

pub fn custom(origin: Origin, schema: &str, package: &str, findings: &mut Findings) {
    let mut refuse = |key: &str, name: &str| {
        let message = format!("{} cannot be the {key} of a custom document", Quoted(name));
        let hint = "use letters, digits, `.`, `_` and `-`, and start with a letter or a digit";
        findings.add(Code::InvalidCustomName, origin, at![key], message, hint);
    };
    if !package.is_empty() && !is_custom_name(package) {
        refuse("package", package);
    }
    if !schema.split('/').all(is_custom_name) {
        refuse("schema", schema);
    } else if schema.contains('/') {
        let message = format!(
            "opm would refuse to serve the schema {}, for its `/`",
            Quoted(schema)
        );
        findings.add(
            Code::OpmRefuses,
            origin,
            at!["schema"],
            message,
            "write a `.` in its place",
        );
    }
    if let Some(meant) = names::nearest_within(2, schema, schema::ALL) {
        let message = format!(
            "the schema {} makes this a custom document, which OLM ignores",
            Quoted(schema)
        );
        findings.add(
            Code::MisspeltType,
            origin,
            at!["schema"],
            message,
            format!("did you mean `{meant}`?"),
        );
    }
}

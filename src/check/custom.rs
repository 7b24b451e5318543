//! The rules for a document of a schema that OLM does not define.

use super::code::Code;
use super::finding::{Finding, at};
use super::findings::Findings;
use super::wording::MAX_TYPO_EDITS;
use crate::model::names::{self, Quoted, is_custom_name};
use crate::model::{Origin, schema};

/// Checks the `schema` and `package` keys of a custom document. The package may be empty.
pub fn custom(origin: Origin, schema: &str, package: &str, findings: &mut Findings) {
    if !package.is_empty() && !is_custom_name(package) {
        findings.push(invalid_name(origin, "package", package));
    }

    let quoted = Quoted(schema);
    if !schema.split('/').all(is_custom_name) {
        findings.push(invalid_name(origin, "schema", schema));
    } else if schema.contains('/') {
        let message =
            format!("opm would refuse to serve the schema {quoted}, because it contains `/`");
        let hint = "write a `.` in its place";
        findings.add(Code::OpmRefuses, origin, at!["schema"], message, hint);
    }
    if schema::TEMPLATES.contains(&schema) {
        let message = "this template is not rendered: inside a catalog, OLM ignores it";
        let hint = "give the template's own file as the SOURCE; to keep it beside the catalog, \
                    list it in `.indexignore`";
        findings.add(Code::IgnoredContent, origin, at!["schema"], message, hint);
    }
    if let Some(meant) = names::nearest_within(MAX_TYPO_EDITS, schema, schema::ALL) {
        let message =
            format!("the schema {quoted} makes this a custom document, which OLM ignores");
        let hint = format!("did you mean `{meant}`?");
        findings.add(Code::MisspeltType, origin, at!["schema"], message, hint);
    }
}

fn invalid_name(origin: Origin, key: &str, name: &str) -> Finding {
    let message = format!("{} cannot be the {key} of a custom document", Quoted(name));
    let hint = "use letters, digits, `.`, `_` and `-`, and start with a letter or a digit";
    Finding::new(Code::InvalidCustomName, origin, at![key], message, hint)
}

//! Reads a scalar as opm does where it wants a string and takes any scalar.

use super::location::ValueLocation;
use crate::check::{Code, Findings, at};
use crate::format::Value;
use crate::format::yaml::scalar::{self, PlainScalar};

/// Returns the scalar under a key of the map at `location`, and warns if that is not the text as
/// written: a bare `4.10` becomes `4.1`, and a bare `yes` becomes `true`.
pub(super) fn coerced_string(
    map: &Value<'_>,
    key: &str,
    location: &ValueLocation,
    findings: &mut Findings,
) -> String {
    let value = map.get_ignore_case(key);
    let written = value.text();
    let coerced = match value {
        Value::Bool(boolean, _) => boolean.to_string(),
        Value::Number(_, spelling)
            if let PlainScalar::Integer(exact) = scalar::resolve(spelling) =>
        {
            exact.to_string()
        }
        Value::Number(number, _) => scalar::float_key(*number),
        Value::Null | Value::Text(_) | Value::List(_) | Value::Map(_) => written.to_owned(),
    };
    if !written.is_empty() && written != coerced {
        findings.push(location.finding(
            Code::YamlChangedValue,
            at![key],
            format!("YAML reads the bare `{written}` as `{coerced}`"),
            "put it in quotes to keep it as written",
        ));
    }
    coerced
}

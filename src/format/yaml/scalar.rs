//! What an unquoted YAML scalar means to opm, whose parser (go-yaml 2) is close to YAML 1.1.

/// The type and value of a plain, that is unquoted, scalar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlainScalar {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    /// `.inf` and `.nan`, which JSON cannot hold.
    NotFinite,
    Text,
}

pub fn resolve(text: &str) -> PlainScalar {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => PlainScalar::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            PlainScalar::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            PlainScalar::Bool(false)
        }
        ".nan" | ".NaN" | ".NAN" | ".inf" | ".Inf" | ".INF" => PlainScalar::NotFinite,
        "+.inf" | "+.Inf" | "+.INF" | "-.inf" | "-.Inf" | "-.INF" => PlainScalar::NotFinite,
        _ => match text.as_bytes()[0] {
            b'.' => float(text),
            b'0'..=b'9' | b'+' | b'-' => {
                let digits = text.replace('_', "");
                integer(&digits).map_or_else(|| float(&digits), PlainScalar::Integer)
            }
            _ => PlainScalar::Text,
        },
    }
}

fn float(text: &str) -> PlainScalar {
    text.parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
        .map_or(PlainScalar::Text, PlainScalar::Float)
}

/// Parses an integer that fits 64 bits, signed or not, in the base that its prefix names.
fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    // Rust would accept a second sign here.
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let value = if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    };
    (unsigned == text || i64::try_from(value).is_ok()).then_some(value)
}

/// Returns the text that a float becomes as a key: Go's shortest `%g`, at 32-bit precision.
pub fn float_key(value: f64) -> String {
    let value = value as f32;
    let scientific = format!("{value:e}");
    match scientific
        .split_once('e')
        .and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)))
    {
        Some((digits, power)) if !(-4..6).contains(&power) => format!("{digits}e{power:+03}"),
        _ => value.to_string(),
    }
}

//! The types of CEL as cel-go's checker sees them, and the signatures of the functions.

use cel::common::ast::operators;

/// The only function that OLM adds to the language.
pub(super) const SEMVER_COMPARE: &str = "semver_compare";

const TIMESTAMP_GETTERS: [&str; 6] = [
    "getDate",
    "getDayOfMonth",
    "getDayOfWeek",
    "getDayOfYear",
    "getFullYear",
    "getMonth",
];
const TIMESTAMP_AND_DURATION_GETTERS: [&str; 4] =
    ["getHours", "getMilliseconds", "getMinutes", "getSeconds"];

/// What is known of a value before the rule runs.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type {
    /// Nothing has fixed it yet, as for the elements of `[]`. It becomes whatever it meets.
    Unbound,
    /// It is known only when the rule runs.
    Dyn,
    /// This is the type of a property's `value`. It is like `Dyn`, but no macro can loop over it.
    Any,
    Bool,
    Bytes,
    Double,
    Duration,
    Int,
    Null,
    String,
    Timestamp,
    Uint,
    /// The value is itself a type, as that of `type(1)` is.
    Meta,
    List(Box<Type>),
    Map(Box<Type>, Box<Type>),
}

impl Type {
    pub fn list(element: Self) -> Self {
        Self::List(Box::new(element))
    }

    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(Box::new(key), Box::new(value))
    }

    /// Tells whether it may stand for any other type.
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Unbound | Self::Dyn | Self::Any)
    }

    /// Returns the more general of two types, or `None` if neither can stand for the other.
    pub fn join(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Unbound, bound) | (bound, Self::Unbound) => Some(bound.clone()),
            (open @ (Self::Dyn | Self::Any), _) | (_, open @ (Self::Dyn | Self::Any)) => {
                Some(open.clone())
            }
            (Self::Null, nullable @ (Self::Duration | Self::Timestamp))
            | (nullable @ (Self::Duration | Self::Timestamp), Self::Null) => Some(nullable.clone()),
            (Self::List(a), Self::List(b)) => Some(Self::list(a.join(b)?)),
            (Self::Map(key_a, value_a), Self::Map(key_b, value_b)) => {
                Some(Self::map(key_a.join(key_b)?, value_a.join(value_b)?))
            }
            (a, b) => (a == b).then(|| a.clone()),
        }
    }

    pub fn fits(&self, other: &Self) -> bool {
        self.join(other).is_some()
    }

    /// Returns the type of the elements, if it may be a list.
    fn as_list(&self) -> Option<&Self> {
        if let Self::List(element) = self {
            return Some(element);
        }
        self.is_open().then_some(&Self::Unbound)
    }

    /// Returns the types of the keys and of the values, if it may be a map.
    fn as_map(&self) -> Option<(&Self, &Self)> {
        if let Self::Map(key, value) = self {
            return Some((key, value));
        }
        self.is_open().then_some((&Self::Unbound, &Self::Unbound))
    }
}

/// Tells whether a function makes or reads a timestamp or a duration.
pub(super) fn is_time_function(name: &str) -> bool {
    ["duration", "timestamp"].contains(&name)
        || TIMESTAMP_GETTERS.contains(&name)
        || TIMESTAMP_AND_DURATION_GETTERS.contains(&name)
}

/// Returns the result of each overload that takes the arguments, or `None` if there is no such
/// function. The first argument of a method is its receiver.
pub(super) fn results_of(name: &str, is_method: bool, arguments: &[Type]) -> Option<Vec<Type>> {
    let signatures = if is_method {
        method_signatures(name)?
    } else {
        function_signatures(name)?
    };
    let mut results = generic_results(name, arguments);
    for Signature { parameters, result } in signatures {
        let mut pairs = arguments.iter().zip(&parameters);
        if parameters.len() == arguments.len() && pairs.all(|(given, wanted)| given.fits(wanted)) {
            results.push(result);
        }
    }
    Some(results)
}

/// Does the same for the overloads whose types depend on each other.
fn generic_results(name: &str, arguments: &[Type]) -> Vec<Type> {
    let mut results = Vec::new();
    match (name, arguments) {
        (operators::CONDITIONAL, [condition, then, otherwise]) => {
            if condition.fits(&Type::Bool)
                && let Some(joined) = then.join(otherwise)
            {
                results.push(joined);
            }
        }
        (operators::EQUALS | operators::NOT_EQUALS, [a, b]) if a.fits(b) => {
            results.push(Type::Bool);
        }
        (operators::ADD, [a, b]) => {
            if let (Some(a), Some(b)) = (a.as_list(), b.as_list())
                && let Some(element) = a.join(b)
            {
                results.push(Type::list(element));
            }
        }
        (operators::INDEX, [container, index]) => {
            if let Some(element) = container.as_list()
                && index.fits(&Type::Int)
            {
                results.push(element.clone());
            }
            if let Some((key, value)) = container.as_map()
                && index.fits(key)
            {
                results.push(value.clone());
            }
        }
        (operators::IN, [item, container]) => {
            let key = container.as_map().map(|(key, _)| key);
            let member = container.as_list().or(key);
            if member.is_some_and(|member| item.fits(member)) {
                results.push(Type::Bool);
            }
        }
        _ => {}
    }
    results
}

struct Signature {
    parameters: Vec<Type>,
    result: Type,
}

fn signature(parameters: &[Type], result: Type) -> Signature {
    Signature {
        parameters: parameters.to_vec(),
        result,
    }
}

/// Makes an overload for each type, which takes one value of it.
fn unary(types: &[Type], result: &Type) -> Vec<Signature> {
    let overload = |from| signature(std::slice::from_ref(from), result.clone());
    types.iter().map(overload).collect()
}

/// Makes an overload for each type, which takes two values of it and gives a third.
fn arithmetic(types: &[Type]) -> Vec<Signature> {
    let overload = |own: &Type| signature(&[own.clone(), own.clone()], own.clone());
    types.iter().map(overload).collect()
}

/// Makes an overload for each type, which takes two values of it and gives a bool.
fn comparison(types: &[Type]) -> Vec<Signature> {
    let overload = |own: &Type| signature(&[own.clone(), own.clone()], Type::Bool);
    types.iter().map(overload).collect()
}

fn size_signatures() -> Vec<Signature> {
    let list = Type::list(Type::Dyn);
    let map = Type::map(Type::Dyn, Type::Dyn);
    unary(&[Type::Bytes, Type::String, list, map], &Type::Int)
}

fn function_signatures(name: &str) -> Option<Vec<Signature>> {
    use Type::{Bool, Bytes, Double, Duration, Dyn, Int, Meta, String, Timestamp, Uint};
    Some(match name {
        operators::CONDITIONAL
        | operators::EQUALS
        | operators::NOT_EQUALS
        | operators::INDEX
        | operators::IN => Vec::new(),
        operators::LOGICAL_AND | operators::LOGICAL_OR => comparison(&[Bool]),
        operators::LOGICAL_NOT | operators::NOT_STRICTLY_FALSE => unary(&[Bool], &Bool),
        // OLM does not turn on the comparison of numbers of different types.
        operators::LESS
        | operators::LESS_EQUALS
        | operators::GREATER
        | operators::GREATER_EQUALS => {
            comparison(&[Bool, Bytes, Double, Duration, Int, String, Timestamp, Uint])
        }
        operators::ADD => {
            let mut overloads = arithmetic(&[Bytes, Double, Duration, Int, String, Uint]);
            overloads.push(signature(&[Duration, Timestamp], Timestamp));
            overloads.push(signature(&[Timestamp, Duration], Timestamp));
            overloads
        }
        operators::SUBSTRACT => {
            let mut overloads = arithmetic(&[Double, Duration, Int, Uint]);
            overloads.push(signature(&[Timestamp, Duration], Timestamp));
            overloads.push(signature(&[Timestamp, Timestamp], Duration));
            overloads
        }
        operators::MULTIPLY | operators::DIVIDE => arithmetic(&[Double, Int, Uint]),
        operators::MODULO => arithmetic(&[Int, Uint]),
        operators::NEGATE => vec![signature(&[Double], Double), signature(&[Int], Int)],
        "bool" => unary(&[Bool, String], &Bool),
        "bytes" => unary(&[Bytes, String], &Bytes),
        "double" => unary(&[Double, Int, String, Uint], &Double),
        "duration" => unary(&[Duration, String], &Duration),
        "dyn" => unary(&[Dyn], &Dyn),
        "int" => unary(&[Double, Duration, Int, String, Timestamp, Uint], &Int),
        "matches" => comparison(&[String]),
        "size" => size_signatures(),
        "string" => unary(
            &[Bool, Bytes, Double, Duration, Int, String, Timestamp, Uint],
            &String,
        ),
        "timestamp" => unary(&[Int, String, Timestamp], &Timestamp),
        "type" => unary(&[Dyn], &Meta),
        "uint" => unary(&[Double, Int, String, Uint], &Uint),
        SEMVER_COMPARE => vec![signature(&[Dyn, Dyn], Int)],
        _ => return None,
    })
}

fn method_signatures(name: &str) -> Option<Vec<Signature>> {
    if ["contains", "endsWith", "matches", "startsWith"].contains(&name) {
        return Some(comparison(&[Type::String]));
    }
    if name == "size" {
        return Some(size_signatures());
    }
    let mut overloads = vec![
        signature(&[Type::Timestamp], Type::Int),
        signature(&[Type::Timestamp, Type::String], Type::Int),
    ];
    if TIMESTAMP_AND_DURATION_GETTERS.contains(&name) {
        overloads.push(signature(&[Type::Duration], Type::Int));
    } else if !TIMESTAMP_GETTERS.contains(&name) {
        return None;
    }
    Some(overloads)
}

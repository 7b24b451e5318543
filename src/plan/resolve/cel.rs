//! The CEL rules of `olm.constraint`. The `cel` crate has no type checker and no budget, so this adds a little of each.

use std::collections::HashMap;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, LazyLock};

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators as op};
use cel::parser::Parser;
use cel::{Context, Env, ExecutionError, IdedExpr, Value};

use super::property::{Bundle, Property};
use super::requirement::Fault;
use crate::model::names::Quoted;
use crate::plan::{Budget, Error, Result, tolerant};

const RULE_BYTES: usize = 4096;
const DEPTH: usize = 32;
/// For one rule on one bundle: about the bytes of all the values that it loops over or builds.
const FUEL: i64 = 32 << 20;
/// The parser's frames are large, and it recurses before it can refuse.
const PARSER_STACK: usize = 64 << 20;
/// Passes its argument on, and charges for it. No rule can spell the name.
const METER: &str = "@meter";

const PREDICATES: [&str; 5] = ["bool", "contains", "endsWith", "matches", "startsWith"];
const FUNCTIONS: [&str; 9] = [
    "bytes",
    "double",
    "dyn",
    "int",
    "semver_compare",
    "size",
    "string",
    "type",
    "uint",
];
const TYPES: [&str; 10] = [
    "bool",
    "bytes",
    "double",
    "int",
    "list",
    "map",
    "null_type",
    "string",
    "type",
    "uint",
];

pub struct Rule {
    pub text: String,
    metered: IdedExpr,
}

impl Rule {
    pub fn compile(text: &str) -> Result<Self, Fault> {
        if text.len() > RULE_BYTES {
            return Err(Fault::Refused(format!(
                "its CEL rule is over the limit of {RULE_BYTES} bytes"
            )));
        }
        let compile = || {
            let mut metered = Parser::new().parse(text).map_err(|failure| {
                let cause = failure.errors.first().map_or("", |error| &error.msg);
                if cause.to_lowercase().contains("recursion") {
                    too_deep()
                } else {
                    format!("its CEL rule does not parse: {}", Quoted(cause)).into()
                }
            })?;
            prepare(&mut metered, &mut vec!["properties".to_owned()], 0)?;
            if !is_bool(&metered) {
                return Err("cel expressions must have type Bool".to_owned().into());
            }
            Ok(Self {
                text: text.to_owned(),
                metered,
            })
        };
        std::thread::scope(|scope| {
            let parser = std::thread::Builder::new()
                .stack_size(PARSER_STACK)
                .spawn_scoped(scope, compile);
            let outcome = parser.ok().and_then(|parser| parser.join().ok());
            outcome.unwrap_or_else(|| {
                Err(Fault::Refused(
                    "the CEL parser failed on its rule".to_owned(),
                ))
            })
        })
    }
}

fn too_deep() -> Fault {
    Fault::Refused(format!(
        "its CEL rule is over the nesting limit of {DEPTH} levels"
    ))
}

/// Refuses undeclared names, and meters each place where work or a value can multiply.
fn prepare(node: &mut IdedExpr, names: &mut Vec<String>, depth: usize) -> Result<(), Fault> {
    let undeclared = |name: &str| {
        Err(format!(
            "its CEL rule has an undeclared reference to {}",
            Quoted(name)
        )
        .into())
    };
    let child =
        |node: &mut IdedExpr, names: &mut Vec<String>, is_metered: bool| -> Result<(), Fault> {
            prepare(node, names, depth + 1)?;
            // The accumulator of a macro grows only by what was metered already.
            if is_metered && !matches!(&node.expr, Expr::Ident(name) if name.starts_with('@')) {
                let call = CallExpr {
                    func_name: METER.to_owned(),
                    target: None,
                    args: vec![std::mem::take(node)],
                };
                node.expr = Expr::Call(call);
            }
            Ok(())
        };
    match &mut node.expr {
        _ if depth > DEPTH => Err(too_deep()),
        Expr::Literal(_) => Ok(()),
        Expr::Ident(name) if names.contains(name) || TYPES.contains(&name.as_str()) => Ok(()),
        Expr::Ident(name) => undeclared(name),
        Expr::Select(select) => child(&mut select.operand, names, false),
        Expr::List(list) => list
            .elements
            .iter_mut()
            .try_for_each(|element| child(element, names, true)),
        Expr::Map(map) => map
            .entries
            .iter_mut()
            .try_for_each(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => {
                    child(&mut entry.key, names, true).and(child(&mut entry.value, names, true))
                }
                EntryExpr::StructField(field) => undeclared(&field.field),
            }),
        Expr::Call(CallExpr {
            func_name: name,
            target,
            args,
        }) => {
            let is_operator = !name.starts_with(char::is_alphabetic);
            if ["duration", "timestamp"].contains(&name.as_str()) {
                return Err(Fault::Refused(format!(
                    "its CEL rule calls `{name}`, which opshelf does not have"
                )));
            } else if !is_operator
                && !PREDICATES.contains(&name.as_str())
                && !FUNCTIONS.contains(&name.as_str())
            {
                return undeclared(name);
            }
            let is_metered = name == op::ADD || name == "matches";
            target
                .as_deref_mut()
                .into_iter()
                .chain(args)
                .try_for_each(|arg| child(arg, names, is_metered))
        }
        Expr::Comprehension(it) => {
            child(&mut it.iter_range, names, true)?;
            names.extend([it.iter_var.clone(), it.accu_var.clone()]);
            child(&mut it.loop_cond, names, true)?;
            child(&mut it.loop_step, names, false)?;
            names.truncate(names.len() - 2);
            Ok(())
        }
        Expr::Struct(message) => undeclared(&message.type_name),
        Expr::Unspecified => undeclared(""),
    }
}

/// Whether its type is bool before it runs. A property's value has no type until then.
fn is_bool(node: &IdedExpr) -> bool {
    let logic = [
        op::LOGICAL_AND,
        op::LOGICAL_OR,
        op::LOGICAL_NOT,
        op::IN,
        op::EQUALS,
        op::NOT_EQUALS,
    ];
    let order = [op::LESS, op::LESS_EQUALS, op::GREATER, op::GREATER_EQUALS];
    match &node.expr {
        Expr::Literal(literal) => matches!(literal, LiteralValue::Boolean(_)),
        Expr::Select(select) => select.test,
        Expr::Comprehension(it) => is_bool(&it.accu_init) || is_bool(&it.result),
        Expr::Call(call) if call.func_name == op::CONDITIONAL => {
            call.args.iter().skip(1).all(is_bool)
        }
        Expr::Call(call) => logic
            .iter()
            .chain(&order)
            .chain(&PREDICATES)
            .any(|name| *name == call.func_name),
        _ => false,
    }
}

pub struct Evaluator {
    /// Made when the first rule is met.
    context: std::cell::OnceCell<Context<'static, 'static>>,
    fuel: Arc<AtomicI64>,
    budget: Budget,
}

impl Evaluator {
    pub fn new(budget: &Budget) -> Self {
        Self {
            context: std::cell::OnceCell::new(),
            fuel: Arc::default(),
            budget: budget.clone(),
        }
    }

    /// As in OLM, a rule that fails while it runs is false.
    pub fn passes(&self, rule: &Rule, bundle: &Bundle) -> Result<bool> {
        let mut scope = self.context.get_or_init(|| self.root()).new_inner_scope();
        let properties = bundle
            .properties
            .iter()
            .map(|it| it.for_cel.get_or_init(|| property(it)).clone());
        scope.add_variable_from_value("properties", properties.collect::<Vec<_>>());
        self.fuel.store(FUEL, Ordering::Relaxed);
        let outcome = scope.resolve(&rule.metered);
        self.budget.check()?;
        if self.fuel.load(Ordering::Relaxed) < 0 {
            let (rule, bundle, limit) = (Quoted(&rule.text), Quoted(&bundle.name), FUEL >> 20);
            return Err(Error::OverBudget(format!(
                "the CEL rule {rule} is over the limit of {limit} MiB of values on {bundle}"
            )));
        }
        Ok(matches!(outcome, Ok(Value::Bool(true))))
    }

    fn root(&self) -> Context<'static, 'static> {
        static STANDARD: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(Env::stdlib()));
        let (fuel, budget) = (Arc::clone(&self.fuel), self.budget.clone());
        let meter = move |value: Value| {
            let cost = size(&value);
            let is_spent = fuel.fetch_sub(cost, Ordering::Relaxed) < cost || budget.is_spent();
            if is_spent {
                Err(ExecutionError::function_error(METER, "over budget"))
            } else {
                Ok(value)
            }
        };
        let mut context = Context::with_env(Arc::clone(&STANDARD));
        context
            .add_function(METER, meter)
            .expect("the name is free");
        context
            .add_function("semver_compare", semver_compare)
            .expect("the name is free");
        context
    }
}

fn semver_compare(a: Value, b: Value) -> Result<Value, ExecutionError> {
    let version = |value: &Value| match value {
        Value::String(text) => tolerant(text),
        Value::Int(number) => tolerant(&number.to_string()),
        Value::UInt(number) => tolerant(&number.to_string()),
        Value::Float(number) => tolerant(&number.to_string()),
        _ => None,
    };
    let order = version(&a)
        .zip(version(&b))
        .map(|(a, b)| Value::Int(a.cmp_precedence(&b) as i64));
    order.ok_or_else(|| {
        ExecutionError::function_error("semver_compare", "an argument is not a version")
    })
}

fn size(value: &Value) -> i64 {
    16 + match value {
        Value::List(items) => items.iter().map(size).sum(),
        Value::Map(map) => map
            .map
            .iter()
            .map(|(key, value)| size(&key.into()) + size(value))
            .sum(),
        Value::String(text) => text.len() as i64,
        Value::Bytes(bytes) => bytes.len() as i64,
        _ => 0,
    }
}

fn property(property: &Property) -> Value {
    let value = serde_json::from_str(&property.value).map_or(Value::Null, from_json);
    HashMap::from([("type", property.kind.as_str().into()), ("value", value)]).into()
}

/// Every number is a double, as Go decodes it.
fn from_json(value: serde_json::Value) -> Value {
    use serde_json::Value as Json;
    match value {
        Json::Null => Value::Null,
        Json::Bool(value) => Value::Bool(value),
        Json::Number(number) => Value::Float(number.as_f64().unwrap_or_default()),
        Json::String(text) => text.into(),
        Json::Array(items) => items.into_iter().map(from_json).collect::<Vec<_>>().into(),
        Json::Object(map) => map
            .into_iter()
            .map(|(key, value)| (key, from_json(value)))
            .collect::<HashMap<_, _>>()
            .into(),
    }
}

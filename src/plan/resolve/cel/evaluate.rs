//! Runs CEL rules on bundles, within a limit on their cost.

use std::collections::HashMap;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, LazyLock};

use cel::{Context, Env, ExecutionError, Value};

use super::check::PROPERTIES;
use super::compile::{METER, Program, compile};
use super::error::Error as CompileError;
use super::types::SEMVER_COMPARE;
use crate::model::version::{Version, parse_tolerant};
use crate::model::{Bundle, Property};
use crate::plan::budget::Budget;

use crate::plan::resolve::error::{Error, Result};

/// Limits one rule on one bundle: about the bytes of all the values that it loops over or builds.
const MAX_COST_BYTES: i64 = 32 << 20;
/// What a value costs apart from its content.
const VALUE_OVERHEAD_BYTES: i64 = 16;

/// Compiles each rule once, and converts each property to a CEL value once.
pub struct Evaluator {
    /// The compiled rules, by their text.
    programs: HashMap<String, Program>,
    property_values: HashMap<Arc<Property>, Value>,
    /// The functions. Few catalogs have a rule, so this is made when the first one runs.
    context: Option<Context<'static, 'static>>,
    /// What the running rule has left to spend.
    remaining_bytes: Arc<AtomicI64>,
    budget: Budget,
}

impl Evaluator {
    pub fn new(budget: &Budget) -> Self {
        Self {
            programs: HashMap::new(),
            property_values: HashMap::new(),
            context: None,
            remaining_bytes: Arc::default(),
            budget: budget.clone(),
        }
    }

    /// Readies a rule for [`Self::evaluate`].
    pub fn compile(&mut self, rule: &str) -> Result<&Program, CompileError> {
        if !self.programs.contains_key(rule) {
            self.programs.insert(rule.to_owned(), compile(rule)?);
        }
        Ok(&self.programs[rule])
    }

    /// Tells whether a rule, which must have been compiled, is true of the bundle. As in OLM, a
    /// rule that fails while it runs is false. One that opshelf cannot run is taken to be true.
    pub fn evaluate(&mut self, rule: &str, bundle: &Bundle) -> Result<bool> {
        let Program::Runnable(tree) = &self.programs[rule] else {
            return Ok(true);
        };
        let mut properties = Vec::new();
        for property in &bundle.properties {
            let cached = self.property_values.entry(Arc::clone(property));
            properties.push(cached.or_insert_with(|| property_value(property)).clone());
        }
        let context = self
            .context
            .get_or_insert_with(|| new_context(&self.remaining_bytes, &self.budget));
        let mut scope = context.new_inner_scope();
        scope.add_variable_from_value(PROPERTIES, properties);

        self.remaining_bytes
            .store(MAX_COST_BYTES, Ordering::Relaxed);
        let outcome = scope.resolve(tree);
        self.budget.check()?;
        if self.remaining_bytes.load(Ordering::Relaxed) < 0 {
            let error = Error::CelTooCostly {
                rule: rule.to_owned(),
                bundle: bundle.name.clone(),
                limit_mib: MAX_COST_BYTES >> 20,
            };
            return Err(error);
        }
        Ok(matches!(outcome, Ok(Value::Bool(true))))
    }
}

fn new_context(remaining_bytes: &Arc<AtomicI64>, budget: &Budget) -> Context<'static, 'static> {
    static STANDARD: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(Env::stdlib()));
    let remaining_bytes = Arc::clone(remaining_bytes);
    let budget = budget.clone();
    let meter = move |value: Value| {
        let cost = cost_in_bytes(&value);
        let available = remaining_bytes.fetch_sub(cost, Ordering::Relaxed);
        if available < cost || budget.is_spent() {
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
        .add_function(SEMVER_COMPARE, semver_compare)
        .expect("the name is free");
    context
}

fn semver_compare(a: Value, b: Value) -> Result<Value, ExecutionError> {
    let (Some(a), Some(b)) = (to_version(&a), to_version(&b)) else {
        let message = "an argument is not a version";
        return Err(ExecutionError::function_error(SEMVER_COMPARE, message));
    };
    Ok(Value::Int(a.cmp_precedence(&b) as i64))
}

fn to_version(value: &Value) -> Option<Version> {
    match value {
        Value::String(text) => parse_tolerant(text),
        Value::Int(number) => parse_tolerant(&number.to_string()),
        Value::UInt(number) => parse_tolerant(&number.to_string()),
        Value::Float(number) => parse_tolerant(&number.to_string()),
        _ => None,
    }
}

fn cost_in_bytes(value: &Value) -> i64 {
    let content = match value {
        Value::List(items) => items.iter().map(cost_in_bytes).sum(),
        Value::Map(map) => map
            .map
            .iter()
            .map(|(key, value)| cost_in_bytes(&key.into()) + cost_in_bytes(value))
            .sum(),
        Value::String(text) => text.len() as i64,
        Value::Bytes(bytes) => bytes.len() as i64,
        _ => 0,
    };
    VALUE_OVERHEAD_BYTES + content
}

/// Returns the map `{type, value}` that a rule sees for a property.
fn property_value(property: &Property) -> Value {
    let value = serde_json::from_str(&property.value).map_or(Value::Null, from_json);
    HashMap::from([("type", property.kind.as_str().into()), ("value", value)]).into()
}

/// Every number becomes a double, as Go decodes it.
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

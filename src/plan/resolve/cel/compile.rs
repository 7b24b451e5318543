//! Parses and checks a CEL rule, and inserts the calls that meter its cost.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};
use cel::parser::Parser;

use crate::model::names::Quoted;

const MAX_RULE_BYTES: usize = 4096;
const MAX_DEPTH: usize = 32;
/// The parser gives up past this depth, which is far past [`MAX_DEPTH`].
const PARSER_MAX_DEPTH: u16 = 95;
/// The parser's frames are large, and it recurses before it can refuse.
const PARSER_STACK_BYTES: usize = 64 << 20;

/// The only variable that OLM gives a rule.
pub(super) const PROPERTIES: &str = "properties";
/// The only function that OLM adds to the language.
pub(super) const SEMVER_COMPARE: &str = "semver_compare";
/// A function that returns its argument, and charges for its size. No rule can spell the name.
pub(super) const METER: &str = "@meter";

const BOOL_OPERATORS: &[&str] = &[
    operators::LOGICAL_AND,
    operators::LOGICAL_OR,
    operators::LOGICAL_NOT,
    operators::IN,
    operators::EQUALS,
    operators::NOT_EQUALS,
    operators::LESS,
    operators::LESS_EQUALS,
    operators::GREATER,
    operators::GREATER_EQUALS,
];
const BOOL_FUNCTIONS: &[&str] = &["bool", "contains", "endsWith", "matches", "startsWith"];
const OTHER_FUNCTIONS: &[&str] = &[
    "bytes",
    "double",
    "dyn",
    "int",
    SEMVER_COMPARE,
    "size",
    "string",
    "type",
    "uint",
];
const UNSUPPORTED_FUNCTIONS: &[&str] = &["duration", "timestamp"];
const TYPES: &[&str] = &[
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
    #[error("its CEL rule calls `{name}`, which opshelf does not have")]
    Function { name: String },
    #[error("the CEL parser failed on its rule")]
    ParserFailed,
}

/// Returns the rule's syntax tree, with calls to [`METER`] inserted.
pub fn compile(rule: &str) -> Result<IdedExpr, Error> {
    if rule.len() > MAX_RULE_BYTES {
        return Err(UnsupportedRule::TooLong.into());
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(PARSER_STACK_BYTES)
            .spawn_scoped(scope, || compile_on_this_thread(rule))
            .map_err(|_| UnsupportedRule::ParserFailed)?;
        thread.join().map_err(|_| UnsupportedRule::ParserFailed)?
    })
}

fn compile_on_this_thread(rule: &str) -> Result<IdedExpr, Error> {
    let mut tree = match parse(rule, PARSER_MAX_DEPTH) {
        Ok(tree) => tree,
        // The parser has one error type for bad syntax and for its depth limit. Only the second
        // kind changes when the limit does.
        Err(first) => match parse(rule, PARSER_MAX_DEPTH + 1) {
            Err(second) if second == first => return Err(first.into()),
            Ok(_) | Err(_) => return Err(UnsupportedRule::TooDeep.into()),
        },
    };
    let mut checker = Checker {
        variables: vec![PROPERTIES.to_owned()],
    };
    checker.check(&mut tree, 0)?;
    if !is_bool(&tree) {
        return Err(InvalidRule::NotBool.into());
    }
    Ok(tree)
}

fn parse(rule: &str, max_depth: u16) -> Result<IdedExpr, InvalidRule> {
    let parser = Parser::new().max_recursion_depth(max_depth);
    parser.parse(rule).map_err(|failure| {
        let first = failure.errors.into_iter().next();
        let message = first.map(|error| error.msg).unwrap_or_default();
        InvalidRule::Syntax { message }
    })
}

/// Refuses undeclared names, and meters each place where work or a value can multiply.
struct Checker {
    /// The variables that are in scope.
    variables: Vec<String>,
}

impl Checker {
    fn check(&mut self, node: &mut IdedExpr, depth: usize) -> Result<(), Error> {
        if depth > MAX_DEPTH {
            return Err(UnsupportedRule::TooDeep.into());
        }
        let below = depth + 1;
        match &mut node.expr {
            Expr::Literal(_) => {}
            Expr::Ident(name) => {
                if !self.variables.contains(name) && !TYPES.contains(&name.as_str()) {
                    return Err(undeclared(name));
                }
            }
            Expr::Select(select) => self.check(&mut select.operand, below)?,
            Expr::List(list) => {
                for element in &mut list.elements {
                    self.check_and_meter(element, below)?;
                }
            }
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    match &mut entry.expr {
                        EntryExpr::MapEntry(entry) => {
                            self.check_and_meter(&mut entry.key, below)?;
                            self.check_and_meter(&mut entry.value, below)?;
                        }
                        EntryExpr::StructField(field) => return Err(undeclared(&field.field)),
                    }
                }
            }
            Expr::Call(call) => {
                check_function(&call.func_name)?;
                let is_costly = call.func_name == operators::ADD || call.func_name == "matches";
                for operand in call.target.as_deref_mut().into_iter().chain(&mut call.args) {
                    if is_costly {
                        self.check_and_meter(operand, below)?;
                    } else {
                        self.check(operand, below)?;
                    }
                }
            }
            Expr::Comprehension(comprehension) => {
                self.check_and_meter(&mut comprehension.iter_range, below)?;
                let outer_count = self.variables.len();
                self.variables.push(comprehension.iter_var.clone());
                self.variables.push(comprehension.accu_var.clone());
                self.check_and_meter(&mut comprehension.loop_cond, below)?;
                self.check(&mut comprehension.loop_step, below)?;
                self.variables.truncate(outer_count);
            }
            Expr::Struct(message) => return Err(undeclared(&message.type_name)),
            Expr::Unspecified => return Err(undeclared("")),
        }
        Ok(())
    }

    fn check_and_meter(&mut self, node: &mut IdedExpr, depth: usize) -> Result<(), Error> {
        self.check(node, depth)?;
        // The accumulator of a macro grows only by what was metered already.
        let is_accumulator = matches!(&node.expr, Expr::Ident(name) if name.starts_with('@'));
        if !is_accumulator {
            let argument = std::mem::take(node);
            node.expr = Expr::Call(CallExpr {
                func_name: METER.to_owned(),
                target: None,
                args: vec![argument],
            });
        }
        Ok(())
    }
}

fn check_function(name: &str) -> Result<(), Error> {
    if UNSUPPORTED_FUNCTIONS.contains(&name) {
        let name = name.to_owned();
        return Err(UnsupportedRule::Function { name }.into());
    }
    let is_operator = !name.starts_with(char::is_alphabetic);
    if is_operator || BOOL_FUNCTIONS.contains(&name) || OTHER_FUNCTIONS.contains(&name) {
        Ok(())
    } else {
        Err(undeclared(name))
    }
}

fn undeclared(name: &str) -> Error {
    let name = name.to_owned();
    InvalidRule::Undeclared { name }.into()
}

/// Tells whether the type is bool before the rule runs. A property's value has no type until then.
fn is_bool(node: &IdedExpr) -> bool {
    match &node.expr {
        Expr::Literal(literal) => matches!(literal, LiteralValue::Boolean(_)),
        Expr::Select(select) => select.test,
        Expr::Comprehension(comprehension) => {
            is_bool(&comprehension.accu_init) || is_bool(&comprehension.result)
        }
        Expr::Call(call) if call.func_name == operators::CONDITIONAL => {
            call.args.iter().skip(1).all(is_bool)
        }
        Expr::Call(call) => {
            let name = call.func_name.as_str();
            BOOL_OPERATORS.contains(&name) || BOOL_FUNCTIONS.contains(&name)
        }
        _ => false,
    }
}

//! Parses and checks a CEL rule, and inserts the calls that meter its cost.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, operators};
use cel::parser::Parser;

use super::check::check;
use super::error::{Error, InvalidRule, MAX_RULE_BYTES, UnsupportedRule};

/// The parser gives up past this depth, which is far past the checker's limit.
const PARSER_MAX_DEPTH: u16 = 95;
/// The parser's frames are large, and it recurses before it can refuse.
const PARSER_STACK_BYTES: usize = 64 << 20;

/// A function that returns its argument, and charges for its size. No rule can spell the name.
pub(super) const METER: &str = "@meter";

/// A rule that OLM accepts.
pub enum Program {
    /// The rule's syntax tree, with calls to [`METER`] inserted.
    Runnable(IdedExpr),
    /// The rule uses a function or a type that opshelf does not have.
    Unsupported { name: String },
}

pub fn compile(rule: &str) -> Result<Program, Error> {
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

fn compile_on_this_thread(rule: &str) -> Result<Program, Error> {
    let mut tree = match parse(rule, PARSER_MAX_DEPTH) {
        Ok(tree) => tree,
        // The parser has one error type for bad syntax and for its depth limit. Only the second
        // kind changes when the limit does.
        Err(first) => match parse(rule, PARSER_MAX_DEPTH + 1) {
            Err(second) if second == first => return Err(first.into()),
            Ok(_) | Err(_) => return Err(UnsupportedRule::TooDeep.into()),
        },
    };
    if let Some(name) = check(&tree)? {
        return Ok(Program::Unsupported { name });
    }
    meter_within(&mut tree);
    Ok(Program::Runnable(tree))
}

fn parse(rule: &str, max_depth: u16) -> Result<IdedExpr, InvalidRule> {
    let parser = Parser::new().max_recursion_depth(max_depth);
    parser.parse(rule).map_err(|failure| {
        let first = failure.errors.into_iter().next();
        let message = first.map(|error| error.msg).unwrap_or_default();
        InvalidRule::Syntax { message }
    })
}

/// Meters each place below a node where work or a value can multiply.
fn meter_within(node: &mut IdedExpr) {
    match &mut node.expr {
        Expr::Literal(_) | Expr::Ident(_) | Expr::Struct(_) | Expr::Unspecified => {}
        Expr::Select(select) => meter_within(&mut select.operand),
        Expr::List(list) => {
            for element in &mut list.elements {
                meter(element);
            }
        }
        Expr::Map(map) => {
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                    meter(&mut entry.key);
                    meter(&mut entry.value);
                }
            }
        }
        Expr::Call(call) => {
            let is_costly = call.func_name == operators::ADD || call.func_name == "matches";
            for operand in call.target.as_deref_mut().into_iter().chain(&mut call.args) {
                if is_costly {
                    meter(operand);
                } else {
                    meter_within(operand);
                }
            }
        }
        Expr::Comprehension(comprehension) => {
            meter(&mut comprehension.iter_range);
            meter(&mut comprehension.loop_cond);
            meter_within(&mut comprehension.loop_step);
        }
    }
}

/// Meters the node's own value too.
fn meter(node: &mut IdedExpr) {
    meter_within(node);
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
}

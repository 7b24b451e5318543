//! Checks the types of a rule as cel-go does, since OLM aborts a round on a rule that fails that.

use cel::IdedExpr;
use cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, MapExpr, SelectExpr,
};

use super::error::{Error, InvalidRule, MAX_DEPTH, UnsupportedRule};
use super::types::{Type, is_time_function, results_of};

/// The only variable that OLM gives a rule.
pub(super) const PROPERTIES: &str = "properties";

const TYPE_NAMES: [&str; 10] = [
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
/// cel-go knows protobuf's well-known types by their names in this package.
const PROTOBUF_PACKAGE: &str = "google.protobuf";

/// Checks a rule, and returns the first name in it that cel-go has and opshelf cannot run.
pub(super) fn check(rule: &IdedExpr) -> Result<Option<String>, Error> {
    let properties = Type::list(Type::map(Type::String, Type::Any));
    let mut checker = Checker {
        variables: vec![(PROPERTIES.to_owned(), properties)],
        depth: 0,
        unsupported: None,
    };
    if checker.type_of(rule)? != Type::Bool {
        return Err(InvalidRule::NotBool.into());
    }
    Ok(checker.unsupported)
}

struct Checker {
    /// The variables that are in scope, the innermost last.
    variables: Vec<(String, Type)>,
    depth: usize,
    unsupported: Option<String>,
}

impl Checker {
    fn type_of(&mut self, node: &IdedExpr) -> Result<Type, Error> {
        if self.depth > MAX_DEPTH {
            return Err(UnsupportedRule::TooDeep.into());
        }
        self.depth += 1;
        let found = match &node.expr {
            Expr::Literal(literal) => type_of_literal(literal),
            Expr::Ident(name) => self.type_of_name(name)?,
            Expr::Select(select) => self.type_of_field(select)?,
            Expr::List(list) => Type::list(self.common_type(&list.elements)?),
            Expr::Map(map) => self.type_of_map(map)?,
            Expr::Call(call) => self.type_of_call(call)?,
            Expr::Comprehension(comprehension) => self.type_of_macro(comprehension)?,
            Expr::Struct(message) => self.type_of_message(&message.type_name)?,
            Expr::Unspecified => return Err(undeclared("")),
        };
        self.depth -= 1;
        Ok(found)
    }

    fn type_of_name(&self, name: &str) -> Result<Type, Error> {
        if let Some((_, declared)) = self.variables.iter().rfind(|(own, _)| own == name) {
            return Ok(declared.clone());
        }
        if TYPE_NAMES.contains(&name) {
            return Ok(Type::Meta);
        }
        Err(undeclared(name))
    }

    fn type_of_field(&mut self, select: &SelectExpr) -> Result<Type, Error> {
        if let Expr::Ident(first) = &select.operand.expr
            && PROTOBUF_PACKAGE.split_once('.') == Some((first, &select.field))
        {
            return self.type_of_message(PROTOBUF_PACKAGE);
        }
        let operand = self.type_of(&select.operand)?;
        let field = if let Type::Map(_, value) = operand {
            *value
        } else if operand.is_open() {
            Type::Dyn
        } else {
            let field = select.field.clone();
            return Err(InvalidRule::NoFields { field }.into());
        };
        Ok(if select.test { Type::Bool } else { field })
    }

    fn type_of_message(&mut self, name: &str) -> Result<Type, Error> {
        if !name.starts_with(PROTOBUF_PACKAGE) {
            return Err(undeclared(name));
        }
        self.unsupported.get_or_insert_with(|| name.to_owned());
        Ok(Type::Unbound)
    }

    fn type_of_map(&mut self, map: &MapExpr) -> Result<Type, Error> {
        let mut keys = Vec::new();
        let mut values = Vec::new();
        for entry in &map.entries {
            match &entry.expr {
                EntryExpr::MapEntry(entry) => {
                    keys.push(&entry.key);
                    values.push(&entry.value);
                }
                EntryExpr::StructField(field) => return Err(undeclared(&field.field)),
            }
        }
        Ok(Type::map(
            self.common_type(keys)?,
            self.common_type(values)?,
        ))
    }

    /// The members of a literal may differ in type, which makes them `dyn`.
    fn common_type<'e>(
        &mut self,
        members: impl IntoIterator<Item = &'e IdedExpr>,
    ) -> Result<Type, Error> {
        let mut common = Type::Unbound;
        for member in members {
            common = common.join(&self.type_of(member)?).unwrap_or(Type::Dyn);
        }
        Ok(common)
    }

    fn type_of_call(&mut self, call: &CallExpr) -> Result<Type, Error> {
        let name = &call.func_name;
        let mut arguments = Vec::new();
        for operand in call.target.as_deref().into_iter().chain(&call.args) {
            arguments.push(self.type_of(operand)?);
        }
        let Some(results) = results_of(name, call.target.is_some(), &arguments) else {
            return Err(undeclared(name));
        };
        if is_time_function(name) {
            self.unsupported.get_or_insert_with(|| name.clone());
        }
        let Some((first, others)) = results.split_first() else {
            let function = name.clone();
            return Err(InvalidRule::NoOverload { function }.into());
        };
        if others
            .iter()
            .all(|other| other == first && !other.is_open())
        {
            Ok(first.clone())
        } else {
            Ok(Type::Dyn)
        }
    }

    fn type_of_macro(&mut self, comprehension: &ComprehensionExpr) -> Result<Type, Error> {
        let range = self.type_of(&comprehension.iter_range)?;
        let item = if let Type::List(item) | Type::Map(item, _) = range {
            *item
        } else if matches!(range, Type::Dyn | Type::Unbound) {
            Type::Dyn
        } else {
            return Err(InvalidRule::NotIterable.into());
        };
        let accumulator = &comprehension.accu_var;
        let initial = self.type_of(&comprehension.accu_init)?;
        let outer_count = self.variables.len();

        self.variables.push((accumulator.clone(), initial));
        self.variables.push((comprehension.iter_var.clone(), item));
        // A list starts empty, so only the step shows the type of its elements.
        let accumulated = self.type_of(&comprehension.loop_step)?;
        self.variables.truncate(outer_count);

        self.variables.push((accumulator.clone(), accumulated));
        let result = self.type_of(&comprehension.result)?;
        self.variables.truncate(outer_count);
        Ok(result)
    }
}

fn type_of_literal(literal: &LiteralValue) -> Type {
    match literal {
        LiteralValue::Boolean(_) => Type::Bool,
        LiteralValue::Bytes(_) => Type::Bytes,
        LiteralValue::Double(_) => Type::Double,
        LiteralValue::Int(_) => Type::Int,
        LiteralValue::Null => Type::Null,
        LiteralValue::String(_) => Type::String,
        LiteralValue::UInt(_) => Type::Uint,
    }
}

fn undeclared(name: &str) -> Error {
    let name = name.to_owned();
    InvalidRule::Undeclared { name }.into()
}

//! A Kubernetes label selector, by which a ClusterExtension picks its ClusterCatalogs.

use std::collections::BTreeMap;

use crate::model::names::Quoted;

/// Selects the objects that meet all its terms. An empty one selects every object.
#[derive(Clone, Debug, Default)]
pub struct LabelSelector {
    pub match_labels: BTreeMap<String, String>,
    pub match_expressions: Vec<LabelExpression>,
}

/// An item of `matchExpressions`, as it was written. The ClusterExtension CRD does not check it.
#[derive(Clone, Debug)]
pub struct LabelExpression {
    pub key: String,
    pub operator: String,
    pub values: Vec<String>,
}

/// Why Kubernetes refuses a [`LabelExpression`].
#[derive(Clone, Debug, thiserror::Error)]
pub enum SelectorError {
    #[error("{} is none of `In`, `NotIn`, `Exists` and `DoesNotExist`", Quoted(.0))]
    UnknownOperator(String),
    #[error("the operator {} needs values", Quoted(.0))]
    NoValues(String),
    #[error("the operator {} takes no values", Quoted(.0))]
    UnexpectedValues(String),
}

impl LabelSelector {
    pub fn validate(&self) -> Result<(), SelectorError> {
        let mut expressions = self.match_expressions.iter();
        expressions.try_for_each(LabelExpression::validate)
    }

    pub fn matches(&self, labels: &BTreeMap<String, String>) -> bool {
        let mut wanted = self.match_labels.iter();
        let mut expressions = self.match_expressions.iter();
        wanted.all(|(key, value)| labels.get(key) == Some(value))
            && expressions.all(|expression| expression.matches(labels))
    }

    /// Returns the labels that it looks at.
    pub fn keys(&self) -> impl Iterator<Item = &String> {
        let in_expressions = self.match_expressions.iter().map(|it| &it.key);
        self.match_labels.keys().chain(in_expressions)
    }
}

impl LabelExpression {
    fn validate(&self) -> Result<(), SelectorError> {
        let operator = self.operator.clone();
        match (self.operator.as_str(), self.values.is_empty()) {
            ("In" | "NotIn", false) | ("Exists" | "DoesNotExist", true) => Ok(()),
            ("In" | "NotIn", true) => Err(SelectorError::NoValues(operator)),
            ("Exists" | "DoesNotExist", false) => Err(SelectorError::UnexpectedValues(operator)),
            _ => Err(SelectorError::UnknownOperator(operator)),
        }
    }

    fn matches(&self, labels: &BTreeMap<String, String>) -> bool {
        let value = labels.get(&self.key);
        let is_listed = value.is_some_and(|value| self.values.contains(value));
        match self.operator.as_str() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => value.is_some(),
            "DoesNotExist" => value.is_none(),
            _ => false,
        }
    }
}

//! One thing to know about an operator: what it is, which objects it concerns, and what to do.

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::code::{Code, Effect};
use super::kubectl::Kubectl;
use super::object::ObjectRef;

/// Why an operator is blocked or behind, or a notice about one that is not.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(with = "ReasonView<'static>")]
pub struct Reason {
    pub code: Code,
    pub effect: Effect,
    /// The cause, starting in lower case and with no full stop at its end. The text of clusters and
    /// catalogs in it has been made safe to print.
    pub message: String,
    pub objects: Vec<ObjectRef>,
    pub remedy: Option<Remedy>,
}

/// What the cluster's administrator can do.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Remedy {
    /// The advice, in whole sentences. It says what the commands delete.
    pub advice: String,
    /// The commands that carry it out, in order.
    pub commands: Vec<Kubectl>,
}

impl Reason {
    pub fn new(code: Code, message: String) -> Self {
        Self {
            code,
            effect: code.effect(),
            message,
            objects: Vec::new(),
            remedy: None,
        }
    }

    /// Adds objects that the reason concerns.
    pub fn about(mut self, objects: impl IntoIterator<Item = ObjectRef>) -> Self {
        for object in objects {
            if !self.objects.contains(&object) {
                self.objects.push(object);
            }
        }
        self
    }

    pub fn with_effect(mut self, effect: Effect) -> Self {
        self.effect = effect;
        self
    }

    pub fn with_remedy(mut self, remedy: impl Into<Option<Remedy>>) -> Self {
        self.remedy = remedy.into();
        self
    }

    pub fn view(&self) -> ReasonView<'_> {
        let remedy = self.remedy.as_ref();
        let commands = remedy.iter().flat_map(|remedy| &remedy.commands);
        ReasonView {
            code: self.code,
            summary: self.code.summary(),
            effect: self.effect,
            message: &self.message,
            objects: self.objects.iter().map(ObjectRef::path).collect(),
            remedy: remedy.map(|remedy| remedy.advice.as_str()),
            commands: commands.map(ToString::to_string).collect(),
            deletes: remedy.is_some_and(Remedy::deletes),
        }
    }
}

impl Remedy {
    pub fn new(advice: impl Into<String>) -> Self {
        Self {
            advice: advice.into(),
            commands: Vec::new(),
        }
    }

    /// Puts a sentence before the advice.
    pub fn after(mut self, sentence: &str) -> Self {
        self.advice = format!("{sentence} {}", self.advice);
        self
    }

    /// Adds a command.
    pub fn run(mut self, command: Kubectl) -> Self {
        self.commands.push(command);
        self
    }

    /// Tells whether one of its commands deletes an object.
    pub fn deletes(&self) -> bool {
        self.commands.iter().any(Kubectl::deletes)
    }
}

/// Why an operator is blocked or behind, or a notice about one that is not.
#[derive(Serialize, JsonSchema)]
pub struct ReasonView<'a> {
    /// The kind of reason, such as `no-upgrade-edge`. Codes are stable.
    #[schemars(with = "String")]
    pub code: Code,
    /// The few words that stand for the code in a table.
    pub summary: &'static str,
    pub effect: Effect,
    pub message: &'a str,
    /// The objects that it concerns, as `Kind/namespace/name` or `Kind/name`.
    pub objects: Vec<String>,
    /// What the cluster's administrator can do.
    pub remedy: Option<&'a str>,
    /// The commands that carry out the remedy, in order.
    pub commands: Vec<String>,
    /// Whether one of the commands deletes an object.
    pub deletes: bool,
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.view().serialize(serializer)
    }
}

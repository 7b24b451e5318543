//! The `kubectl` commands of remedies, written so that a shell reads every name as text.

use std::fmt::{self, Write};

use serde_json::Value;

use super::object::ObjectRef;
use crate::model::names::Plain;

/// A command that can be pasted into a shell.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Kubectl {
    /// The flags that choose the cluster.
    cluster_flags: Vec<String>,
    namespace: Option<String>,
    verb: &'static str,
    arguments: Vec<String>,
    /// What is piped into it.
    input: Option<String>,
}

impl Kubectl {
    pub fn new(namespace: Option<&str>, verb: &'static str, arguments: &[&str]) -> Self {
        Self {
            cluster_flags: Vec::new(),
            namespace: namespace.map(str::to_owned),
            verb,
            arguments: arguments.iter().map(|&word| word.to_owned()).collect(),
            input: None,
        }
    }

    /// Applies a merge patch.
    pub fn patch(object: &ObjectRef, patch: &Value) -> Self {
        Self::on(
            object,
            "patch",
            &["--type", "merge", "-p", &patch.to_string()],
        )
    }

    pub fn delete(object: &ObjectRef) -> Self {
        Self::on(object, "delete", &[])
    }

    pub fn describe(object: &ObjectRef) -> Self {
        Self::on(object, "describe", &[])
    }

    pub fn create(namespace: &str, manifest: &Value) -> Self {
        Self {
            input: Some(manifest.to_string()),
            ..Self::new(Some(namespace), "create", &["-f", "-"])
        }
    }

    /// Makes a command about one object.
    pub fn on(object: &ObjectRef, verb: &'static str, flags: &[&str]) -> Self {
        let kind = object.kind.kubectl_name();
        let joined = format!("{kind}/{}", object.name);
        // No cluster allows such a name, but a file may have one, and kubectl would see a flag.
        let target: &[&str] = if object.name.starts_with('-') {
            &[&joined]
        } else {
            &[kind, &object.name]
        };
        Self::new(object.namespace.as_deref(), verb, &[target, flags].concat())
    }

    pub fn deletes(&self) -> bool {
        self.verb == "delete"
    }

    pub fn set_cluster_flags(&mut self, flags: &[String]) {
        self.cluster_flags = flags.to_vec();
    }
}

impl fmt::Display for Kubectl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(input) = &self.input {
            // The `echo` of some shells would undo JSON's escapes.
            write!(f, "printf %s {} | ", ShellWord(input))?;
        }
        f.write_str("kubectl")?;
        for flag in &self.cluster_flags {
            write!(f, " {}", ShellWord(flag))?;
        }
        if let Some(namespace) = &self.namespace {
            write!(f, " -n {}", ShellWord(namespace))?;
        }
        write!(f, " {}", self.verb)?;
        for argument in &self.arguments {
            write!(f, " {}", ShellWord(argument))?;
        }
        Ok(())
    }
}

/// Displays text as one word of a shell, with nothing in it that could steer a terminal.
pub struct ShellWord<'a>(pub &'a str);

impl fmt::Display for ShellWord<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0;
        let is_bare = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./:=,@".contains(&byte);
        if !text.is_empty() && text.bytes().all(is_bare) {
            return f.write_str(text);
        }
        if Plain(text).to_string() == text {
            return write!(f, "'{}'", text.replace('\'', r"'\''"));
        }
        f.write_str("$'")?;
        for byte in text.bytes() {
            if is_bare(byte) {
                f.write_char(byte.into())?;
            } else {
                write!(f, "\\{byte:03o}")?;
            }
        }
        f.write_char('\'')
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::reported::Kind;

    fn delete(name: &str) -> String {
        Kubectl::delete(&ObjectRef::new(Kind::Job, "olm", name)).to_string()
    }

    #[test]
    fn a_name_stays_one_word_and_is_never_a_flag() {
        assert_eq!(delete("a.v1"), "kubectl -n olm delete job a.v1");
        assert_eq!(
            delete("a'; $(b)"),
            r"kubectl -n olm delete job 'a'\''; $(b)'"
        );
        assert_eq!(
            delete("a\u{1b}'\n"),
            r"kubectl -n olm delete job $'a\033\047\012'"
        );
        assert_eq!(delete("--all"), "kubectl -n olm delete job/--all");
    }
}

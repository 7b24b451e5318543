//! Parses the library, and finds what each of its modules refers to.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, Item, ItemMod, ItemUse, Macro, Token, UseTree, Visibility};

/// A path such as `crate::model::Bundle` is held as its segments.
type Segments = Vec<String>;

/// A library holds every module that `src/lib.rs` leads to, by its path.
pub struct Library(BTreeMap<Segments, Module>);

#[derive(Default)]
pub struct Module {
    path: Segments,
    pub file: String,
    /// This is true for a module under `#[cfg(test)]`, and for every module inside one.
    pub is_test: bool,
    /// Each name that a `use` brings into scope maps to the path that it stands for.
    names: BTreeMap<String, Segments>,
    /// These are the paths in the code, and those of each private `use`.
    used: Vec<Segments>,
    /// These are the paths of each `pub use`. To pass an item on is not to depend on it.
    reexported: Vec<Segments>,
}

impl Library {
    pub fn parse() -> Self {
        let mut library = Self(BTreeMap::new());
        let root = Module {
            path: vec!["crate".to_owned()],
            file: "src/lib.rs".to_owned(),
            ..Module::default()
        };
        let items = parse_file(&root.file);
        library.add(root, &items);
        library
    }

    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        self.0.values()
    }

    /// Lists the other files that define an item which this module uses.
    pub fn files_used_by(&self, module: &Module) -> BTreeSet<&str> {
        module
            .used
            .iter()
            .filter_map(|path| self.defining_module(module, path))
            .map(|definer| definer.file.as_str())
            .filter(|file| *file != module.file)
            .collect()
    }

    /// Follows a path that is written in `scope`, through any re-exports, to the module that
    /// defines the item. A path that names a module has none, and one that leaves the crate ends
    /// at the module that wrote it.
    fn defining_module(&self, scope: &Module, path: &[String]) -> Option<&Module> {
        let (first, rest) = path.split_first()?;
        if first == "crate" {
            return self.defining_module(&self.0[&path[..1]], rest);
        }
        if let Some(child) = self.0.get(&joined(&scope.path, first)) {
            return self.defining_module(child, rest);
        }
        match scope.names.get(first) {
            // The guard keeps `use anyhow::anyhow` from being followed without end.
            Some(import) if import[0] != *first => {
                self.defining_module(scope, &[import, rest].concat())
            }
            _ => self.0.get(&scope.path),
        }
    }

    fn add(&mut self, mut module: Module, items: &[Item]) {
        for item in items {
            match item {
                Item::Mod(child) => self.add_child(&module, child),
                _ => module.visit_item(item),
            }
        }
        self.0.insert(module.path.clone(), module);
    }

    fn add_child(&mut self, parent: &Module, declaration: &ItemMod) {
        let mut child = Module {
            path: joined(&parent.path, &declaration.ident),
            file: parent.file.clone(),
            is_test: parent.is_test || declaration.attrs.iter().any(is_cfg_test),
            ..Module::default()
        };
        if let Some((_, items)) = &declaration.content {
            return self.add(child, items);
        }
        child.file = file_of(&child.path);
        let items = parse_file(&child.file);
        self.add(child, &items);
    }
}

impl Module {
    /// Names the top-level module that this one is part of. The crate's root is part of none.
    pub fn layer(&self) -> Option<&str> {
        self.path.get(1).map(String::as_str)
    }

    /// Lists every path in the module. A leading `self` or `super` is spelt out from `crate`.
    pub fn written_paths(&self) -> impl Iterator<Item = &Segments> {
        self.used.iter().chain(&self.reexported)
    }

    /// Appends a segment to a path that is being read.
    fn extended(&self, path: &[String], segment: &syn::Ident) -> Segments {
        let base = if path.is_empty() { &self.path } else { path };
        match segment.to_string().as_str() {
            "self" => base.to_vec(),
            "super" => base[..base.len() - 1].to_vec(),
            name => joined(path, name),
        }
    }

    /// Flattens a `use` into its paths, and records the names that it brings into scope.
    fn import(&mut self, prefix: &[String], tree: &UseTree) -> Vec<Segments> {
        match tree {
            UseTree::Path(step) => self.import(&self.extended(prefix, &step.ident), &step.tree),
            UseTree::Group(group) => {
                let trees = group.items.iter();
                trees.flat_map(|tree| self.import(prefix, tree)).collect()
            }
            UseTree::Glob(_) => vec![joined(prefix, "*")],
            UseTree::Name(leaf) => {
                let path = self.extended(prefix, &leaf.ident);
                let name = path.last().unwrap().clone();
                self.names.insert(name, path.clone());
                vec![path]
            }
            UseTree::Rename(leaf) => {
                let path = self.extended(prefix, &leaf.ident);
                self.names.insert(leaf.rename.to_string(), path.clone());
                vec![path]
            }
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &ItemUse) {
        let paths = self.import(&[], &item.tree);
        if matches!(item.vis, Visibility::Inherited) {
            self.used.extend(paths);
        } else {
            self.reexported.extend(paths);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let mut segments = Segments::new();
        for segment in &path.segments {
            segments = self.extended(&segments, &segment.ident);
        }
        self.used.push(segments);
        visit::visit_path(self, path);
    }

    /// Looks into the macros that take expressions, such as `format!`. Others stay opaque.
    fn visit_macro(&mut self, call: &Macro) {
        self.visit_path(&call.path);
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        for argument in arguments.unwrap_or_default() {
            self.visit_expr(&argument);
        }
    }
}

fn joined(path: &[String], segment: impl ToString) -> Segments {
    [path, &[segment.to_string()]].concat()
}

fn is_cfg_test(attribute: &Attribute) -> bool {
    let condition = attribute.parse_args::<syn::Ident>();
    attribute.path().is_ident("cfg") && condition.is_ok_and(|name| name == "test")
}

/// Finds a module's file, relative to the package's root, which is where Cargo runs tests.
fn file_of(module: &[String]) -> String {
    let stem = format!("src/{}", module[1..].join("/"));
    let plain = format!("{stem}.rs");
    if Path::new(&plain).exists() {
        plain
    } else {
        format!("{stem}/mod.rs")
    }
}

fn parse_file(file: &str) -> Vec<Item> {
    let text = fs::read_to_string(file).expect(file);
    syn::parse_file(&text).expect(file).items
}

use std::fs;
use std::path::Path;

fn sources(path: &Path) -> Vec<(String, String)> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect(),
        Err(_) => vec![(
            path.display().to_string(),
            fs::read_to_string(path).unwrap(),
        )],
    }
}

#[test]
fn a_module_imports_only_from_those_above_it_in_the_architecture() {
    let rows = include_str!("../../docs/architecture.md").lines();
    let modules: Vec<&str> = rows
        .filter_map(|row| row.strip_prefix("| `")?.split('`').next())
        .collect();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    assert_eq!(
        fs::read_dir(&root)
            .unwrap()
            .flatten()
            .filter(|entry| entry.path().is_dir())
            .count(),
        modules.len()
    );
    for (row, module) in modules.iter().enumerate() {
        for (file, text) in sources(&root.join(module)) {
            let braced: Vec<&str> = text
                .split("crate::{")
                .skip(1)
                .filter_map(|rest| rest.split(';').next())
                .collect();
            for lower in &modules[row + 1..] {
                assert!(
                    !text.contains(&format!("crate::{lower}")) && !braced.concat().contains(lower),
                    "{file} imports {lower}"
                );
            }
        }
    }
}

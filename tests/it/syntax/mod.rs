//! Files as people save them, the YAML dialect, the folder walk and the limits.

mod folders;
mod limits;
mod values;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{Folder, Server, findings, package, run, seeded, yaml};

fn documents() -> Vec<Value> {
    let mut documents = package("a", "1.0.0; 1.1.0 replaces 1.0.0");
    documents[2]["properties"][1] = json!({"type": "note", "value": "}\n{ é \"\n---\n"});
    documents
}

fn joined(each: impl Fn(&Value) -> String, separator: &str) -> String {
    documents()
        .iter()
        .map(each)
        .collect::<Vec<_>>()
        .join(separator)
}

#[tokio::test]
async fn every_way_of_saving_a_catalog_gives_the_same_answers_and_says_what_opm_would_do() {
    let yaml = yaml(&documents());
    let lines = joined(Value::to_string, "\n");
    let pretty = joined(|d| format!("{d:#}"), "\n");
    let utf16 = |text: &str| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>()
    };
    let refuses = Some("opm-refuses");
    let misreads = Some("opm-misreads");
    let variants: Vec<(&str, Vec<u8>, Option<&str>)> = vec![
        ("JSON lines", lines.clone().into(), None),
        ("glued JSON", joined(Value::to_string, "").into(), None),
        (
            "indented JSON with CRLF",
            pretty.replace('\n', "\r\n\t").into(),
            None,
        ),
        ("JSON with no indent", pretty.replace("  ", "").into(), None),
        (
            "JSON between separators",
            joined(Value::to_string, "\n---\n").into(),
            None,
        ),
        (
            "JSON, then YAML",
            format!(
                "{}\n---\n{}",
                documents()[0],
                yaml.split_once("---\n").unwrap().1
            )
            .into(),
            None,
        ),
        ("YAML with CRLF", yaml.replace('\n', "\r\n").into(), None),
        (
            "YAML with a mark",
            format!("\u{feff}---\n{yaml}").into(),
            None,
        ),
        ("YAML with no last newline", yaml.trim_end().into(), None),
        (
            "separators at both ends",
            format!("--- # c\n{yaml}---\n").into(),
            None,
        ),
        (
            "doubled separators",
            yaml.replace("\n---\n", "\n---\n---#c\n").into(),
            None,
        ),
        (
            "a licence header",
            format!("# Licence\n\n---\n{yaml}").into(),
            refuses,
        ),
        (
            "an empty first document",
            format!("---\n---\n{yaml}").into(),
            refuses,
        ),
        (
            "an empty last document",
            format!("{yaml}---\n# end\n---\nnull\n").into(),
            refuses,
        ),
        (
            "a directive",
            format!("%YAML 1.1\n---\n{yaml}").into(),
            refuses,
        ),
        (
            "documents on separator lines",
            joined(|d| format!("--- {d}"), "\n").into(),
            refuses,
        ),
        (
            "comments between JSON",
            joined(Value::to_string, "\n# c\n").into(),
            refuses,
        ),
        ("UTF-16", utf16(&pretty), refuses),
        (
            "JSON with a mark",
            format!("\u{feff}{pretty}").into(),
            misreads,
        ),
        (
            "JSON after a comment",
            format!("# c\n{lines}").into(),
            misreads,
        ),
        (
            "document end markers",
            yaml.replace("\n---\n", "\n...\n").into(),
            misreads,
        ),
    ];
    let clean = Folder::of(&documents());
    let expected = Server::start(&[clean.arg()]).bundles().await;
    assert_eq!(expected.len(), 2);
    for (name, bytes, warning) in variants {
        let folder = Folder::new();
        folder.write("Catalog.YML", bytes).write("empty", "");
        assert_eq!(
            Server::start(&[folder.arg()]).bundles().await,
            expected,
            "{name}"
        );
        let mut codes: Vec<String> = findings(&folder)
            .iter()
            .map(|f| f.split(' ').next().unwrap().to_owned())
            .collect();
        codes.dedup();
        assert_eq!(codes, Vec::from_iter(warning), "{name}");
    }
}

#[test]
fn a_syntax_error_has_its_true_line_and_spares_the_other_documents() {
    let pretty = joined(|document| format!("{document:#}"), "\n");
    let line_of =
        |text: &str, words: &str| text.lines().position(|line| line.contains(words)).unwrap() + 1;
    for (sound, broken) in [
        ("\"stable\",\n  \"name\"", "\"stable\"\n  OOPS \"name\""),
        ("\"note\"", "OOPS"),
    ] {
        let folder = Folder::new();
        let text = pretty.replacen(sound, broken, 1);
        folder.write("c.json", &text);
        assert_eq!(
            findings(&folder),
            [format!("syntax c.json:{}", line_of(&text, "OOPS"))],
            "{text}"
        );
    }
    let folder = Folder::new();
    let text = yaml(&documents()).replace("name: \"a.v1.0.0\"", "name: a.v1.0.0: OOPS");
    folder.write(
        "c.yaml",
        format!("{text}---\nschema: olm.channel\npackage: a\nname: last\n"),
    );
    let last = text.lines().count() + 4;
    assert_eq!(
        findings(&folder),
        [
            format!("syntax c.yaml:{}", line_of(&text, "OOPS")),
            format!("empty-channel c.yaml:{last}")
        ]
    );
}

#[test]
fn what_is_no_catalog_is_refused_with_its_cause() {
    let lines = joined(Value::to_string, "\n");
    let cases: [(Vec<u8>, &str); 12] = [
        (b"# Notes\n\nSome prose.\n".into(), ".indexignore"),
        (b"\x89PNG\0\0".into(), "binary"),
        (b"schema: caf\xe9".into(), "UTF-8"),
        (b"schema: a\nb:\n\tc: d".into(), "not valid YAML"),
        (
            format!("[{}]", joined(Value::to_string, ",")).into(),
            "no list around them",
        ),
        (format!("// c\n{lines}").into(), "comments"),
        (b"// note: c\nschema: x\n".into(), "comments"),
        (b"/* note: c */\nschema: x\n".into(), "comments"),
        (
            format!("{lines}\n{{\"schema\": \"x\",}}").into(),
            "trailing comma",
        ),
        (
            format!("{lines}\n---\nschema: x").into(),
            "JSON or YAML, not both",
        ),
        (lines[..lines.len() - 9].into(), "ends too soon"),
        (b"schema: x\nname: {{ .Name }}".into(), "template"),
    ];
    for (bytes, cause) in cases {
        let folder = Folder::new();
        folder.write("sub/stray", bytes);
        run(&["validate", folder.arg()]).fails_with(&["sub/stray", cause]);
    }
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn mangled_files_get_a_verdict_and_never_a_crash(
        files in prop::collection::vec(prop::collection::vec((any::<prop::sample::Index>(), 0..6usize, "[-{}\\[\\]\":,&*!|>#%\\\\\n\r\t é\0.?<a]{0,4}"), 1..4), 30)
    ) {
        let folder = Folder::new();
        for (number, edits) in files.iter().enumerate() {
            let text = if number % 2 == 0 { yaml(&documents()) } else { joined(|document| format!("{document:#}"), "\n") };
            let mut bytes = text.into_bytes();
            for (at, cut, inserted) in edits {
                let at = at.index(bytes.len());
                bytes.splice(at..(at + cut).min(bytes.len()), inserted.bytes());
            }
            folder.write(&number.to_string(), bytes);
        }
        let outcome = run(&["validate", folder.arg()]);
        prop_assert_eq!(outcome.code, Some(1));
        prop_assert!(outcome.stderr.lines().last().unwrap().starts_with("the catalog is not valid"));
    }
}

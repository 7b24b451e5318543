use crate::support::{Folder, package, package_with, run};

const CHANNEL: &str = "1.0.0 replaces 0.9.0; 1.1.0 replaces 1.0.0; 1.2.0 replaces 1.1.0; \
                       1.3.0 replaces 1.1.0 skips 1.2.0 skips 0.8.0 skipRange >=1.0.0 <1.3.0; \
                       2.0.0 replaces 1.3.0";

fn graph(catalog: &Folder, args: &[&str]) -> String {
    run(&[&["graph", catalog.arg(), "a"], args].concat())
        .succeeds()
        .stdout
}

#[test]
fn the_terminal_shows_each_kind_of_edge_and_the_path() {
    insta::assert_snapshot!(graph(&Folder::of(&package("a", CHANNEL)), &["--from", "1.0.0"]), @r#"
    a, channel stable (default)
    ▶ ● 2.0.0  head, step 2, by replaces
      │
    ▶ ● 1.3.0  step 1, by skipRange
      ├╌ skipRange >=1.0.0 <1.3.0 (holds 3)
      ├╌ skips ✕ a.v0.8.0
      ├╌○ 1.2.0  skipped, replaces 1.1.0
      ● 1.1.0
      │
    ▶ ● 1.0.0  installed
      │
      ✕ a.v0.9.0  not in the catalog
    "#);
}

#[test]
fn a_broken_channel_is_drawn_whole_with_its_problem() {
    let channels = [
        (
            "forked",
            "1.0.0; 2.0.0 replaces 1.0.0; 3.0.0 replaces 1.0.0",
        ),
        ("circle", "1.0.0 replaces 2.0.0; 2.0.0 replaces 1.0.0"),
    ];
    let catalog = Folder::of(&package_with("a", &channels));
    insta::assert_snapshot!(graph(&catalog, &[]), @r#"
    a, channel forked (default)
    OLM cannot use it: it has 2 heads, `a.v2.0.0` and `a.v3.0.0`
      ● 3.0.0  head
      │
      ● 1.0.0

      ● 2.0.0  head
      │
      ╰─ replaces 1.0.0, above

    a, channel circle
    OLM cannot use it: it has no head, since every entry is replaced or skipped
      ● 2.0.0
      │
      ● 1.0.0
      │
      ╰─ replaces 2.0.0, above
    "#);
    assert_eq!(
        graph(&catalog, &["-o", "svg"])
            .matches("marker-end")
            .count(),
        4
    );
}

#[test]
fn a_skip_range_is_one_edge_however_much_it_holds() {
    let entry = |minor: u32| {
        format!(
            "1.{minor}.0 replaces 1.{}.0 skipRange <1.{minor}.0",
            minor - 1
        )
    };
    let catalog = Folder::of(&package(
        "a",
        &(1..=20).map(entry).collect::<Vec<_>>().join(";"),
    ));
    for (format, edge) in [("dot", " -> "), ("mermaid", "->"), ("svg", "marker-end")] {
        let drawing = graph(&catalog, &["-o", format]);
        assert_eq!(drawing.matches(edge).count(), 40, "{format}");
        assert!(
            drawing.contains("holds 19") && !drawing.contains("step 1"),
            "{format}"
        );
        let marked = graph(&catalog, &["-o", format, "--from", "1.2.0"]);
        assert_eq!(marked.matches(edge).count(), 41, "{format}");
        assert!(marked.contains("step 1, by skipRange"), "{format}");
    }
    let edges =
        run(&["graph", catalog.arg(), "a", "-o", "json"]).json()["channels"][0]["edges"].clone();
    assert_eq!(edges.as_array().unwrap().len(), 20 + 190);
}

#[test]
fn a_name_that_leads_nowhere_looks_unlike_a_bundle() {
    let catalog = Folder::of(&package("a", "1.0.0 replaces 0.9.0"));
    for (format, dashes) in [
        ("dot", "filled,dashed"),
        ("mermaid", "stroke-dasharray:4 3"),
        ("svg", "dasharray=\"4 3\""),
    ] {
        let drawing = graph(&catalog, &["-o", format]);
        assert!(
            drawing.matches(dashes).count() == 1 && drawing.contains("not in the catalog"),
            "{drawing}"
        );
    }
}

#[test]
fn a_start_outside_the_channel_is_drawn_even_when_it_is_stuck() {
    let catalog = Folder::of(&package("a", CHANNEL));
    let outcome = run(&["graph", catalog.arg(), "a", "--from", "0.1.0"]).succeeds();
    assert!(
        outcome
            .stdout
            .ends_with("▶ ✕ a.v0.1.0  not in the catalog, installed\n"),
        "{outcome:?}"
    );
    assert!(
        outcome.stderr.contains("does not reach the head"),
        "{outcome:?}"
    );
    run(&["graph", catalog.arg(), "a", "--channel", "stabel"])
        .fails_with(&["did you mean `stable`?"]);
}

#[test]
fn catalog_text_stays_text_in_every_format() {
    let catalog = Folder::of(&package_with("a", &[("\"]<script>&\\\nclick", "1.0.0")]));
    assert!(graph(&catalog, &["-o", "svg"]).contains("\"]&lt;script&gt;&amp;\\\\nclick"));
    assert!(
        graph(&catalog, &["-o", "dot"])
            .contains(r#"label="\"]<script>&amp;\\\\nclick (default)";"#)
    );
    assert!(
        graph(&catalog, &["-o", "mermaid"])
            .contains("[\"#34;#93;#60;script#62;#38;#92;#92;nclick (default)\"]")
    );
}

#[test]
fn a_drawing_has_no_limit_on_what_the_ranges_hold() {
    let entry = |minor: u32| {
        format!(
            "1.{minor}.0 replaces 1.{}.0 skipRange <=1.{minor}.0",
            minor - 1
        )
    };
    let catalog = Folder::of(&package(
        "a",
        &(1..=720).map(entry).collect::<Vec<_>>().join(";"),
    ));
    assert!(graph(&catalog, &[]).contains("skipRange <=1.720.0 (holds 719)"));
    run(&["graph", catalog.arg(), "a", "-o", "json"]).fails_with(&["250000 edges"]);
}

use crate::support::{Folder, findings, run};

#[track_caller]
fn refused(text: String, limit: &str) {
    let folder = Folder::new();
    folder.write("big", text);
    run(&["validate", folder.arg()]).fails_with(&["error[limit]", "big", limit, "1 error,"]);
}

#[test]
fn a_document_may_nest_100_levels() {
    for start in ["{\"schema\": \"x\", \"a\": ", "{schema: x, a: "] {
        let nested = |levels| format!("{start}{}{}}}", "[".repeat(levels), "]".repeat(levels));
        let folder = Folder::new();
        folder.write("c", nested(100));
        assert_eq!(findings(&folder), ["empty-catalog c"]);
        refused(nested(101), "100 levels");
        refused(nested(100_000), "100 levels");
    }
}

#[test]
fn aliases_cannot_nest_past_the_limit() {
    let levels: String = (1..200)
        .map(|level| format!("a{level}: &a{level} [*a{}]\n", level - 1))
        .collect();
    refused(format!("schema: x\na0: &a0 x\n{levels}"), "100 levels");
}

#[test]
fn aliases_are_counted_in_bytes() {
    refused(
        format!(
            "schema: x\na: &a {}\nb: [{}]",
            "x".repeat(1 << 20),
            "*a,".repeat(2000)
        ),
        "aliases past the limit of 64 MiB",
    );
    let laughs: String = (1..12)
        .map(|level| {
            format!(
                "a{level}: &a{level} [{}]\n",
                format!("*a{},", level - 1).repeat(9)
            )
        })
        .collect();
    refused(
        format!("schema: x\na0: &a0 x\n{laughs}"),
        "aliases past the limit of 1 MiB",
    );
}

#[test]
fn a_document_may_have_64_mebibytes() {
    refused(format!("schema: x\na: {}", "x".repeat(65 << 20)), "64 MiB");
}

#[test]
fn a_document_may_have_two_million_values() {
    refused(
        format!(
            "{{\"schema\": \"x\", \"a\": [{}0]}}",
            "0,".repeat(2_000_000)
        ),
        "2000000 values",
    );
}

//! Compound and CEL constraints, malformed requirements, and the limits on work.

use std::time::Duration;

use serde_json::Value;

use super::*;
use crate::plan::ErrorKind;
use crate::plan::testing::gvk;

fn constrained(others: &str, constraint: Value) -> Sketch {
    Sketch::new(&format!("a1, {others}")).with("a1", "olm.constraint", constraint)
}

fn of_a(catalog: &Sketch) -> Resolution {
    answer(catalog, &request(catalog, "", "a"))
}

fn compound(kind: &str, parts: &[Value]) -> Value {
    json!({kind: {"constraints": parts}})
}

fn cel(rule: &str) -> Value {
    json!({"cel": {"rule": rule}})
}

fn refusal(rule: &str) -> String {
    let catalog = constrained("b1", cel(rule));
    let request = request(&catalog, "", "a");
    let error = resolve(&[Source::only(&catalog)], &request, &Budget::default()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LimitExceeded, "{error}");
    error.to_string()
}

#[test]
fn all_needs_one_bundle_that_passes_every_part() {
    let both = compound("all", &[json!({"gvk": gvk("X")}), json!({"gvk": gvk("Y")})]);
    assert_unsatisfiable(
        &of_a(&constrained("b1 +X, c1 +Y", both.clone())),
        &["kind: X and providing an API"],
    );
    assert_eq!(
        bundles(&of_a(&constrained("b1 +X, c1 +Y +X", both))),
        "a1 c1"
    );
    assert_eq!(bundles(&ask("a1 ?X ?Y, b1 +X, c1 +Y", "", "a")), "a1 b1 c1");
}

#[test]
fn not_only_narrows_which_bundle_serves() {
    let package = json!({"package": {"packageName": "b", "versionRange": ">=1.0.0"}});
    let catalog = constrained(
        "b1, b2<b1 +X, c1 +X",
        compound(
            "all",
            &[package, compound("not", &[json!({"gvk": gvk("X")})])],
        ),
    );
    assert_eq!(bundles(&of_a(&catalog)), "a1 b1");
    assert_eq!(
        bundles(&answer(&catalog, &request(&catalog, "", "a c"))),
        "a1 b1 c1"
    );
}

#[test]
fn any_takes_the_first_package_and_empty_compounds_follow_logic() {
    let either = compound("ANY", &[json!({"GVK": gvk("Y")}), json!({"gvk": gvk("X")})]);
    assert_eq!(
        bundles(&of_a(&constrained("b1 +X, c1 +Y", either))),
        "a1 b1"
    );
    assert_eq!(
        bundles(&of_a(&constrained("b1", compound("all", &[])))),
        "a1"
    );
    assert_eq!(
        bundles(&of_a(&constrained("b1", compound("not", &[])))),
        "a1"
    );
    assert_unsatisfiable(&of_a(&constrained("b1", compound("any", &[]))), &[]);
}

#[test]
fn a_label_is_a_requirement() {
    let label = json!({"label": "fips"});
    let catalog = Sketch::new("a1, b1, b2<b1").with("a1", "olm.label.required", label.clone());
    assert_unsatisfiable(&of_a(&catalog), &["with label: fips"]);
    assert_eq!(
        bundles(&of_a(&catalog.with("b1", "olm.label", label))),
        "a1 b1"
    );
}

#[test]
fn cel_sees_the_properties() {
    for (rule, expected) in [
        (r#"properties.exists(p, p.type == "audited")"#, "a1 c1"),
        // On the other properties this fails, which counts for nothing beside one that is true.
        ("properties.exists(p, p.value.level > 2)", "a1 c1"),
        (
            "properties.exists(p, dyn(p.value).exists(k, k == 'level'))",
            "a1 c1",
        ),
        (
            "properties.exists(p, p.value['level'] in [3.0, 'x'])",
            "a1 c1",
        ),
        (
            "properties.exists_one(p, has(p.value.level) && p.value.level == 3 \
             && type(p.value.level) == double)",
            "a1 c1",
        ),
        (
            r#"size(properties.filter(p, p.type.matches("^aud" + "ited$"))
                .map(p, {"t": [p.type]})) == 1"#,
            "a1 c1",
        ),
        (
            r#"properties.exists(p, p.type == "olm.package"
                && semver_compare(p.value.version, "v2") == 0)"#,
            "a1 b2",
        ),
        (
            r#"properties.all(p, p.type in ["olm.package"]) ? true : false"#,
            "a1 b2",
        ),
    ] {
        let catalog = constrained("b2, c1", cel(rule)).with("c1", "audited", json!({"level": 3}));
        assert_eq!(bundles(&of_a(&catalog)), expected, "{rule}");
    }
}

#[test]
fn cel_sees_dependencies_twice_and_an_implied_package() {
    let twice = r#"size(properties.filter(p, p.type == "olm.gvk.required")) == 2"#;
    let catalog = constrained("b1 ?X, c1 +X", cel(twice));
    assert_eq!(bundles(&of_a(&catalog)), "a1 b1 c1");

    let of_b = r#"properties.exists(p, p.value.packageName == "b")"#;
    let mut catalog = constrained("b1", cel(of_b));
    catalog.properties.insert("b1".into(), Vec::new());
    assert_eq!(bundles(&of_a(&catalog)), "a1 b1");
}

#[test]
fn a_cel_rule_that_fails_while_running_is_false() {
    let constraint =
        json!({"failureMessage": "no luck", "cel": {"rule": "semver_compare('x', 1) == 0"}});
    let round = of_a(&constrained("b1", constraint));
    assert_unsatisfiable(
        &round,
        &[r#"with constraint: "semver_compare('x', 1) == 0" and message: "no luck""#],
    );
    assert!(round.to_string().contains("no luck"));
}

#[test]
fn a_malformed_requirement_aborts_even_on_a_bundle_that_would_not_be_chosen() {
    let parse = "parse olm.constraint: ";
    let convert = "convert olm.constraint to resolver predicate: ";
    for (constraint, prefix) in [
        (json!({"gvk": gvk("X"), "other": 1}), parse),
        (json!({"gvk": {"kind": 1}}), parse),
        (
            compound("all", &[json!({"cel": {"rule": "true", "cost": 1}})]),
            parse,
        ),
        (
            json!({"failureMessage": "x".repeat(128 << 10), "gvk": gvk("X")}),
            parse,
        ),
        (json!({"failureMessage": "x"}), convert),
        (
            json!({"package": {"packageName": "b", "versionRange": "^1"}}),
            convert,
        ),
        (cel("1 +"), convert),
        // The syntax error quotes this word, which the error for too much nesting has too.
        (cel("true recursion"), convert),
        (cel("size(properties)"), convert),
        (cel("properties[0].value"), convert),
        (cel("labels.exists(p, true)"), convert),
        (cel("'a'.lowerAscii() == 'a'"), convert),
        (
            cel("properties.exists(p, p.value.exists(k, k == 'level'))"),
            convert,
        ),
        (
            cel("properties.map(p, p.value).all(v, v.all(k, true))"),
            convert,
        ),
        (cel("size(properties) > 1.5"), convert),
        (cel("1 + 'a' == 2"), convert),
        (cel("properties.exists(p, p.value + 1 == 3.0)"), convert),
        (cel("properties.exists(p, size(p))"), convert),
        (cel("properties.type == 'a'"), convert),
        (cel("'a' in properties"), convert),
        (cel("contains('ab', 'a')"), convert),
        (cel("true ? properties[0].value : false"), convert),
        (cel("duration('1h') > 1"), convert),
    ] {
        assert_aborts(
            &of_a(&Sketch::new("a1, a2<a1").with("a1", "olm.constraint", constraint)),
            prefix,
        );
    }
    assert_aborts(&ask("a1 ?b=1.2, a2<a1", "", "a"), "is not a range");
    assert_eq!(bundles(&ask("a1, c1 ?b=1.2", "", "a")), "a1");
}

#[test]
fn cel_has_limits_of_length_nesting_and_work() {
    assert!(refusal(&format!("'{}' == ''", "x".repeat(5000))).contains("limit of 4096 bytes"));
    for deep in [
        "(".repeat(2000) + "true" + &")".repeat(2000),
        "1+".repeat(2000) + "1>0",
        "1+".repeat(40) + "1>0",
    ] {
        assert!(refusal(&deep).contains("nesting limit"));
    }
    let growing = format!(
        "size(['{}']{}) == 0",
        "x".repeat(1000),
        ".map(a, a+a+a+a+a+a+a+a)".repeat(12)
    );
    assert!(refusal(&growing).contains("MiB of values"));
}

#[test]
fn a_hard_request_ends_with_its_budget() {
    let endless = "[0,1,2,3,4,5,6,7,8,9].all(i, ".repeat(12) + "true" + &")".repeat(12);
    // Fourteen packages that each want one of thirteen APIs: the pigeonhole problem, which no SAT
    // solver does quickly.
    let names = || ('a'..='n').map(String::from);
    let entries = names()
        .flat_map(|name| (1..=13).map(move |at| format!("{name}{at}<{name}{} +K{at}", at - 1)));
    let pigeons = (
        Sketch::new(&entries.collect::<Vec<_>>().join(",")),
        names().collect::<Vec<_>>().join(" "),
    );
    for (catalog, subscriptions) in [(constrained("b1", cel(&endless)), "a".to_owned()), pigeons] {
        let budget = Budget::new(Duration::from_millis(300));
        let error = resolve(
            &[Source::only(&catalog)],
            &request(&catalog, "", &subscriptions),
            &budget,
        )
        .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::LimitExceeded, "{error}");
    }
}

#[test]
fn a_cel_function_that_opshelf_lacks_makes_the_answer_uncertain() {
    let round = of_a(&constrained("b1", cel("duration('1h').getMinutes() > 1")));
    assert_eq!(bundles(&round), "a1");
    assert_eq!(
        sentences(&round.uncertain),
        [
            "a CEL rule of `a1` uses `duration`, which opshelf cannot evaluate; it was assumed to \
             be true"
        ]
    );
}

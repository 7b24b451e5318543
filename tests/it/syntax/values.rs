use crate::support::{Folder, Server, findings, package, yaml};

const BUNDLE: &str = "schema: olm.bundle\npackage: a\nname: a.v1.0.0\nimage: a/a\nproperties:\n\
                      - {type: olm.package, value: {packageName: a, version: 1.0.0}}\n";

/// Checks the JSON that clients get for property values written as YAML.
async fn check_yaml(cases: &[(&str, &str)]) {
    let properties: String = cases
        .iter()
        .map(|(written, _)| format!("- type: t\n  value: {written}\n"))
        .collect();
    check(
        format!("{BUNDLE}{properties}").as_bytes(),
        cases.iter().map(|case| case.1).collect(),
    )
    .await;
}

async fn check(bundle: &[u8], expected: Vec<&str>) {
    let folder = Folder::new();
    folder
        .write("package.yaml", yaml(&package("a", "1.0.0")[..2]))
        .write("bundle", bundle);
    let properties = Server::start(&[folder.arg()])
        .bundles()
        .await
        .remove(0)
        .properties;
    assert_eq!(
        properties[1..]
            .iter()
            .map(|property| &property.value)
            .collect::<Vec<_>>(),
        expected
    );
}

#[tokio::test]
async fn plain_scalars_resolve_by_yaml_1_1() {
    check_yaml(&[
        (
            "[y, Yes, ON, n, No, off, yEs, 'yes']",
            r#"[true,true,true,false,false,false,"yEs","yes"]"#,
        ),
        ("", "null"),
        ("[~, Null, NULL, nULL]", r#"[null,null,null,"nULL"]"#),
        (
            "[010, 0o10, 0x1F, 0X1f, 0b11, +1, 1_000, -0x10]",
            "[8,8,31,31,3,1,1000,-16]",
        ),
        (
            "[08, 1e3, 1.0, 1., .5, 4.10, -0.0, -0]",
            "[8,1000,1,1,0.5,4.1,-0,0]",
        ),
        (
            "[2001-01-02, '1:30', 1.2.3, =, 1e999, -inf, 0x, +, .]",
            r#"["2001-01-02","1:30","1.2.3","=","1e999","-inf","0x","+","."]"#,
        ),
        (
            "[!!str 1, !!int '2', !!float 3, !!binary aGk=, !other 4]",
            r#"["1",2,3,"hi","4"]"#,
        ),
        ("!!str", r#""""#),
        (
            "{1: a, 010: b, yes: c, n: d, 1.10: e, 1e6: f}",
            r#"{"1":"a","1.1":"e","1e+06":"f","8":"b","false":"d","true":"c"}"#,
        ),
    ])
    .await;
}

#[tokio::test]
async fn what_opms_parser_forgives_is_forgiven() {
    check_yaml(&[
        (r#""it\'s \\' \'""#, r#""it's \\' '""#),
        ("'a'#comment", r#""a""#),
        ("[a]#comment", r#"["a"]"#),
        ("|#comment\n    a\u{2028}    b", r#""a\u2028b\n""#),
    ])
    .await;
}

#[tokio::test]
async fn a_merge_overrides_what_comes_before_it_and_the_earlier_map_wins() {
    check_yaml(&[
        ("&one {a: 1, b: 1}", r#"{"a":1,"b":1}"#),
        ("{a: 0, <<: *one, b: 2}", r#"{"a":1,"b":2}"#),
        (
            "{<<: [*one, {a: 3, c: 3}], '<<': 4}",
            r#"{"<<":4,"a":1,"b":1,"c":3}"#,
        ),
        ("{a: {x: 1}, a: {z: 2}}", r#"{"a":{"z":2}}"#),
    ])
    .await;
}

#[tokio::test]
async fn json_is_written_again_as_go_writes_it() {
    let bundle = [
        &br#"{"SCHEMA": "olm.bundle", "package": "a", "name": "a.v1.0.0", "image": "a/a", "properties": [
            {"type": "olm.package", "value": {"packageName": "a", "version": "1.0.0", "VERSION": "ignored"}},
            {"type": "t", "value": [1.0, 1e2, 9007199254740993, -0.0, 1e21, 1e20, 1e-7, 0.000001]},
            {"type": "t", "value": {"b": 1, "B": 2, "b": 3}},
            {"type": "t", "value": "\u0008\f\u001f\/<\u2028\u007f\ud83d\ude00 \ud83d \\ud83d \ude00"},
            {"type": "t", "value": ""#[..],
        b"\xe2\x80\"}]}",
    ];
    let numbers = "[1,100,9007199254740992,-0,1e+21,100000000000000000000,1e-7,0.000001]";
    let text = "\"\\b\\f\\u001f/<\\u2028\u{7f}😀 \u{fffd} \\\\ud83d \u{fffd}\"";
    check(
        &bundle.concat(),
        vec![numbers, r#"{"B":2,"b":3}"#, text, "\"\u{fffd}\u{fffd}\""],
    )
    .await;
}

#[test]
fn what_json_cannot_hold_is_an_error() {
    for value in [
        ".inf",
        "{~: a}",
        "{[a]: b}",
        "*absent",
        "&a [*a]",
        "{<<: 1}",
        "!!int a",
        "!!binary '*'",
    ] {
        let folder = Folder::new();
        folder.write("c", format!("schema: x\nvalue: {value}\n"));
        assert_eq!(findings(&folder), ["syntax c:2"], "{value}");
    }
}

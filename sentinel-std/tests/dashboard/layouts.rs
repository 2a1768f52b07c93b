//! A push changes the text of its own rules only, in the file's format and manner.

use std::fs;

use serde_json::{Value as Json, json};

use crate::{listing::names, support::Service};

fn new_rule() -> Json {
    json!({"resource": "c", "count": 3})
}

/// The text after a push that removes the first rule, paces the second, and adds one.
fn after_each_change(name: &str, text: &str) -> String {
    let service = Service::on(name, text);
    let pushed = service.port.script.change("flow", |rules| {
        rules.remove(0);
        rules[0]["count"] = 2.5.into();
        rules[0]["controlBehavior"] = 2.into();
        rules.push(new_rule());
    });
    pushed.succeeds();
    service.text()
}

fn after_adding(name: &str, text: &str) -> String {
    let service = Service::on(name, text);
    service.port.script.change("flow", |rules| rules.push(new_rule())).succeeds();
    service.text()
}

fn after_clearing(name: &str, text: &str) -> String {
    let service = Service::on(name, text);
    service.port.script.push("flow", "[]").succeeds();
    service.text()
}

#[test]
fn json_keeps_its_comments() {
    let before = r#"{ /* ours */
  "flow": [
    {"resource": "a", "count": 1}, // about a
    # about b
    {
      "resource": "b",
      "count": 2 // measured
    },
  ],
}"#;
    let after = r#"{ /* ours */
  "flow": [
    # about b
    {
      "resource": "b",
      "count": 2.5, // measured
      "controlBehavior": 2,
      "maxQueueingTimeMs": 500
    },
    {"resource": "c", "count": 3},
  ],
}"#;
    assert_eq!(after_each_change("rules.json", before), after);
}

#[test]
fn yaml_keeps_its_comments_and_anchors() {
    let before = "\
x-usual: &usual {count: 2}
flow:  # 订单
- resource: a
  count: 1  # about a
# about b
- <<: *usual
  resource: 007
  description: |
    two
    lines
system: []
";
    let after = "\
x-usual: &usual {count: 2}
flow:  # 订单
# about b
- <<: *usual
  resource: 007
  description: |
    two
    lines
  controlBehavior: 2
  count: 2.5
  maxQueueingTimeMs: 500
- {resource: \"c\", count: 3}
system: []
";
    assert_eq!(after_each_change("rules.yaml", before), after);
}

#[test]
fn toml_keeps_its_comments_and_other_tables() {
    let before = "\
# ours
[[flow]]
resource = 'a'
count = 1
[[flow]]
resource = 'b'
count = 2 # measured
[flow.clusterConfig]
flowId = 5

[[system]]
qps = 1_000
";
    let after = "\
# ours
[[flow]]
resource = 'b'
count = 2.5 # measured
controlBehavior = 2
maxQueueingTimeMs = 500
[flow.clusterConfig]
flowId = 5

[[flow]]
resource = \"c\"
count = 3

[[system]]
qps = 1_000
";
    assert_eq!(after_each_change("rules.toml", before), after);
}

#[test]
fn a_kind_gets_its_first_rule() {
    let (json, yaml) = (r#"{"resource": "c", "count": 3}"#, r#"{resource: "c", count: 3}"#);
    let cases = [
        ("r.json", "{}\n", format!("{{\n  \"flow\": [\n    {json}\n  ]\n}}\n")),
        ("r.json", "[]", format!("{{\n  \"flow\": [\n    {json}\n  ]\n}}")),
        ("r.json", r#"{"Flow": null}"#, format!("{{\"Flow\": [\n  {json}\n]}}")),
        ("flow=r.json", "[]", format!("[\n  {json}\n]")),
        ("r.yaml", "system:\n  - qps: 1\n", format!("system:\n  - qps: 1\nflow:\n  - {yaml}\n")),
        (
            "r.yaml",
            "flow: # none\n\nsystem: []\n",
            format!("flow:\n  - {yaml} # none\n\nsystem: []\n"),
        ),
        ("flow=r.yaml", "[]\n", format!("- {yaml}\n")),
        ("r.toml", "flow = []\n", "flow = [\n  {resource = \"c\", count = 3}\n]\n".into()),
        (
            "r.toml",
            "system = []\n",
            "system = []\n\n[[flow]]\nresource = \"c\"\ncount = 3\n".into(),
        ),
    ];
    for (name, before, after) in cases {
        assert_eq!(after_adding(name, before), after);
    }
}

#[test]
fn a_kind_loses_its_last_rule() {
    assert_eq!(after_clearing("r.yaml", "flow:\n- resource: a\n  count: 1\n"), "flow: []\n");
    assert_eq!(
        after_clearing("flow=r.yaml", "# ours\n- {resource: a, count: 1}\n"),
        "# ours\n[]\n"
    );
    let toml = "# ours\n[[system]]\nqps = 1\n[[flow]]\nresource = 'a'\ncount = 1\n";
    assert_eq!(after_clearing("r.toml", toml), "# ours\nflow = []\n[[system]]\nqps = 1\n");
}

/// Files with the rules `a`, `b` and `c`, of which each allows 1.
const LAYOUTS: [(&str, &str); 11] = [
    (
        "r.json",
        r#"{"flow":[{"resource":"a","count":1},{"resource":"b","count":1},{"resource":"c","count":1}]}"#,
    ),
    (
        "r.json",
        "{\"flow\": [{\n\t\"resource\": \"a\", \"count\": 1\n}, {\n\t\"resource\": \"b\",\n\t\"count\": 1\n}, {\"resource\": \"c\", \"count\": 1}]}",
    ),
    (
        "flow=r.json",
        "[ {\"resource\":\"a\",\"count\":1}\n, {\"resource\":\"b\",\"count\":1}\n, {\"resource\":\"c\",\"count\":1}\n]",
    ),
    (
        "flow=r.json",
        "[\r\n {\"resource\":\"a\",\"count\":1}, // a\r\n {\"resource\":\"b\",\"count\":1},\r\n {\"resource\":\"c\",\"count\":1} // c\r\n]",
    ),
    (
        "flow=r.json",
        r#"[{"rule":{"resource":"a","count":1},"count":1},{"id":2,"rule":{"resource":"b","count":1}},{"resource":"c","count":1}]"#,
    ),
    (
        "r.yaml",
        "---\nflow:\n  -\n    resource: a\n    count: 1\n  - {resource: b, count: 1,}\n  - resource: c\n    controlBehavior:\n    count: '1'\n...\n",
    ),
    (
        "r.yaml",
        "flow: [{resource: a, count: 1}, {resource: b, count: 1},\n  {resource: c, count: 1}]",
    ),
    (
        "flow=r.yaml",
        "- resource: a\r\n  count: 1\r\n- rule:\r\n    resource: b\r\n    count: 1\r\n- resource: c\r\n  count: 1",
    ),
    (
        "r.toml",
        "flow = [\n {resource = 'a', count = 1},\n {resource = 'b', count = 1}, # b\n {resource = 'c', count = 1},\n]",
    ),
    (
        "r.toml",
        "[[flow]]\nresource='a'\ncount=1\n[[system]]\nqps=500\n[[flow]]\n[flow.rule]\nresource='b'\ncount=1\n[[flow]]\nresource='c'\ncount=1",
    ),
    (
        "r.toml",
        "  [[flow]]\r\n  resource='a'\r\n  count=1\r\n\r\n  [[flow]]\r\n  resource='b'\r\n  count=1\r\n  clusterConfig.flowId=1\r\n[[flow]]\r\nresource='c'\r\ncount=1\r\n",
    ),
];

#[test]
fn every_mix_of_changes_can_be_made_in_every_layout() {
    for (name, text) in LAYOUTS {
        let service = Service::on(name, text);
        let script = service.port.script;
        // Each rule is kept, edited or removed, and one is added or none.
        for mix in 0..54_u32 {
            fs::write(&service.path, text).unwrap();
            let mut rules = script.list("flow");
            for nth in (0..3).rev() {
                match mix / 3_u32.pow(nth as u32) % 3 {
                    0 => {}
                    1 => drop(rules.remove(nth)),
                    _ => {
                        let more =
                            json!({"count": 7.0, "controlBehavior": 1, "warmUpPeriodSec": 4});
                        rules[nth]
                            .as_object_mut()
                            .unwrap()
                            .extend(more.as_object().unwrap().clone());
                    }
                }
            }
            if mix >= 27 {
                rules.push(json!({"resource": "d", "count": 1.0, "limitApp": "default", "grade": 1, "strategy": 0, "controlBehavior": 0}));
            }
            let reply = script.push("flow", Json::from(&rules[..]));
            let after = service.text();
            assert_eq!(reply.body, "success", "mix {mix} in {text}");
            assert_eq!(script.list("flow"), rules, "{after}");
            if text.contains('\r') {
                assert!(!after.replace("\r\n", "").contains('\n'), "{after:?}");
            }
        }
    }
}

#[test]
fn a_list_of_keys_is_replaced_in_each_format() {
    let files = [
        (
            "r.yaml",
            "paramFlow:\n- resource: a\n  paramFlowItemList:\n  - object: x\n    count: 1\n  paramIdx: 0\n  count: 5\n",
        ),
        (
            "r.toml",
            "[[paramFlow]]\nresource='a'\nparamIdx=0\ncount=5\n[[paramFlow.paramFlowItemList]]\nobject='x'\ncount=1\n",
        ),
    ];
    for (name, text) in files {
        let service = Service::on(name, text);
        let items = json!([{"object": "7", "classType": "int", "count": 9}]);
        let script = service.port.script;
        script
            .change("paramFlow", |rules| rules[0]["paramFlowItemList"] = items.clone())
            .succeeds();
        assert_eq!(script.list("paramFlow")[0]["paramFlowItemList"], items);
    }
}

#[test]
fn any_name_stays_a_name() {
    let name = "\"}]\n- x: '#\\ \t\0\u{7f}\u{85}\u{2028}\u{feff}é😀 // +%41";
    for (file, text) in [("r.json", "{}"), ("r.yaml", "flow: []"), ("r.toml", "system = []")] {
        let service = Service::on(file, text);
        service.port.script.push("flow", json!([{"resource": name, "count": 4}])).succeeds();
        assert_eq!(
            (names(&service.port.script.list("flow")), service.passes(name)),
            (vec![name], 4)
        );
    }
}

#[test]
fn the_encoding_is_kept() {
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let file = |count| encode(&format!("\u{feff}flow: [{{resource: 订单, count: {count}}}]"));
        let service = Service::on("r.yaml", file(1));
        service.port.script.change("flow", |rules| rules[0]["count"] = 2.into()).succeeds();
        assert_eq!(fs::read(&service.path).unwrap(), file(2));
    }
}

#[test]
fn a_change_that_would_spread_through_an_anchor_fails_with() {
    let text = "flow:\n- &first {resource: a, count: 1}\n- {<<: *first, resource: b}\n";
    let service = Service::on("r.yaml", text);
    let script = service.port.script;
    script.change("flow", |rules| rules[0]["count"] = 2.into()).fails_with(409, "YAML anchor");
    script.change("flow", |rules| drop(rules.remove(0))).fails_with(409, "YAML anchor");
    assert_eq!((&*service.text(), service.passes("a")), (text, 1));

    script.change("flow", |rules| rules[1]["count"] = 2.into()).succeeds();
    assert_eq!([service.passes("a"), service.passes("b")], [1, 2]);
}

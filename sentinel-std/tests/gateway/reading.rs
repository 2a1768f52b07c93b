//! What the fields mean, and what is refused.

use sentinel_std::{
    Owner, RuleError, RuleFile, RuleSet, Sentinel,
    rule_set::{FileKind, Reach},
};

fn read(fields: &str) -> Result<RuleSet, RuleError> {
    let text = format!(r#"[{{"resource": "/r", "count": 5, {fields}}}]"#);
    RuleSet::from_json_array(FileKind::GatewayFlow, &text)
}

fn described(rules: &RuleSet) -> Vec<String> {
    let groups = rules.api_groups().iter().map(ToString::to_string);
    rules.written().map(ToString::to_string).chain(groups).collect()
}

#[test]
fn each_field_has_its_meaning() {
    for (fields, expected) in [
        (r#""grade": 1"#, "5 per 1 s for all requests together"),
        (r#""grade": 0, "paramItem": {}"#, "at most 5 at once for each client address"),
        (
            r#""intervalSec": 7, "burst": 2"#,
            "5 per 7 s, with a burst of 2 more, for all requests together",
        ),
        (
            r#""controlBehavior": 2, "paramItem": {"parseStrategy": 1}"#,
            "5 per 1 s, evenly spaced, waiting up to 500 ms, for each host",
        ),
        (
            r#""controlBehavior": 2, "maxQueueingTimeoutMs": 20, "dryRun": true"#,
            "5 per 1 s, evenly spaced, waiting up to 20 ms, for all requests together (dry run)",
        ),
        (
            r#""paramItem": {"parseStrategy": 4, "fieldName": "id", "pattern": "a", "matchStrategy": 3}"#,
            r#"5 per 1 s for each value of the cookie "id" that contains "a""#,
        ),
        (r#""limitApp": "default", "strategy": 0"#, "5 per 1 s for all requests together"),
    ] {
        assert_eq!(described(&read(fields).unwrap()), [format!(r#"route "/r": {expected}"#)]);
    }
}

#[test]
fn the_dashboards_interval_is_not_one_second() {
    for (unit, seconds) in [(0, 2), (1, 120), (2, 7200), (3, 172_800)] {
        let entity = read(&format!(
            r#""id": 3, "app": "shop", "ip": "192.0.2.1", "port": 8719, "gmtCreate": 1,
               "gmtModified": 1, "resourceMode": 0, "interval": 2, "intervalUnit": {unit},
               "burst": 0, "maxQueueingTimeoutMs": null, "paramItem":
               {{"parseStrategy": 0, "fieldName": "", "pattern": "", "matchStrategy": null}}"#
        ));
        let plain = read(&format!(r#""intervalSec": {seconds}, "paramItem": {{}}"#));
        assert_eq!(described(&entity.unwrap()), described(&plain.unwrap()));
    }
}

#[test]
fn a_fault_in_a_rule_names_its_field() {
    for (fields, expected) in [
        (r#""intervalSec": 0"#, "intervalSec: "),
        (r#""interval": 99, "intervalUnit": "day""#, "interval: "),
        (r#""intervalUnit": 1"#, "interval: is required with intervalUnit"),
        (
            r#""interval": 1, "intervalUnit": 1, "intervalSec": 1"#,
            "intervalSec: is 1, but interval makes 60 s",
        ),
        (r#""controlBehavior": 1"#, "controlBehavior: must be 0 (reject) or 2 (pacing), not 1"),
        (
            r#""maxQueueingTimeMs": 1"#,
            r#"maxQueueingTimeMs: unknown field; the nearest name is "maxQueueingTimeoutMs""#,
        ),
        (r#""maxKeys": 0"#, "maxKeys: "),
        (r#""regex": true"#, "regex: unknown field"),
        (r#""apiName": "g""#, "apiName: belongs to the kind apiGroup"),
        (r#""paramItem": []"#, "paramItem: must be an object"),
        (
            r#""paramItem": {"feildName": "a"}"#,
            r#"paramItem.feildName: unknown field; the nearest name is "fieldName""#,
        ),
        (
            r#""paramItem": {"parseStrategy": 3, "fieldName": " "}"#,
            "paramItem.fieldName: is required",
        ),
        (
            r#""paramItem": {"parseStrategy": 2, "fieldName": "a:"}"#,
            "paramItem.fieldName: is not a name",
        ),
        (
            r#""paramItem": {"pattern": "(", "matchStrategy": 2}"#,
            "paramItem.pattern: not a valid pattern",
        ),
    ] {
        let fault = read(fields).unwrap_err().to_string();
        assert!(
            fault.starts_with(&format!(r#"line 1: gatewayFlow[0] ("/r"): {expected}"#)),
            "{fault}"
        );
    }
}

#[test]
fn a_fault_in_a_group_names_its_field() {
    for (items, expected) in [
        ("null", "predicateItems: is required"),
        (r#"[{"pattern": "/a"}, {"pattern": ""}]"#, "predicateItems[1].pattern: is required"),
        (
            r#"[{"pattern": "/{a", "matchStrategy": 1}]"#,
            "predicateItems[0].pattern: a { is not closed within its segment",
        ),
    ] {
        let text = format!(r#"[{{"apiName": "g", "predicateItems": {items}}}]"#);
        let fault = RuleSet::from_json_array(FileKind::ApiGroup, &text).unwrap_err();
        assert_eq!(fault.to_string(), format!(r#"line 1: apiGroup[0] ("g"): {expected}"#));
    }
}

#[test]
fn too_many_rules_are_refused_at_the_first_that_does_not_fit() {
    let rule = |n| format!(r#"{{"resource": "/r", "count": {n}}}"#);
    let text = format!("[{}]", (0..4097).map(rule).collect::<Vec<_>>().join(","));
    let rules = RuleSet::from_json_array(FileKind::GatewayFlow, &text).unwrap();
    let sentinel = Sentinel::new();
    let fault = sentinel.load_set(Owner::Source(0), &rules).unwrap_err();
    assert_eq!(fault.rule().unwrap().to_string(), "gatewayFlow[4096]");
    assert!(!sentinel.has_gateway_rules());
}

#[test]
fn a_kind_can_have_springs_name() {
    for (name, kind) in [
        ("gatewayFlow", FileKind::GatewayFlow),
        ("gw-flow", FileKind::GatewayFlow),
        ("api-group", FileKind::ApiGroup),
        ("gw-api-group", FileKind::ApiGroup),
    ] {
        assert_eq!(format!("{name}=a").parse(), Ok(RuleFile::of_kind(kind, "a")));
    }
}

#[test]
fn sets_add_up_and_replace_groups_like_any_kind() {
    let set = |text| RuleSet::from_json(text).unwrap();
    let group = set(r#"{"apiGroup": [{"apiName": "g", "predicateItems": []}]}"#);
    let mut rules: RuleSet =
        [group.clone(), read(r#""grade": 1"#).unwrap(), group].into_iter().collect();
    rules.replace_kinds(set(r#"{"flow": []}"#));
    assert_eq!((rules.len(), rules.iter().count(), rules.api_groups().len()), (1, 0, 2));
    assert_eq!(rules.get(0).unwrap().reach(), Reach::Gateway);
    rules.replace_kinds(set(r#"{"apiGroup": []}"#));
    assert_eq!((rules.len(), rules.api_groups().len()), (1, 0));
}

#[test]
#[cfg(all(feature = "yaml", feature = "toml"))]
fn yaml_and_toml_take_words_for_codes() {
    let yaml = "
gatewayFlow:
  - resource: shop
    resourceMode: api-group
    count: 9
    interval: 30
    intervalUnit: seconds
    paramItem: {parseStrategy: header, fieldName: X-Key}
apiGroup:
  - apiName: shop
    predicateItems: [{pattern: /shop/**, matchStrategy: ant}, {pattern: /cart}]
";
    let toml = r#"
[[gatewayFlow]]
resource = "shop"
resourceMode = "apiGroup"
count = 9
intervalSec = 30
[gatewayFlow.paramItem]
parseStrategy = "header"
fieldName = "X-Key"

[[apiGroup]]
apiName = "shop"
predicateItems = [{pattern = "/shop/**", matchStrategy = "prefix"}, {pattern = "/cart"}]
"#;
    for (name, text) in [("a.yaml", yaml), ("a.toml", toml)] {
        assert_eq!(
            described(&RuleFile::new(name).parse(text.as_bytes()).unwrap()),
            [
                r#"API group "shop": 9 per 30 s for each value of the header "x-key""#,
                r#""shop": each path that fits "/shop/**" or is "/cart""#
            ]
        );
    }
}

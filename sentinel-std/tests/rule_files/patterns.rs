//! `regex` rules and `*` breakers.

use sentinel_std::{Rule, RuleError, RuleKind::Flow, RuleSet, rule_set::Reach};

use crate::{read, rules};

const JAVA: &str = "count";
const GO: &str = "threshold";

fn pattern(dialect: &str, source: &str) -> Result<RuleSet, RuleError> {
    let quoted = serde_json::Value::from(source);
    read(Flow, &format!(r#""resource": {quoted}, "regex": true, "{dialect}": 1"#))
}

#[track_caller]
fn tells_apart(dialect: &str, source: &str, matched: &str, missed: &str) {
    let set = pattern(dialect, source).unwrap();
    let rule = set.get(0).unwrap();
    assert_eq!((rule.matches(matched), rule.matches(missed)), (true, false), "{source}");
}

#[test]
fn javas_patterns_match_the_whole_name_and_gos_any_part() {
    tells_apart(JAVA, "/orders/.+", "/orders/7", "/v2/orders/7");
    tells_apart(JAVA, "a|ab", "ab", "abc");
    tells_apart(GO, "/orders/.+", "/v2/orders/7", "/orders/");
}

#[test]
fn constructs_keep_their_meaning() {
    tells_apart(JAVA, r"/users/\d+", "/users/42", "/users/４２");
    tells_apart(JAVA, r"[\w-.]+", "a-b.c_9", "订单");
    tells_apart(JAVA, r"[^\s]\W", "a订", "a_");
    tells_apart(JAVA, r"\p{Alpha}\p{L}+", "a订单", "订单");
    tells_apart(JAVA, r"\Q/a.b/{id}\E.", "/a.b/{id}订", "/axb/{id}x");
    tells_apart(JAVA, r"List\<T\>", "List<T>", "ListT");
    tells_apart(JAVA, r"[a-z&&[^x]]\++", "a++", "x+");
    tells_apart(JAVA, r"(?i)get:[^/]\W\p{Alpha}", "GET:订/a", "GET:/-a");
    tells_apart(JAVA, r"[]*+~~]", "~", "a");
    tells_apart(JAVA, r"[[:alpha:]]+", ":pal", "b");
    for dialect in [JAVA, GO] {
        tells_apart(dialect, r"[--/][\--/][+--]", "..,", "...");
    }
    tells_apart(GO, r"^[a&&[[:digit:]]+$", "a&[7", "b");
}

#[test]
fn lines_and_letter_case_differ_from_javas_as_documented() {
    tells_apart(JAVA, "a.b", "a\rb", "a\nb");
    tells_apart(JAVA, r"a$\n?", "a", "a\n");
    tells_apart(JAVA, "(?i)é", "É", "e");
}

#[test]
fn a_construct_that_is_lacking_is_refused_by_name() {
    for (source, construct) in [
        ("/(?!health).*", "look-ahead"),
        ("(?<=a)b", "look-behind"),
        ("(?>a)", "an atomic group"),
        ("a*+", "a possessive quantifier"),
        (r"(?i)\p{Any}", "the flag i together with a class that reaches beyond ASCII"),
        (r"(a)\1", "a back-reference"),
        (r"(?iU)\w", "the flag U (Unicode classes)"),
    ] {
        let message = pattern(JAVA, source).unwrap_err().to_string();
        let expected = format!("resource: {construct} is not supported in a pattern");
        assert!(message.ends_with(&expected), "{message}");
    }
    assert_eq!(
        pattern(JAVA, "a)(b").unwrap_err().to_string(),
        r#"line 1: flow[0] ("a)(b"): resource: not a valid pattern: unopened group"#
    );
}

#[test]
fn patterns_past_the_limits_are_refused() {
    let refusal = |source: &str| pattern(JAVA, source).unwrap_err().to_string();
    assert!(refusal("((a{1000}){1000}){1000}").contains("compiles to over 1 MiB"));
    assert!(refusal(&"a".repeat(1025)).contains("at most 1024 bytes"));
    let many = [r#"{"resource": "a", "regex": true, "count": 1}"#; 1001].join(",");
    let error = RuleSet::from_json_array(Flow, &format!("[{many}]")).unwrap_err();
    assert_eq!(error.rule().unwrap().index, 1000);
}

#[test]
fn patterns_keep_their_positions_but_are_not_among_the_exact_rules() {
    let set = RuleSet::from_json(
        r#"{"system": [{"qps": 5, "regex": true}],
        "flow": [{"resource": "a.*", "regex": true, "count": 1}, {"resource": "*", "count": 2}],
        "degrade": [{"resource": "*", "count": 9, "timeWindow": 1}]}"#,
    )
    .unwrap();
    let reaches: Vec<_> = set.written().map(|rule| rule.reach()).collect();
    assert_eq!(reaches, [Reach::Exact, Reach::Regex, Reach::Exact, Reach::Fallback]);
    assert_eq!(rules(&set), [Rule::system().max_rate(5).build(), Rule::rate("*", 2).build()]);
    assert_eq!(set.get(2).unwrap().rule(), Rule::rate("*", 2).build());
}

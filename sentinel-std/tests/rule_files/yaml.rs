//! Rule files in YAML.

use sentinel_std::{Rule, ms, rules};

use crate::{file, refusal_of};

fn refusal(text: impl AsRef<[u8]>) -> String {
    refusal_of("a.yaml", text)
}

#[test]
fn rules_are_read_with_their_lines() {
    let text = "\u{feff}---\r\nflow: # limits\r\n  - resource: sms\r\n    count: 2.0\r\n    \
        controlBehavior: pacing\r\n    limitApp: ~\r\n  - {resource: db, count: 3, dryRun: yes}\r\n---\r\n";
    let set = file("RULES.YML", text).unwrap();
    let db = Rule::rate("db", 3).build().dry_run();
    assert_eq!(crate::rules(&set), rules![Rule::rate("sms", 2).paced(ms(500)), db]);
    assert_eq!(set.written().map(|rule| rule.line()).collect::<Vec<_>>(), [3, 7]);
}

#[test]
fn names_that_look_like_other_things_stay_as_written() {
    for name in ["no", "007", "1.10", "1e3", "2024-01-01", "12:30", "True"] {
        let set = file("flow=a.yaml", format!("- resource: {name}\n  count: 1\n")).unwrap();
        assert_eq!(crate::rules(&set), [Rule::rate(name, 1).build()]);
    }
}

#[test]
fn a_rules_own_fields_win_over_merged_ones() {
    let text = "x-paced: &paced {count: 5, controlBehavior: pacing}\n\
        x-brief: &brief {count: 6, maxQueueingTimeMs: 20}\n\
        flow:\n- {resource: a, <<: [*paced, *brief]}\n- {<<: *paced, resource: b, count: 7}\n";
    let expected = rules![Rule::rate("a", 5).paced(ms(20)), Rule::rate("b", 7).paced(ms(500))];
    assert_eq!(crate::rules(&file("a.yaml", text).unwrap()), expected);
}

#[test]
fn faults_give_file_line_rule_and_field() {
    assert_eq!(
        refusal("flow:\n  - resource: 订单\n    cuont: 1\n"),
        r#"a.yaml: line 3: flow[0] ("订单"): cuont: unknown field; the nearest name is "count""#
    );
    assert!(
        refusal("flow:\n- count: 1\n  count: 2\n")
            .ends_with("line 3: flow[0]: count: is given twice")
    );
    assert!(
        refusal("flow:\n- count: 1\n grade: 2\n").starts_with("a.yaml: line 3: not valid YAML")
    );
    assert!(
        refusal("degrade:\n- resource: *\n").ends_with("quote a value that starts with * or &")
    );
}

#[test]
fn what_would_be_silently_lost_is_refused() {
    assert!(refusal("flow: []\n---\nsystem: []\n").contains("line 3: a second YAML document"));
    assert!(refusal("flow:\n- resource: !env NAME\n").contains("the tag !env is not supported"));
    assert!(refusal("# nothing yet\n").contains("empty"));
    for cut_short in ["flow:\n", "system:\n- qps: "] {
        assert!(refusal(cut_short).contains("half-written"), "{cut_short}");
    }
}

#[test]
fn aliases_count_against_the_limits() {
    let levels = (1..10).map(|n| format!("x-{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)));
    let laughs = format!("x-0: &a0 lol\n{}", levels.collect::<String>());
    assert!(refusal(laughs).ends_with("with its aliases written out, more than 1000000 values"));
    let long = format!("x-0: &a {}\nx-1: [{}]", "x".repeat(100_000), "*a,".repeat(200));
    assert!(refusal(long).ends_with("the text is longer than 16 MiB"));
    assert!(refusal("x-0: &a [*a]").ends_with("an alias refers to itself"));
    assert!(refusal("- ".repeat(100)).ends_with("nested more than 16 deep"));
}

#[test]
fn an_anchored_array_is_read_once_and_can_be_repeated() {
    let set =
        file("a.yaml", "flow: &both [{resource: a, count: 1}]\nx-copy: *both\nsystem: [{qps: 2}]");
    assert_eq!(crate::rules(&set.unwrap()), rules![Rule::system().max_rate(2), Rule::rate("a", 1)]);
    let set = file("a.yaml", "x-all: &all [{resource: a, count: 1}]\nflow: *all").unwrap();
    assert_eq!(crate::rules(&set), rules![Rule::rate("a", 1)]);
}

#[test]
fn a_pasted_no_break_space_is_named_on_its_own_line() {
    let message = refusal("flow:\n- resource:\u{a0}a\n  count: 1\n");
    assert!(message.starts_with("a.yaml: line 2: "), "{message}");
    assert!(message.ends_with("a no-break space follows the colon"), "{message}");
}

#[test]
fn a_long_number_is_read_as_in_json() {
    let text = r#"{"flow": [{"resource": "a", "count": 177777767.7777777777777777777777e1}]}"#;
    let [json, yaml] = ["a.json", "a.yaml"].map(|name| file(name, text).unwrap());
    assert_eq!(crate::rules(&json), crate::rules(&yaml));
}

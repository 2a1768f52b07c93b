//! The JSON Schema of rule files, made from the declarations that the reader checks fields against.

use serde_json::{Map, Value, json};

use super::{
    FileKind, RuleSet,
    dialect::{
        Dialect,
        dashboard::NESTED,
        hints::REMARKS,
        spec::{self, Shape, Spec, Specs},
    },
};

const QUOTED_NUMBER: &str = r"^\s*[-+]?[0-9.]+([eE][-+]?[0-9]+)?\s*$";

impl RuleSet {
    /// A JSON Schema (draft 7) of a file keyed by kind, for editors. An array of one kind is at
    /// `#/definitions/flow` and so on.
    pub fn json_schema() -> String {
        let (mut kinds, mut definitions) = (remarks(), Map::new());
        kinds.insert("$schema".into(), json!({"type": "string"}));
        for kind in FileKind::ALL {
            let key = kind.key();
            let mut forms = Vec::new();
            for (suffix, specs) in forms_of(kind) {
                definitions.insert(format!("{key}{suffix}"), object(specs));
                forms.push(reference(&format!("{key}{suffix}")));
            }
            if forms.is_empty() {
                continue;
            }
            forms.push(
                json!({"type": "object", "required": [NESTED], "properties": {NESTED: forms[0]}}),
            );
            definitions
                .insert(key.into(), json!({"type": ["array", "null"], "items": {"anyOf": forms}}));
            kinds.insert(key.into(), reference(key));
        }
        let mut schema = json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": "Sentinel rules",
            "type": "object",
            "properties": kinds,
            "patternProperties": {"^x-": true},
            "additionalProperties": false,
            "definitions": definitions,
        });
        // Another crate may have asked `serde_json` to keep the order of insertion.
        schema.sort_all_objects();
        format!("{schema:#}\n")
    }
}

/// The fields of `kind` in each dialect that this build reads it in.
fn forms_of(kind: FileKind) -> Vec<(&'static str, Specs)> {
    match kind {
        FileKind::Engine(kind) => [("Java", Dialect::Java), ("Go", Dialect::Go)]
            .into_iter()
            .filter_map(|(name, dialect)| Some((name, dialect.grammar(kind)?.specs)))
            .collect(),
        #[cfg(feature = "gateway")]
        FileKind::GatewayFlow => vec![("Java", super::dialect::gateway::flow::SPECS)],
        #[cfg(feature = "gateway")]
        FileKind::ApiGroup => vec![("Java", super::dialect::gateway::api_group::SPECS)],
        #[cfg(not(feature = "gateway"))]
        _ => Vec::new(),
    }
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/definitions/{name}")})
}

fn remarks() -> Map<String, Value> {
    REMARKS.into_iter().map(|name| (name.into(), true.into())).collect()
}

fn object(specs: Specs) -> Value {
    let mut properties = remarks();
    properties.extend(spec::each(specs).map(|spec| (spec.name.into(), field(spec))));
    let required = spec::each(specs).filter(|spec| spec.is_required).map(|spec| spec.name);
    json!({
        "type": "object",
        "properties": properties,
        "required": required.collect::<Vec<_>>(),
        "additionalProperties": false,
    })
}

fn field(spec: &Spec) -> Value {
    let number = |kind: &str| json!({"type": [kind, "string"], "pattern": QUOTED_NUMBER});
    let mut schema = match spec.shape {
        Shape::Ignored => return true.into(),
        Shape::Text => json!({"type": ["string", "integer"]}),
        Shape::Names => json!({"type": ["string", "array"], "items": {"type": "string"}}),
        Shape::Flag => json!({"enum": [true, false, "true", "false"]}),
        Shape::Whole | Shape::Integer => number("integer"),
        Shape::Amount | Shape::Limit | Shape::Ratio => number("number"),
        Shape::List(item) => json!({"type": ["array"], "items": object(item)}),
        Shape::Object(specs) => {
            let mut nested = object(specs);
            nested["type"] = json!(["object"]);
            nested
        }
        Shape::Code(codes) => {
            let spellings = codes.choices().into_iter().flat_map(|(code, words)| {
                words.iter().map(|&word| json!(word)).chain([json!(code), json!(code.to_string())])
            });
            json!({"enum": spellings.collect::<Vec<_>>()})
        }
    };
    if let Shape::Whole | Shape::Amount | Shape::Ratio = spec.shape {
        schema["minimum"] = 0.into();
    }
    if let Shape::Ratio = spec.shape {
        schema["maximum"] = 1.into();
    }
    for (key, null) in [("type", json!("null")), ("enum", Value::Null)] {
        if let (false, Some(Value::Array(allowed))) = (spec.is_required, schema.get_mut(key)) {
            allowed.push(null);
        }
    }
    schema["description"] = match spec.shape {
        Shape::Code(codes) => format!("{} Write {}.", spec.about, codes.listed()).into(),
        _ => spec.about.into(),
    };
    schema
}

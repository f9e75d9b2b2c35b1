//! Reads a table's keys out of the schema.
//!
//! A key's doc comment gives its meaning. It may go on with `Range: ….`, and then with `Default: ….` or `Required….`,
//! which get columns of their own. A default that serde knows need not be written.

use asgsim_scenario::Span;
use serde_json::Value;

/// A doc comment, split into its parts.
pub struct Description {
    /// The key that this one is another name for.
    pub stands_for: Option<String>,
    pub meaning: String,
    pub range: Option<String>,
    pub default: Option<String>,
}

impl Description {
    pub fn of(schema: &Value) -> Self {
        let text = schema["description"].as_str().unwrap_or_default().replace('\n', " ");
        let alias = text.strip_prefix("Another name for `").and_then(|rest| rest.split_once("`. "));
        let mut meaning = alias.map_or(text.as_str(), |(_, rest)| rest);
        let mut lift = |marker: &str| {
            let (before, clause) = meaning.split_once(marker)?;
            meaning = before;
            Some(clause.strip_suffix('.').unwrap_or(clause).to_owned())
        };
        let default = lift(" Default: ").or_else(|| lift(" Required").map(|rest| format!("**required**{rest}")));
        let range = lift(" Range: ");
        Self { stands_for: alias.map(|(key, _)| key.to_owned()), meaning: meaning.to_owned(), range, default }
    }
}

/// A table that a key holds.
#[derive(Clone, Copy)]
pub struct Nested<'a> {
    /// Its name among the schema's definitions.
    pub definition: &'a str,
    pub is_list: bool,
}

pub struct Key<'a> {
    pub name: &'a str,
    pub other_names: Vec<&'a str>,
    /// The types and values that it takes.
    pub choices: Vec<String>,
    pub range: Option<String>,
    pub default: String,
    pub meaning: String,
    pub nested: Option<Nested<'a>>,
}

/// The keys of a table, each once, however many names it has.
pub fn keys_of<'a>(root: &'a Value, table: &'a Value) -> Vec<Key<'a>> {
    let mut keys: Vec<Key<'a>> = Vec::new();
    let properties = table["properties"].as_object().into_iter().flatten();
    // An action's `do` is its heading.
    for (name, schema) in properties.filter(|(_, schema)| schema["const"].is_null()) {
        let Description { stands_for, meaning, range, default } = Description::of(schema);
        if let Some(ours) = stands_for {
            keys.iter_mut().find(|key| key.name == ours).unwrap().other_names.push(name);
            continue;
        }
        let (choices, nested) = (choices(root, schema), nested(root, schema));
        let default = default
            .or_else(|| is_required(table, name).then(|| "**required**".into()))
            .or_else(|| serde_default(&schema["default"], &choices))
            .or_else(|| nested.map(|_| "none".into()))
            .unwrap_or_default();
        keys.push(Key { name, other_names: Vec::new(), choices, range, default, meaning, nested });
    }
    keys
}

/// The name of the definition that `schema` refers to.
pub fn referred(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix("#/definitions/")
}

pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn parts(schema: &Value) -> impl Iterator<Item = &Value> {
    list(&schema["allOf"]).chain(list(&schema["anyOf"]))
}

fn is_required(table: &Value, name: &str) -> bool {
    list(&table["required"]).any(|key| key == name) || parts(table).any(|part| is_required(part, name))
}

fn serde_default(value: &Value, choices: &[String]) -> Option<String> {
    let is_time = choices.iter().any(|choice| choice.starts_with("duration") || choice == "distribution");
    let written = match value {
        Value::Null => return None,
        Value::Object(_) => "{}".into(),
        Value::Number(number) => match number.as_u64() {
            Some(secs @ 1..) if is_time => format!("\"{}\"", Span::from_secs(secs)),
            _ => number.as_f64()?.to_string(),
        },
        other => other.to_string(),
    };
    Some(format!("`{written}`"))
}

fn nested<'a>(root: &'a Value, schema: &'a Value) -> Option<Nested<'a>> {
    if let Some(definition) = referred(schema) {
        let defined = &root["definitions"][definition];
        let own = defined["properties"].is_object().then_some(Nested { definition, is_list: false });
        return own.or_else(|| nested(root, defined));
    }
    if let Some(items) = schema.get("items") {
        return nested(root, items).map(|table| Nested { is_list: true, ..table });
    }
    parts(schema).chain(schema.get("additionalProperties")).find_map(|part| nested(root, part))
}

fn choices(root: &Value, schema: &Value) -> Vec<String> {
    if let Some(title) = schema["title"].as_str() {
        return vec![title.into()];
    }
    match referred(schema) {
        Some(kind @ ("Duration" | "Distribution")) => return vec![kind.to_lowercase()],
        Some(definition) => return choices(root, &root["definitions"][definition]),
        None => {}
    }
    if schema["pattern"] == "^arn:" {
        return vec!["an ARN".into()];
    }
    // The pattern beside a list of keywords only accepts them in other letter cases.
    if let Some(keywords) = schema["anyOf"][0]["enum"].as_array() {
        return keywords.iter().map(|keyword| format!("`{keyword}`")).collect();
    }
    let types = list(&schema["type"]).chain([&schema["type"]]).filter_map(Value::as_str);
    let named = types.filter(|name| *name != "null").map(|name| match name {
        "object" => "table".into(),
        "array" => list_of(root, &schema["items"]),
        name => name.into(),
    });
    let named = Vec::from_iter(named);
    if named.is_empty() { parts(schema).flat_map(|part| choices(root, part)).collect() } else { named }
}

/// Joins choices as `a, b or c`.
pub fn either(choices: &[String]) -> String {
    match choices {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => choices.concat(),
    }
}

fn list_of(root: &Value, items: &Value) -> String {
    if items["items"].is_array() {
        return "list of pairs".into();
    }
    match &choices(root, items)[..] {
        [kind] => format!("list of {kind}s"),
        keywords => format!("list of {}", either(keywords)),
    }
}

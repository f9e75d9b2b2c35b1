//! `keys.md`: every key of a scenario file, from the JSON Schema and so from the doc comments of its types.

mod defaults;
mod key;
mod links;
mod sections;

use asgsim_scenario::schema;
use serde_json::Value;

use self::sections::Sections;
use crate::{assert_current, template};

fn page() -> String {
    let schema = schema();
    let sections = Sections::of(&schema);
    let parts = [("Top", sections.top()), ("Tables", sections.tables()), ("Distribution", sections.distribution())];
    template::fill(include_str!("../keys.md.in"), parts.map(|(name, text)| (name.to_owned(), text)))
}

/// Every key anywhere in the schema, found without the help of the code that lays out the page.
fn all_keys(schema: &Value) -> Vec<(&String, &Value)> {
    match schema {
        Value::Object(members) => {
            let own = members.get("properties").and_then(Value::as_object).into_iter().flatten();
            own.chain(members.values().flat_map(all_keys)).collect()
        }
        Value::Array(items) => items.iter().flat_map(all_keys).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn the_page_is_current() {
    assert_current("keys.md", &page());
}

#[test]
fn every_key_and_action_is_on_the_page_with_its_description() {
    let (schema, page) = (schema(), page());
    for (name, key) in all_keys(&schema) {
        if let Some(command) = key["const"].as_str() {
            assert!(page.contains(&format!("### `{command}`\n")), "`{command}` has no section");
            continue;
        }
        let meaning = key::Description::of(key).meaning;
        assert!(!meaning.is_empty(), "`{name}` needs a doc comment");
        let is_its_row = |row: &str| row.contains(&format!("`{name}`")) && row.contains(&meaning);
        assert!(page.lines().any(is_its_row), "no row has `{name}`: {meaning}");
    }
}

//! Lays the schema's tables and actions out as sections of Markdown.

use std::collections::BTreeMap;

use serde_json::Value;

use super::key::{Description, Key, Nested, either, keys_of, list, referred};
use super::links;

/// A type's keys are listed at the first path that has it, except for these, which an instance type only overrides.
const HOMES: [(&str, &str); 2] =
    [("Allocatable", "[kubernetes.allocatable]"), ("RegisteredResources", "[ecs.registered_resources]")];

/// More allowed values than fit in this many characters would squeeze the other columns, so they follow the table.
const WIDEST_TYPE: usize = 125;

struct Section<'a> {
    level: usize,
    /// A table's header in TOML, or an action's name.
    title: String,
    about: String,
    keys: Vec<Key<'a>>,
}

pub struct Sections<'a> {
    root: &'a Value,
    all: Vec<Section<'a>>,
    /// The title of the section that lists each definition's keys.
    homes: BTreeMap<&'a str, String>,
}

impl<'a> Sections<'a> {
    pub fn of(root: &'a Value) -> Self {
        let homes = HOMES.map(|(definition, title)| (definition, title.to_owned())).into();
        let mut sections = Self { root, all: Vec::new(), homes };
        sections.add_nested(root, "", 2);
        links::assert_all_used(&Vec::from_iter(sections.all.iter().map(|section| section.title.as_str())));
        sections
    }

    fn add_nested(&mut self, table: &'a Value, prefix: &str, level: usize) {
        for key in keys_of(self.root, table) {
            if let Some(nested) = key.nested {
                self.add_table(nested, &format!("{prefix}{}", key.name), level);
            }
        }
    }

    fn add_table(&mut self, Nested { definition, is_list }: Nested<'a>, path: &str, level: usize) {
        let title = if is_list { format!("[[{path}]]") } else { format!("[{path}]") };
        let home = self.homes.entry(definition).or_insert_with(|| title.clone());
        if *home != title {
            let about = format!("This table has the same keys as {}.", link(home));
            self.all.push(Section { level, title, about, keys: Vec::new() });
            return;
        }
        let table = &self.root["definitions"][definition];
        let about = Description::of(table).meaning;
        self.all.push(Section { level, title, about, keys: keys_of(self.root, table) });
        self.add_nested(table, &format!("{path}."), level.max(3));
        list(&table["oneOf"]).for_each(|command| self.add_command(command));
    }

    fn add_command(&mut self, command: &'a Value) {
        let (title, about) = (name_of(command).to_owned(), Description::of(command).meaning);
        // Its description says that it takes the keys of `[group]`.
        if title == "update-auto-scaling-group" {
            self.all.push(Section { level: 3, title, about, keys: Vec::new() });
            return;
        }
        let table = referred(&command["allOf"][0]).map_or(command, |name| &self.root["definitions"][name]);
        self.all.push(Section { level: 3, title, about, keys: keys_of(self.root, table) });
        self.add_nested(table, "actions.", 4);
    }

    pub fn top(&self) -> String {
        self.rows(&keys_of(self.root, self.root))
    }

    pub fn tables(&self) -> String {
        Vec::from_iter(self.all.iter().map(|section| self.section(section))).join("\n\n")
    }

    pub fn distribution(&self) -> String {
        let table = &self.root["definitions"]["Distribution"]["anyOf"][1];
        let row = |key: Key<'_>| format!("\n| `{}` | {} | {} |", key.name, key.choices.join(", "), key.meaning);
        let rows: String = keys_of(self.root, table).into_iter().map(row).collect();
        format!("{}\n\n| Key | Type | Meaning |\n|---|---|---|{rows}", Description::of(table).meaning)
    }

    fn section(&self, Section { level, title, about, keys }: &Section<'_>) -> String {
        assert!(!about.is_empty(), "{title} needs a doc comment");
        let mut blocks = vec![format!("{} `{title}`", "#".repeat(*level)), wrap(&(about.clone() + &links::see(title)))];
        blocks.extend((!keys.is_empty()).then(|| self.rows(keys)));
        if title == "[[actions]]" {
            let commands = list(&self.root["definitions"]["Action"]["oneOf"]).map(|command| link(name_of(command)));
            let commands = Vec::from_iter(commands).join(", ");
            blocks.push(wrap(&format!("Every action also needs `do`, which is one of these: {commands}.")));
        }
        blocks.join("\n\n")
    }

    fn rows(&self, keys: &[Key<'_>]) -> String {
        let (mut rows, mut notes) =
            ("| Key | Type and range | Default | Meaning |\n|---|---|---|---|".to_owned(), String::new());
        for Key { name, other_names, choices, range, default, meaning, nested } in keys {
            assert!(!default.is_empty(), "the doc comment of `{name}` must end with its `Default: ….`: {meaning}");
            let mut kind = either(choices);
            assert!(!kind.is_empty(), "the type of `{name}` is not understood");
            if let Some(nested) = nested {
                kind = format!("[{kind}](#{})", anchor(&self.homes[nested.definition]));
            } else if kind.len() > WIDEST_TYPE {
                notes += &format!("\n\n{}", wrap(&format!("`{name}` takes {}.", kind.replace("list of", "a list of"))));
                kind = if kind.starts_with("list") { "list; see below" } else { "see below" }.into();
            }
            let range = range.as_ref().map(|range| format!(" ({range})")).unwrap_or_default();
            let others: String = other_names.iter().map(|other| format!("<br>or `{other}`")).collect();
            rows += &format!("\n| `{name}`{others} | {kind}{range} | {default} | {meaning} |");
        }
        rows + &notes
    }
}

fn name_of(command: &Value) -> &str {
    command["properties"]["do"]["const"].as_str().unwrap()
}

/// The anchor that GitHub gives a heading.
fn anchor(title: &str) -> String {
    title.replace(['[', ']', '.'], "")
}

fn link(title: &str) -> String {
    format!("[`{title}`](#{})", anchor(title))
}

fn wrap(paragraph: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in paragraph.split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < 120 => *line += &format!(" {word}"),
            _ => lines.push(word.into()),
        }
    }
    lines.join("\n")
}

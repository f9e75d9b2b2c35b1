//! From a changed document back to text, with its author's comments and layout wherever nothing changed.

use toml::{Table, Value};
use toml_edit::{Array, DocumentMut, Item, RawString};

use crate::{Action, Command, Span};

/// `text`, which reads as some table, edited so that it reads as `new`.
pub(super) fn rewrite(text: &str, new: &Table) -> String {
    let old: Table = text.parse().expect("the text has been parsed before");
    let mut document: DocumentMut = text.parse().expect("the text has been parsed before");
    edit(document.as_item_mut(), &old.clone().into(), &new.clone().into());
    for key in new.keys().filter(|key| !old.contains_key(*key)) {
        let added = std::mem::take(&mut document[key]);
        document[key] = added.into_array_of_tables().map_or_else(|other| other, Item::ArrayOfTables);
    }
    document.to_string()
}

fn edit(item: &mut Item, old: &Value, new: &Value) {
    match (old, new) {
        _ if old == new => {}
        (Value::Table(old), Value::Table(new)) if old.keys().all(|key| new.contains_key(key)) => {
            for (key, value) in new {
                match old.get(key) {
                    Some(was) => edit(&mut item[key], was, value),
                    None => item[key] = inline(value).into(),
                }
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() <= new.len() && new.iter().all(Value::is_table) => {
            old.iter().zip(new).enumerate().for_each(|(index, (was, value))| edit(&mut item[index], was, value));
            for entry in new[old.len()..].iter().map(inline) {
                match &mut *item {
                    Item::ArrayOfTables(tables) => tables.extend(Item::from(entry).into_table()),
                    list => push_on_a_line(list.as_array_mut().expect("it was read as a list"), entry),
                }
            }
        }
        // An entry of `[[list]]` must stay a table with a header.
        (_, Value::Table(_)) if item.is_table() => {
            *item = Item::from(inline(new)).into_table().map_or_else(|other| other, Item::Table);
        }
        _ => {
            let mut value = inline(new);
            item.as_value().into_iter().for_each(|was| value.decor_mut().clone_from(was.decor()));
            *item = value.into();
        }
    }
}

fn inline(value: &Value) -> toml_edit::Value {
    value.to_string().parse().expect("TOML reads what it writes")
}

/// Appends an entry on a line of its own, below any comment on the last one.
fn push_on_a_line(list: &mut Array, entry: toml_edit::Value) {
    let text = |raw: Option<&RawString>| raw.and_then(RawString::as_str).unwrap_or_default().to_owned();
    let mut comments = text(Some(list.trailing()));
    if let Some(last) = list.iter_mut().last() {
        comments.insert_str(0, &text(last.decor().suffix()));
        last.decor_mut().set_suffix("");
    }
    list.push_formatted(entry.decorated(format!("{}\n  ", comments.trim_end()), ""));
    list.set_trailing("\n");
    list.set_trailing_comma(true);
}

impl Action {
    /// Its entry in `[[actions]]`.
    pub fn entry(&self) -> Table {
        let names = [("name", &self.name), ("auto_scaling_group_name", &self.auto_scaling_group_name)];
        let names = names.into_iter().filter_map(|(key, name)| Some((key, name.as_ref()?.to_string())));
        let own = names.chain([("at", self.at.to_string()), ("do", self.command.name().into())]);
        own.map(|(key, text)| (key.into(), text.into())).chain(self.command.keys()).collect()
    }
}

impl Command {
    /// The keys that stand beside `do`, each as a line of TOML.
    pub fn written_keys(&self) -> Vec<String> {
        self.keys().iter().map(|(key, value)| format!("{key} = {value}")).collect()
    }

    fn keys(&self) -> Table {
        let tagged = Value::try_from(self).expect("every command has a TOML form");
        let mut keys = tagged[self.name()].as_table().cloned().unwrap_or_default();
        tidy(&mut keys, &|keys| {
            let tagged = Table::from_iter([(self.name().into(), keys.into())]);
            Value::from(tagged).try_into::<Self>().is_ok_and(|read| read == *self)
        });
        keys
    }
}

/// Leaves out keys that have their default value, and writes times with units. Each change is kept only if the table
/// still parses to the same command.
fn tidy(table: &mut Table, reads_the_same: &dyn Fn(Table) -> bool) {
    for (key, mut value) in table.clone() {
        let with = |value: Option<Value>| {
            let mut changed = table.clone();
            match value {
                Some(value) => changed[&key] = value,
                None => changed.retain(|other, _| other != key),
            }
            changed
        };
        let mut spelled = None;
        match &mut value {
            Value::Table(inner) => tidy(inner, &|inner| reads_the_same(with(Some(inner.into())))),
            Value::Integer(secs) => spelled = Some(Span::from_secs_f64(*secs as f64).to_string().into()),
            _ => {}
        }
        let plainest = [None, spelled].into_iter().map(with).find(|changed| reads_the_same(changed.clone()));
        *table = plainest.unwrap_or_else(|| with(Some(value)));
    }
}

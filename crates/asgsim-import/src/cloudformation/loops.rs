//! Expands `Fn::ForEach`, as the transform `AWS::LanguageExtensions` does before anything else is read.

use serde_json::{Map, Value};

use super::evaluate::{Evaluator, call_in};
use super::unresolved::{Resolved, text_of};
use crate::json::entries;
use crate::notes::excerpt;

const LOOP: &str = "Fn::ForEach::";
/// The most that the loops of all stacks may copy, in bytes of memory, roughly. CloudFormation takes 1 MB of template.
pub(super) const MAX_COPIED_BYTES: usize = 32 << 20;

/// The loops copy more than [`MAX_COPIED_BYTES`].
pub(super) struct TooLarge;

pub(super) struct Expander<'e, 'd, 'a> {
    pub evaluator: &'e mut Evaluator<'d, 'a>,
    /// How much more may be copied.
    pub room: usize,
    /// The loops that could not be expanded, each with the reason.
    pub unresolved: Vec<String>,
}

impl Expander<'_, '_, '_> {
    pub fn expand(&mut self, value: &mut Value) -> Result<(), TooLarge> {
        match value {
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.expand(item)),
            Value::Object(all) if all.keys().any(|key| key.starts_with(LOOP)) => {
                for (key, mut member) in std::mem::take(all) {
                    if key.starts_with(LOOP) {
                        all.extend(self.unroll(&key, &member)?);
                    } else {
                        self.expand(&mut member)?;
                        all.insert(key, member);
                    }
                }
                Ok(())
            }
            Value::Object(all) => all.values_mut().try_for_each(|member| self.expand(member)),
            _ => Ok(()),
        }
    }

    /// The members that one loop makes.
    fn unroll(&mut self, name: &str, arguments: &Value) -> Result<Map<String, Value>, TooLarge> {
        let mut made = Map::new();
        match self.parts(arguments) {
            Err(unresolved) => {
                self.unresolved.push(format!("{} is not expanded: it {}.", excerpt(name), unresolved.why))
            }
            Ok((identifier, items, body)) => {
                for item in items {
                    let mut copy = self.copy(body, identifier, &item)?;
                    self.expand(&mut copy)?;
                    made.append(copy.as_object_mut().unwrap_or(&mut Map::new()));
                }
            }
        }
        Ok(made)
    }

    fn parts<'v>(&mut self, arguments: &'v Value) -> Resolved<(&'v str, Vec<String>, &'v Value)> {
        let [Value::String(identifier), collection, body] = entries(arguments) else {
            return Err("is not a list of an identifier, a collection and a fragment".into());
        };
        let collection = self.evaluator.known(collection)?;
        let items = collection.as_array().ok_or("loops over something that is not a list")?;
        Ok((identifier, items.iter().map(text_of).collect::<Resolved<_>>()?, body))
    }

    /// `body` with `item` in place of the identifier.
    fn copy(&mut self, body: &Value, identifier: &str, item: &str) -> Result<Value, TooLarge> {
        self.charge(size_of::<Value>())?;
        Ok(match body {
            _ if call_in(body).is_some_and(|(function, name)| function == "Ref" && name == identifier) => {
                self.charge(item.len())?;
                item.into()
            }
            Value::String(text) => self.fill(text, identifier, item)?.into(),
            Value::Array(items) => {
                items.iter().map(|inner| self.copy(inner, identifier, item)).collect::<Result<_, _>>()?
            }
            Value::Object(all) => {
                let each = all
                    .iter()
                    .map(|(key, inner)| Ok((self.fill(key, identifier, item)?, self.copy(inner, identifier, item)?)));
                each.collect::<Result<Map<_, _>, _>>()?.into()
            }
            plain => plain.clone(),
        })
    }

    /// `&{Name}` stands for the item's letters and digits alone, which is what a logical id can hold.
    fn fill(&mut self, text: &str, identifier: &str, item: &str) -> Result<String, TooLarge> {
        let braced = format!("{{{identifier}}}");
        self.charge(text.len() + text.matches(&braced).count() * item.len())?;
        let plain = item.replace(|c: char| !c.is_ascii_alphanumeric(), "");
        Ok(text.replace(&format!("${braced}"), item).replace(&format!("&{braced}"), &plain))
    }

    fn charge(&mut self, bytes: usize) -> Result<(), TooLarge> {
        self.room = self.room.checked_sub(bytes).ok_or(TooLarge)?;
        Ok(())
    }
}

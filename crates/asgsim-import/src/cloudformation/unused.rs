//! Finds what a resource which is not imported refers to.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::evaluate::{Evaluator, call_in};
use crate::json::{entries, members};
use crate::unused::Unused;

pub(super) fn read(evaluator: &mut Evaluator<'_, '_>, address: &str, type_name: &str, properties: &Value) -> Unused {
    let (mut pending, mut references) = (vec![properties], BTreeSet::new());
    while let Some(value) = pending.pop() {
        match call_in(value) {
            Some(("Ref" | "GetAtt" | "ImportValue", _)) => references.extend(evaluator.text(value)),
            Some(("Sub", argument)) => {
                let text = argument.get(0).unwrap_or(argument).as_str().unwrap_or_default();
                let variables = text.split("${").skip(1).filter_map(|piece| Some(piece.split_once('}')?.0));
                references.extend(variables.filter_map(|name| evaluator.text(&json!({ "Fn::GetAtt": name })).ok()));
                pending.push(argument);
            }
            _ => pending.extend(entries(value).iter().chain(members(value).map(|(_, inner)| inner))),
        }
    }
    Unused::new(address, type_name, &evaluator.value(properties), references)
}

//! Works out a stack's parameters, conditions and intrinsic functions.
//!
//! A reference to a resource gives its address. What only a
//! deployment knows is [`Unresolved`], with the reason.

use serde_json::{Map, Value};

use super::stacks::{Deployment, StackId};
use super::unresolved::{Resolved, Unresolved, joined, known, text_of};
use crate::declared::ZONES;
use crate::json::{entries, members, parsed, scalar};
use crate::notes::excerpt;

/// Conditions, outputs and exports may refer to each other in a circle.
const MAX_DEPTH: usize = 200;
/// CloudFormation's limit on a parameter's value. It also bounds text that doubles at each step.
const LONGEST_TEXT: usize = 4096;

/// The functions that YAML has a short tag for, which leaves out the `Fn::`.
const SHORT_TAGS: &[&str] = &[
    "And",
    "Base64",
    "Cidr",
    "Equals",
    "FindInMap",
    "GetAZs",
    "GetAtt",
    "If",
    "ImportValue",
    "Join",
    "Length",
    "Not",
    "Or",
    "Ref",
    "Select",
    "Split",
    "Sub",
    "ToJsonString",
    "Transform",
];

/// The function that `value` calls, without its `Fn::`, and the argument.
pub(super) fn call_in(value: &Value) -> Option<(&str, &Value)> {
    let (key, argument) = members(value).next().filter(|_| members(value).nth(1).is_none())?;
    let name = key.strip_prefix("Fn::").or(SHORT_TAGS.contains(&key.as_str()).then_some(key))?;
    Some((name, argument))
}

pub(super) struct Evaluator<'d, 'a> {
    deployment: &'d mut Deployment<'a>,
    stack: StackId,
}

impl<'a> Deployment<'a> {
    pub fn within(&mut self, stack: StackId) -> Evaluator<'_, 'a> {
        Evaluator { deployment: self, stack }
    }
}

impl Evaluator<'_, '_> {
    /// The value with every function worked out. `AWS::NoValue` is null, and leaves a list.
    pub fn value(&mut self, value: &Value) -> Value {
        let result = self.deeper(|evaluator| match (call_in(value), value) {
            (Some((name, argument)), _) => evaluator.call(name, argument),
            (_, Value::Object(all)) => {
                Ok(all.iter().map(|(key, inner)| (key.clone(), evaluator.value(inner))).collect::<Map<_, _>>().into())
            }
            (_, Value::Array(items)) => {
                Ok(items.iter().map(|item| evaluator.value(item)).filter(|item| !item.is_null()).collect())
            }
            (_, plain) => Ok(plain.clone()),
        });
        let result = match result {
            Ok(Value::String(text)) if text.contains("{{resolve:") => Err("is a dynamic reference".into()),
            Ok(Value::String(text)) if text.len() > LONGEST_TEXT => Err("is too long".into()),
            Err(unresolved) if unresolved.outline().len() > LONGEST_TEXT => Err(unresolved.why.into()),
            result => result,
        };
        result.unwrap_or_else(Unresolved::into_value)
    }

    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Resolved<T>) -> Resolved<T> {
        self.deployment.depth += 1;
        let result = if self.deployment.depth > MAX_DEPTH { Err("is nested too deeply".into()) } else { work(self) };
        self.deployment.depth -= 1;
        result
    }

    /// Whether the condition of a resource or an output holds, if it has one.
    pub fn exists(&mut self, declared: &Value) -> Resolved<bool> {
        scalar(&declared["Condition"]).map_or(Ok(true), |name| self.condition(&name))
    }

    fn condition(&mut self, name: &str) -> Resolved<bool> {
        let stack = &mut self.deployment[self.stack];
        if let Some(known) = stack.conditions.get(name) {
            return known.clone();
        }
        let fault = |fault: &str| Err(format!("rests on condition {}, which {fault}", excerpt(name)).into());
        let template = stack.template.clone();
        let Some(definition) = member(&template["Conditions"], name) else { return fault("is not defined") };
        stack.conditions.insert(name.into(), fault("refers to itself"));
        let truth = self.truth(definition);
        self.deployment[self.stack].conditions.insert(name.into(), truth.clone());
        truth
    }

    fn truth(&mut self, value: &Value) -> Resolved<bool> {
        self.deeper(|evaluator| match scalar(&value["Condition"]) {
            Some(name) => evaluator.condition(&name),
            None => evaluator.text(value).map(|text| text.eq_ignore_ascii_case("true")),
        })
    }

    pub fn known(&mut self, value: &Value) -> Resolved<Value> {
        known(self.value(value))
    }

    pub fn text(&mut self, value: &Value) -> Resolved<String> {
        text_of(&self.value(value))
    }

    /// Evaluates a function. Those handled here keep the known parts of a text that is partly unresolved.
    fn call(&mut self, name: &str, argument: &Value) -> Resolved<Value> {
        match (name, entries(argument)) {
            ("Ref", _) => self.text(argument).and_then(|name| self.reference(&name)),
            ("GetAtt", []) => self.text(argument).and_then(|name| self.variable(&name)),
            ("GetAtt", parts) => {
                joined(parts.iter().map(|part| self.text(part)), ".").and_then(|name| self.variable(&name))
            }
            ("Join", [separator, list]) => {
                joined(entries(&self.known(list)?).iter().map(text_of), &self.text(separator)?).map(Value::from)
            }
            ("Sub", [text, variables]) => self.substitute(text, variables).map(Value::from),
            ("Sub", []) => self.substitute(argument, &Value::Null).map(Value::from),
            ("ImportValue", _) => {
                let name = self.text(argument);
                self.deployment.import(&name)
            }
            _ => self.work_out(name, argument).map_err(|unresolved| unresolved.in_call(name, argument)),
        }
    }

    /// Evaluates the functions whose result is wholly unresolved if any argument is.
    fn work_out(&mut self, name: &str, argument: &Value) -> Resolved<Value> {
        Ok(match (name, entries(argument)) {
            ("If", [condition, yes, no]) => {
                let holds = self.text(condition).and_then(|name| self.condition(&name))?;
                self.value(if holds { yes } else { no })
            }
            ("Equals", [one, other]) => (self.comparable(one)? == self.comparable(other)?).into(),
            ("Not", [operand]) => (!self.truth(operand)?).into(),
            ("And", operands) => (!self.any_is(false, operands)?).into(),
            ("Or", operands) => self.any_is(true, operands)?.into(),
            ("FindInMap", [map, top, second, rest @ ..]) => self.find_in_map([map, top, second], rest.first())?,
            ("Split", [separator, text]) => self.text(text)?.split(&self.text(separator)?).collect(),
            ("Select", [index, list]) => {
                let (index, list) = (parsed::<usize>(&self.known(index)?), self.known(list)?);
                index.and_then(|index| list.get(index)).ok_or("selects past the end of a list")?.clone()
            }
            ("Length", _) => entries(&self.known(argument)?).len().into(),
            ("GetAZs", _) => ZONES[..3].into(),
            _ => return Err(format!("uses Fn::{} in a way that asgsim does not evaluate", excerpt(name)).into()),
        })
    }

    fn comparable(&mut self, value: &Value) -> Resolved<Vec<String>> {
        match &self.known(value)? {
            Value::Array(items) => items.iter().map(text_of).collect(),
            Value::Null => Ok(vec![String::new()]),
            single => Ok(vec![text_of(single)?]),
        }
    }

    /// One operand that is `wanted` settles it, whatever is unknown of the others.
    fn any_is(&mut self, wanted: bool, operands: &[Value]) -> Resolved<bool> {
        let truths: Vec<_> = operands.iter().map(|operand| self.truth(operand)).collect();
        if truths.contains(&Ok(wanted)) {
            Ok(true)
        } else {
            truths.into_iter().find(Result::is_err).unwrap_or(Ok(false))
        }
    }

    fn find_in_map(&mut self, keys: [&Value; 3], fallback: Option<&Value>) -> Resolved<Value> {
        let template = self.deployment[self.stack].template.clone();
        let mut found = &template["Mappings"];
        for key in keys {
            found = member(found, &self.text(key)?).unwrap_or(&Value::Null);
        }
        match fallback.and_then(|fallback| fallback.get("DefaultValue")) {
            _ if !found.is_null() => Ok(found.clone()),
            Some(default) => Ok(self.value(default)),
            None => Err("is not in the template's Mappings".into()),
        }
    }

    fn substitute(&mut self, text: &Value, variables: &Value) -> Resolved<String> {
        let (text, variables) = (self.text(text)?, self.value(variables));
        let mut pieces = text.split("${");
        let mut parts = vec![Ok(pieces.next().unwrap_or_default().to_owned())];
        for piece in pieces {
            let (name, rest) = piece.split_once('}').ok_or("has a `${` that is never closed")?;
            parts.push(match (name.strip_prefix('!'), variables.get(name)) {
                (Some(literal), _) => Ok(format!("${{{literal}}}")),
                (_, Some(value)) => text_of(value),
                _ => self.variable(name.trim()).and_then(|value| text_of(&value)),
            });
            parts.push(Ok(rest.into()));
        }
        joined(parts, "")
    }

    /// `Name` or `Resource.Attribute`.
    fn variable(&mut self, name: &str) -> Resolved<Value> {
        let Some((resource, attribute)) = name.split_once('.') else { return self.reference(name) };
        if let Some(output) = attribute.strip_prefix("Outputs.") {
            return self.deployment.output_of_nested(self.stack, resource, output);
        }
        Ok(match attribute {
            "LatestVersionNumber" => "$Latest".into(),
            "DefaultVersionNumber" => "$Default".into(),
            _ if ["Arn", "ARN", "Id", "Name"].iter().any(|end| attribute.ends_with(end)) => {
                self.deployment[self.stack].address_of(resource).into()
            }
            _ => return Err(format!("is {}, which only a deployment knows", excerpt(name)).into()),
        })
    }

    fn reference(&mut self, name: &str) -> Resolved<Value> {
        let template = self.deployment[self.stack].template.clone();
        if template["Resources"].get(name).is_some() {
            return Ok(self.deployment[self.stack].address_of(name).into());
        }
        let given = self.deployment.given_to(self.stack, name);
        let declared = member(&template["Parameters"], name).unwrap_or(&Value::Null);
        let lacking = |what: &str| Err(format!("rests on {name}, {what} (give --parameter {name}=VALUE)").into());
        let kind = declared["Type"].as_str().unwrap_or_default();
        let text = match name {
            "AWS::NoValue" => return Ok(Value::Null),
            "AWS::Partition" => given.unwrap_or_else(|| Ok("aws".into())),
            _ if name.starts_with("AWS::") => given.unwrap_or_else(|| lacking("which only a deployment knows")),
            _ if declared.is_null() => Err(format!("refers to {}, which is not defined", excerpt(name)).into()),
            _ if parsed(&declared["NoEcho"]) == Some(true) => {
                Err(format!("rests on {name}, a NoEcho parameter, which is never copied").into())
            }
            _ if is_kept_in_ssm(declared) => given.unwrap_or_else(|| lacking("which is kept in SSM")),
            _ => given
                .or_else(|| scalar(&declared["Default"]).map(Ok))
                .unwrap_or_else(|| lacking("which has no default")),
        }?;
        if text.len() > LONGEST_TEXT {
            return Err("is too long".into());
        }
        Ok(if kind.contains("List") { text.split(',').map(str::trim).collect() } else { text.into() })
    }
}

pub(super) fn is_kept_in_ssm(parameter: &Value) -> bool {
    parameter["Type"].as_str().is_some_and(|kind| kind.starts_with("AWS::SSM::Parameter::Value"))
}

/// A member by its name. To YAML 1.1 a name such as `yes` or `On` is `true`, but as a key it keeps its spelling.
fn member<'v>(object: &'v Value, name: &str) -> Option<&'v Value> {
    object.get(name).or_else(|| {
        let spellings = if name.parse().ok()? { ["true", "yes", "on"] } else { ["false", "no", "off"] };
        members(object).find(|(key, _)| spellings.contains(&key.to_lowercase().as_str())).map(|(_, value)| value)
    })
}

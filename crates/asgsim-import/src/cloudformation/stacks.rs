//! The stacks that the templates make together, and the values that pass between them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use serde_json::Value;

use super::Template;
use super::evaluate::{call_in, is_kept_in_ssm};
use super::exports::Exports;
use super::loops::{Expander, MAX_COPIED_BYTES};
use super::resources::GROUP;
use super::unresolved::{Resolved, Unresolved, known, text_of};
use crate::Error;
use crate::json::members;
use crate::notes::{Notes, excerpt};

pub(super) const NESTED_STACK: &str = "AWS::CloudFormation::Stack";
const STACK_NAME: &str = "AWS::StackName";
/// CloudFormation creates at most 2,500 resources for a stack and those nested in it.
const MAX_STACKS: usize = 2500;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct StackId(usize);

/// One template with one set of parameters.
pub(super) struct Stack<'a> {
    pub source: &'a Template,
    /// The template with its loops expanded.
    pub template: Rc<Value>,
    pub conditions: BTreeMap<String, Resolved<bool>>,
    /// The stack that it is nested in, and its logical id there.
    pub parent: Option<(StackId, String)>,
    /// What stands before a logical id in an address, to tell it from those of other stacks.
    prefix: String,
    nested: BTreeMap<String, Resolved<StackId>>,
    /// The parameters that its parent passes, once they have been asked for.
    passed: BTreeMap<String, Option<Resolved<String>>>,
    outputs: BTreeMap<String, Resolved<Value>>,
}

impl Stack<'_> {
    pub fn address_of(&self, logical_id: &str) -> String {
        format!("{}{logical_id}", self.prefix)
    }
}

pub(super) struct Deployment<'a> {
    templates: &'a [Template],
    given: &'a BTreeMap<String, String>,
    /// The parameters that are given to the outermost stacks, and reach nested ones only if they are passed on.
    outer_parameters: BTreeSet<&'a str>,
    stacks: Vec<Stack<'a>>,
    pub exports: Exports,
    /// How deep the evaluation now is, over all stacks.
    pub depth: usize,
    room_for_loops: usize,
    past_limit: Option<Error>,
    /// What the stacks may have that is not read, and so may be why a group is missing.
    pub unread: Notes,
    pub notes: Notes,
}

impl<'a> Index<StackId> for Deployment<'a> {
    type Output = Stack<'a>;

    fn index(&self, id: StackId) -> &Stack<'a> {
        &self.stacks[id.0]
    }
}

impl IndexMut<StackId> for Deployment<'_> {
    fn index_mut(&mut self, id: StackId) -> &mut Self::Output {
        &mut self.stacks[id.0]
    }
}

impl<'a> Deployment<'a> {
    /// A stack for each template that no other nests, and one for each place where a template is nested.
    pub fn new(templates: &'a [Template], given: &'a BTreeMap<String, String>) -> Result<Self, Error> {
        // Which templates are nested shows only once their parents are evaluated.
        let trial = Self::of(templates.iter().collect(), templates, given)?;
        let is_nested = |template: &Template| {
            trial.stacks.iter().any(|stack| stack.parent.is_some() && std::ptr::eq(stack.source, template))
        };
        let outer: Vec<_> = templates.iter().filter(|template| !is_nested(template)).collect();
        if outer.len() == templates.len() || outer.is_empty() { Ok(trial) } else { Self::of(outer, templates, given) }
    }

    fn of(
        outer: Vec<&'a Template>,
        templates: &'a [Template],
        given: &'a BTreeMap<String, String>,
    ) -> Result<Self, Error> {
        let names_in =
            |template: &'a Template, section| members(&template.body[section]).map(|(name, _)| name.as_str());
        let mut deployment = Self {
            templates,
            given,
            outer_parameters: outer.iter().flat_map(|template| names_in(template, "Parameters")).collect(),
            stacks: Vec::new(),
            exports: Exports::default(),
            depth: 0,
            room_for_loops: MAX_COPIED_BYTES,
            past_limit: None,
            unread: Notes::default(),
            notes: Notes::default(),
        };
        let mut uses = BTreeMap::<_, usize>::new();
        outer
            .iter()
            .flat_map(|template| names_in(template, "Resources"))
            .for_each(|id| *uses.entry(id).or_default() += 1);
        for template in outer {
            let shares_an_id = names_in(template, "Resources").any(|id| uses[id] > 1);
            let prefix = if shares_an_id { format!("{}/", template.file) } else { String::new() };
            deployment.add(template, None, prefix);
        }
        deployment.add_nested();
        deployment.past_limit.take().map_or(Ok(deployment), Err)
    }

    pub fn ids(&self) -> impl Iterator<Item = StackId> + use<> {
        (0..self.stacks.len()).map(StackId)
    }

    fn add(&mut self, source: &'a Template, parent: Option<(StackId, String)>, prefix: String) -> StackId {
        let (id, template) = (StackId(self.stacks.len()), source.body.clone());
        let (conditions, nested, passed, outputs) = Default::default();
        self.stacks.push(Stack { source, template, conditions, parent, prefix, nested, passed, outputs });
        if source.body.to_string().contains("Fn::ForEach::") {
            self.expand_loops(id);
        }
        id
    }

    fn expand_loops(&mut self, id: StackId) {
        let file = &self[id].source.file;
        // Conditions come first, since a later loop's collection may rest on one.
        for section in ["Conditions", "Resources", "Outputs"] {
            let (mut expanded, room) = (self[id].template[section].clone(), self.room_for_loops);
            let mut evaluator = self.within(id);
            let mut expander = Expander { evaluator: &mut evaluator, room, unresolved: Vec::new() };
            let (result, Expander { room, unresolved, .. }) = (expander.expand(&mut expanded), expander);
            self.room_for_loops = room;
            unresolved.iter().for_each(|note| self.unread.add(format!("In {file}, {note}")));
            if result.is_err() {
                let message = format!("{file}: Fn::ForEach expands past the limit of {} MiB", MAX_COPIED_BYTES >> 20);
                self.past_limit =
                    Some(Error::new(message).help("CloudFormation would refuse a template of that size too"));
                return;
            }
            Rc::make_mut(&mut self[id].template)[section] = expanded;
        }
    }

    fn add_nested(&mut self) {
        let mut next = 0;
        while let Some(template) = self.stacks.get(next).map(|stack| stack.template.clone()) {
            for (id, _) in members(&template["Resources"]).filter(|(_, declared)| declared["Type"] == NESTED_STACK) {
                _ = self.nested(StackId(next), id);
            }
            next += 1;
        }
    }

    /// The stack that a resource of `parent` makes, if its template is among the files.
    pub fn nested(&mut self, parent: StackId, id: &str) -> Resolved<StackId> {
        if let Some(nested) = self[parent].nested.get(id) {
            return nested.clone();
        }
        let fault = |fault: &str| Unresolved::from(format!("comes from nested stack {}, {fault}", excerpt(id)));
        self[parent].nested.insert(id.into(), Err(fault("whose template rests on its own outputs")));
        let nested = self.nest(parent, id).ok_or_else(|| fault("whose template is not among the files"));
        self[parent].nested.insert(id.into(), nested.clone());
        nested
    }

    fn nest(&mut self, parent: StackId, id: &str) -> Option<StackId> {
        let template = self[parent].template.clone();
        let declared = Some(&template["Resources"][id]).filter(|declared| declared["Type"] == NESTED_STACK)?;
        let url = &self.within(parent).value(&declared["Properties"]["TemplateURL"]);
        // The CDK uploads a template under a hash, and notes its file beside it.
        let unresolved = Unresolved::of(url);
        let path = declared["Metadata"]["aws:asset:path"]
            .as_str()
            .or(url.as_str())
            .or(unresolved.as_ref().map(|unresolved| unresolved.ends().1));
        let source = self.template_at(path?)?;
        let mut around = std::iter::successors(Some(parent), |stack| Some(self[*stack].parent.as_ref()?.0));
        if around.any(|stack| std::ptr::eq(self[stack].source, source)) {
            return None;
        }
        if self.stacks.len() >= MAX_STACKS {
            let error = Error::new(format!("{}: the templates nest more than {MAX_STACKS} stacks", source.file));
            self.past_limit = Some(error.help("CloudFormation would refuse them too"));
            return None;
        }
        let prefix = self[parent].address_of(id) + "/";
        Some(self.add(source, Some((parent, id.into())), prefix))
    }

    /// The value that a stack's parameter is given, by the user or by the stack that it is nested in.
    pub fn given_to(&mut self, stack: StackId, name: &str) -> Option<Resolved<String>> {
        let given = self.given.get(name).cloned().map(Ok);
        let Some((parent, id)) = self[stack].parent.clone() else {
            // Each stack has its own name, and the one that the user gives is taken to be that of the stack with the
            // group.
            let has_group =
                |stack: &Stack<'_>| members(&stack.template["Resources"]).any(|(_, it)| it["Type"] == GROUP);
            let is_for_another_stack = name == STACK_NAME
                && given.is_some()
                && !has_group(&self[stack])
                && self.stacks.iter().any(|it| it.parent.is_none() && has_group(it));
            return given.filter(|_| !is_for_another_stack);
        };
        let is_for_outer_stack = self.outer_parameters.contains(name) || [STACK_NAME, "AWS::StackId"].contains(&name);
        if given.is_some() && !is_for_outer_stack {
            return given;
        }
        if let Some(passed) = self[stack].passed.get(name) {
            return passed.clone();
        }
        let template = self[parent].template.clone();
        let all = &template["Resources"][id]["Properties"]["Parameters"];
        let value = match call_in(all) {
            Some(_) if !name.starts_with("AWS::") => self.within(parent).known(all).map(|all| all[name].clone()),
            _ => self.within(parent).known(&all[name]),
        };
        // What a parent passes for a parameter that is kept in SSM is the name to look up, not the value.
        let is_passed = value != Ok(Value::Null) && !is_kept_in_ssm(&self[stack].template["Parameters"][name]);
        let passed = is_passed.then(|| text_of(&value?));
        self[stack].passed.insert(name.into(), passed.clone());
        passed
    }

    /// The one template whose file's path has the most of its end in common with `path`.
    fn template_at(&self, path: &str) -> Option<&'a Template> {
        let path = path.split('?').next()?;
        let in_common = |template: &Template| {
            template.file.rsplit(['/', '\\']).zip(path.rsplit('/')).take_while(|(ours, theirs)| ours == theirs).count()
        };
        let most = self.templates.iter().map(in_common).max().filter(|most| *most > 0)?;
        let mut nearest = self.templates.iter().filter(|template| in_common(template) == most);
        nearest.next().filter(|_| nearest.next().is_none())
    }

    /// The condition that is false for this stack or one around it, with the stack that has the condition.
    pub fn switched_off_by(&mut self, stack: StackId) -> Option<(StackId, Value)> {
        let (parent, id) = self[stack].parent.clone()?;
        let declared = self[parent].template["Resources"][id].clone();
        let is_off = self.within(parent).exists(&declared) == Ok(false);
        if is_off { Some((parent, declared)) } else { self.switched_off_by(parent) }
    }

    pub fn output_of_nested(&mut self, parent: StackId, id: &str, output: &str) -> Resolved<Value> {
        let stack = self.nested(parent, id)?;
        self.output(stack, output)
    }

    pub fn output(&mut self, stack: StackId, name: &str) -> Resolved<Value> {
        if let Some(value) = self[stack].outputs.get(name) {
            return value.clone();
        }
        let (file, template) = (&self[stack].source.file, self[stack].template.clone());
        let fault = |fault: &str| Unresolved::from(format!("is output {} of {file}, which {fault}", excerpt(name)));
        let declared = template["Outputs"].get(name).ok_or_else(|| fault("is not defined"))?;
        self[stack].outputs.insert(name.into(), Err(fault("rests on itself")));
        let value = known(self.within(stack).value(&declared["Value"]));
        self[stack].outputs.insert(name.into(), value.clone());
        value
    }
}

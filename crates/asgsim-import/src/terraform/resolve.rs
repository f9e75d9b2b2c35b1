//! Follows an expression's references through variables, outputs, `count` and `for_each` to the resources at their end.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::Value;

use super::address::{Key, Step, split_key, steps};
use super::link::Link;
use super::plan::{Block, BlockName, Instance, InstanceId, Keyed, ModuleId, Plan, key_of};
use super::referents::{Candidates, Referents};
use crate::json::{entries, members};

/// The most references that are followed in a row. Modules may pass a value along a chain of any length.
const MAX_DEPTH: usize = 100;

/// Where an expression stands.
#[derive(Clone, Copy)]
struct Scope<'a> {
    module: ModuleId,
    /// The resource or module call around it, with the key of that block's instance, if it has `count` or `for_each`.
    repeated: Option<(Block<'a>, Key<'a>)>,
}

impl<'a> Scope<'a> {
    fn of(instance: &Instance<'a>) -> Self {
        Self { module: instance.module, repeated: instance.key.map(|key| (Block::Resource(instance.block), key)) }
    }
}

/// What is resolved once in a module, however many of its resources ask.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source<'a> {
    Variable(&'a str),
    Output(&'a str),
    Whole(Block<'a>),
    ForEach(Block<'a>),
    Locals,
}

pub(super) struct Resolver<'p, 'a> {
    plan: &'p Plan<'a>,
    resolved: BTreeMap<(ModuleId, Source<'a>, Link), Referents<'a>>,
    keys: BTreeMap<(ModuleId, Block<'a>), BTreeSet<Key<'a>>>,
    depth: usize,
}

impl<'p, 'a> Resolver<'p, 'a> {
    pub fn new(plan: &'p Plan<'a>) -> Self {
        Self { plan, resolved: BTreeMap::new(), keys: BTreeMap::new(), depth: 0 }
    }

    /// What an argument of `instance` may name. One in a dynamic block has no `expression`, and may use `each.value`.
    pub fn argument(&mut self, instance: &Instance<'a>, expression: &'a Value, link: Link) -> Referents<'a> {
        let scope = Scope::of(instance);
        if !expression.is_null() {
            return self.expression(expression, scope, link);
        }
        let locals = self.source(scope.module, Source::Locals, link);
        self.paired(&locals.candidates, scope, &[])
            .map_or(locals.clone(), |candidates| Referents { candidates, ..locals })
    }

    /// What an argument of `instance` may name, other than by way of a local value.
    pub fn named_openly(&mut self, instance: &Instance<'a>, expression: &'a Value, link: Link) -> BTreeSet<InstanceId> {
        let whole = self.argument(instance, expression, link);
        if !whole.is_opaque {
            return whole.candidates.members.clone();
        }
        let parts = outermost(expression).into_iter().map(|it| self.reference(&it, Scope::of(instance), link));
        parts
            .filter(|part| !part.is_opaque)
            .flat_map(|part| &part.candidates.members & &whole.candidates.members)
            .collect()
    }

    fn expression(&mut self, expression: &'a Value, scope: Scope<'a>, link: Link) -> Referents<'a> {
        if let Some(value) = expression.get("constant_value") {
            return Referents::constant(value);
        }
        let references = outermost(expression);
        let mut parts: Vec<_> = references.iter().map(|reference| self.reference(reference, scope, link)).collect();
        // Beside the whole of a repeated resource, a local value is there to index it, and names nothing itself.
        if parts.iter().any(|part| part.is_collection && part.candidates.members.len() > 1) {
            let locals = parts.iter_mut().filter(|part| part.is_opaque && !part.is_collection);
            locals.for_each(|part| part.candidates = Rc::default());
        }
        if references.iter().any(|reference| is_of_the_instance(reference)) {
            parts = self.pick_by_key(references.into_iter().zip(parts).collect(), scope);
        }
        Referents::union(parts)
    }

    /// Narrows the parts of an expression that uses `count` or `each` to what this instance's key picks.
    fn pick_by_key(&mut self, parts: Vec<(Vec<Step<'a>>, Referents<'a>)>, scope: Scope<'a>) -> Vec<Referents<'a>> {
        let (mut named_keys, mut is_key_plain) = (Vec::new(), true);
        for (reference, part) in &parts {
            let is_data = part.is_empty() && !part.constant.is_some_and(Value::is_boolean);
            match reference.as_slice() {
                [Step::Name("each"), Step::Name("key")] => named_keys.extend(scope.repeated.map(|(_, key)| key)),
                [Step::Name("each"), ..] if part.constant.is_some() => {
                    named_keys.extend(part.constant.and_then(key_of))
                }
                [Step::Name("count" | "each"), _] => {}
                // The index may come of this, as in `groups[each.value.group]` or `groups[var.order[count.index]]`.
                _ => is_key_plain &= !(is_data && part.is_choice),
            }
        }
        let (mut picked, mut has_paired) = (Vec::new(), false);
        let (keys, others): (Vec<_>, Vec<_>) =
            parts.into_iter().partition(|(it, part)| is_of_the_instance(it) && part.is_empty());
        for (_, mut part) in others {
            match self.paired(&part.candidates, scope, &named_keys).filter(|_| is_key_plain) {
                Some(candidates) => (part.candidates, part.is_collection, has_paired) = (candidates, false, true),
                None => part.is_choice |= part.candidates.members.len() > 1,
            }
            picked.push(part);
        }
        // A key that selected an entry is resolved. An unused key, or a boolean, may still select or drop entries.
        let left = keys.into_iter().filter(|(_, key)| !has_paired || key.constant.is_some_and(Value::is_boolean));
        picked.extend(left.map(|(_, key)| Referents { is_choice: true, ..key }));
        if !has_paired {
            picked.iter_mut().for_each(|part| part.is_choice = true);
        }
        picked
    }

    /// The members of `candidates` under the key that the expression names or, if the keys pair up, under the scope's own.
    fn paired(
        &mut self,
        candidates: &Candidates<'a>,
        scope: Scope<'a>,
        named_keys: &[Key<'a>],
    ) -> Option<Rc<Candidates<'a>>> {
        let (plan, (block, own)) = (self.plan, scope.repeated?);
        let named: BTreeMap<_, _> =
            named_keys.iter().filter_map(|key| Some((key, candidates.with_key(*key, plan)?))).collect();
        if !named.is_empty() {
            return named.values().next().filter(|_| named.len() == 1).cloned();
        }
        let module = plan.module(scope.module);
        let keys = self.keys.entry((scope.module, block)).or_insert_with(|| match block {
            Block::Resource(name) => module.resources[&name].keys().flatten().copied().collect(),
            Block::Call(name) => module.calls[name].keys().flatten().copied().collect(),
        });
        candidates.with_key(own, plan).filter(|_| candidates.pairs_with((scope.module, block), keys, plan))
    }

    fn reference(&mut self, reference: &[Step<'a>], scope: Scope<'a>, link: Link) -> Referents<'a> {
        let [Step::Name(first), Step::Name(second), rest @ ..] = reference else { return Referents::default() };
        let (plan, module) = (self.plan, scope.module);
        match (*first, *second, rest) {
            ("each", "value", _) => self.each_value(scope, link).part(rest, plan),
            ("count" | "each", ..) => Referents::default(),
            ("path" | "terraform", ..) => Referents { is_choice: true, ..Referents::default() },
            ("var", name, _) => self.source(module, Source::Variable(name), link).part(rest, plan),
            ("local", ..) => self.source(module, Source::Locals, link).part(rest, plan),
            ("module", call, _) => self.call(module, call, rest, link),
            ("data", type_name, [Step::Name(name), rest @ ..]) => {
                self.resource(module, BlockName { is_data: true, type_name, name }, rest, link)
            }
            (type_name, name, _) => self.resource(module, BlockName { is_data: false, type_name, name }, rest, link),
        }
    }

    fn each_value(&mut self, scope: Scope<'a>, link: Link) -> Referents<'a> {
        let Some((block, key)) = scope.repeated else { return Referents::default() };
        let all = self.source(scope.module, Source::ForEach(block), link);
        match (all.constant, key) {
            // A `for` expression may have made other keys, and then the constant says nothing of this one.
            (Some(Value::Object(map)), Key::Text(key)) if map.contains_key(key) => Referents::constant(&map[key]),
            _ => Referents { constant: None, is_collection: false, rests_on_unknown: false, ..all },
        }
    }

    fn call(&mut self, module: ModuleId, call: &'a str, rest: &[Step<'a>], link: Link) -> Referents<'a> {
        let Some(instances) = self.plan.module(module).calls.get(call) else { return Referents::default() };
        match pick(instances, rest) {
            (Some(called), [output, rest @ ..]) => match output.as_key() {
                Key::Text(output) => self.source(called, Source::Output(output), link).part(rest, self.plan),
                Key::Index(_) => Referents::default(),
            },
            (Some(called), []) => self.any_output(called, link),
            (None, []) => self.source(module, Source::Whole(Block::Call(call)), link),
            (None, _) => Referents::default(),
        }
    }

    /// A plan does not say which output follows an index that is worked out, as in `module.pools[each.key].name`.
    fn any_output(&mut self, module: ModuleId, link: Link) -> Referents<'a> {
        let names = members(&self.plan.module(module).configuration["outputs"]);
        let outputs = names.map(|(name, _)| self.source(module, Source::Output(name), link));
        let all = Referents::union(outputs.filter(|output| !output.is_empty()).collect());
        Referents { is_collection: false, is_choice: all.is_choice || all.candidates.members.len() > 1, ..all }
    }

    fn resource(&mut self, module: ModuleId, block: BlockName<'a>, rest: &[Step<'a>], link: Link) -> Referents<'a> {
        let Some(instances) = self.plan.module(module).resources.get(&block) else { return Referents::default() };
        match pick(instances, rest) {
            (Some(id), attributes) => self.instance(id, attributes.first(), link),
            (None, []) => self.source(module, Source::Whole(Block::Resource(block)), link),
            (None, _) => Referents::default(),
        }
    }

    fn instance(&self, id: InstanceId, attribute: Option<&Step<'a>>, link: Link) -> Referents<'a> {
        let instance = self.plan.instance(id);
        if link.can_name(instance) {
            return Referents { candidates: Rc::new([id].into_iter().collect()), ..Referents::default() };
        }
        let is_unknown = match attribute {
            Some(Step::Name(name)) => instance.unknown()[name] == true,
            _ => instance.is_pending(),
        };
        // A known value may be a condition or a key, and so may choose among the candidates. An ARN that is unknown
        // until apply only adds an entry.
        let rests_on_unknown = is_unknown && link.can_come_from(instance);
        Referents { is_choice: !is_unknown || rests_on_unknown, rests_on_unknown, ..Referents::default() }
    }

    fn source(&mut self, module: ModuleId, source: Source<'a>, link: Link) -> Referents<'a> {
        if let Some(resolved) = self.resolved.get(&(module, source, link)) {
            return resolved.clone();
        }
        let unresolved = Referents { is_choice: true, rests_on_unknown: true, ..Referents::default() };
        if self.depth == MAX_DEPTH {
            return unresolved;
        }
        // Two modules may take each other's outputs, and then the search comes back here.
        self.resolved.insert((module, source, link), unresolved);
        self.depth += 1;
        let resolved = self.referents(module, source, link);
        self.depth -= 1;
        self.resolved.insert((module, source, link), resolved.clone());
        resolved
    }

    fn referents(&mut self, id: ModuleId, source: Source<'a>, link: Link) -> Referents<'a> {
        let (module, scope) = (self.plan.module(id), Scope { module: id, repeated: None });
        match source {
            Source::Variable(name) => self.variable(id, name, link),
            Source::Output(name) => self.expression(&module.configuration["outputs"][name]["expression"], scope, link),
            Source::ForEach(Block::Resource(name)) => {
                self.expression(&module.block(name)["for_each_expression"], scope, link)
            }
            Source::ForEach(Block::Call(name)) => {
                self.expression(&module.configuration["module_calls"][name]["for_each_expression"], scope, link)
            }
            Source::Whole(block) => {
                let parts = match block {
                    Block::Resource(name) => {
                        module.resources[&name].values().map(|id| self.instance(*id, None, link)).collect()
                    }
                    Block::Call(name) => module.calls[name].values().map(|id| self.any_output(*id, link)).collect(),
                };
                Referents { is_collection: true, ..Referents::union(parts) }
            }
            Source::Locals => self.locals(id, link),
        }
    }

    fn variable(&mut self, id: ModuleId, name: &'a str, link: Link) -> Referents<'a> {
        let module = self.plan.module(id);
        let default = &module.configuration["variables"][name]["default"];
        let Some((caller, call, key)) = module.caller else {
            return Referents::constant(self.plan.variables[name].get("value").unwrap_or(default));
        };
        match self.plan.module(caller).configuration["module_calls"][call]["expressions"].get(name) {
            Some(given) => self.expression(
                given,
                Scope { module: caller, repeated: key.map(|key| (Block::Call(call), key)) },
                link,
            ),
            None => Referents::constant(default),
        }
    }

    /// What a module's local values can name: its resources, those of the modules that it calls, and what its variables
    /// are given. Nearly every module gets some local value of its caller's, so those count only if nothing else does.
    fn locals(&mut self, id: ModuleId, link: Link) -> Referents<'a> {
        let opaque = |candidates| Referents { candidates, is_choice: true, is_opaque: true, ..Referents::default() };
        let own = opaque(Rc::new(self.resources_within(id, link).into_iter().collect()));
        self.resolved.insert((id, Source::Locals, link), own.clone());
        let names = members(&self.plan.module(id).configuration["variables"]);
        let (from_callers_locals, mut direct): (Vec<_>, Vec<_>) =
            names.map(|(name, _)| self.source(id, Source::Variable(name), link)).partition(|given| given.is_opaque);
        direct.push(own);
        let direct = Referents::union(direct);
        opaque(if direct.is_empty() { Referents::union(from_callers_locals).candidates } else { direct.candidates })
    }

    fn resources_within(&self, id: ModuleId, link: Link) -> Vec<InstanceId> {
        let (mut found, mut modules) = (Vec::new(), vec![id]);
        while let Some(module) = modules.pop().map(|id| self.plan.module(id)) {
            let instances = module.resources.values().flat_map(BTreeMap::values).copied();
            found.extend(instances.filter(|id| link.can_name(self.plan.instance(*id))));
            modules.extend(module.calls.values().flat_map(BTreeMap::values));
        }
        found
    }
}

/// Whether a reference is to `count` or `each`.
fn is_of_the_instance(reference: &[Step<'_>]) -> bool {
    matches!(reference.first(), Some(Step::Name("count" | "each")))
}

/// The instance that the steps after a block's name pick, and the steps that are left. If none are, it is the whole.
fn pick<'s, 'a, T: Copy>(instances: &Keyed<'a, T>, steps: &'s [Step<'a>]) -> (Option<T>, &'s [Step<'a>]) {
    match (instances.get(&None), steps.split_first()) {
        (Some(single), _) => (Some(*single), split_key(steps).1),
        (None, Some((first, rest))) => match instances.get(&Some(first.as_key())) {
            Some(picked) => (Some(*picked), rest),
            None if first.key().is_some() => (None, steps),
            None => (None, &[]),
        },
        (None, None) => (None, steps),
    }
}

/// An expression's references. Terraform lists `a.b[0]` and `a.b` along with `a.b[0].id`, and only that one is kept.
fn outermost(expression: &Value) -> Vec<Vec<Step<'_>>> {
    let all: BTreeSet<_> = entries(&expression["references"]).iter().filter_map(Value::as_str).map(steps).collect();
    let next = all.iter().skip(1).map(Some).chain([None]);
    let is_whole = |(one, next): &(&Vec<_>, Option<&Vec<_>>)| next.is_none_or(|next| !next.starts_with(one));
    all.iter().zip(next).filter(is_whole).map(|(one, _)| one.clone()).collect()
}

//! The modules and resources of a plan or state, each beside its block in the configuration.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::address::{Key, Step, split_key, steps};
use crate::json::{entries, members};

/// A place in [`Plan::instances`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct InstanceId(usize);

/// A place in [`Plan::modules`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ModuleId(usize);

/// The instances of one resource or module call. One with neither `count` nor `for_each` has no key.
pub(super) type Keyed<'a, T> = BTreeMap<Option<Key<'a>>, T>;

/// What a block is called within its module.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BlockName<'a> {
    pub is_data: bool,
    pub type_name: &'a str,
    pub name: &'a str,
}

/// One instance of a resource or a data source.
pub(super) struct Instance<'a> {
    pub address: String,
    /// The same, taken apart.
    pub path: Vec<Step<'a>>,
    pub module: ModuleId,
    pub block: BlockName<'a>,
    pub key: Option<Key<'a>>,
    pub values: &'a Value,
    /// Its entry's `change` in a plan's `resource_changes`.
    pub change: &'a Value,
    sensitive: [&'a Value; 3],
}

impl<'a> Instance<'a> {
    /// Shaped like `values`, with `true` for each that is unknown until apply.
    pub fn unknown(&self) -> &'a Value {
        &self.change["after_unknown"]
    }

    /// Likewise for the values that are sensitive. The values may say so, and so may either side of the change.
    pub fn sensitive(&self) -> [&'a Value; 3] {
        self.sensitive
    }

    /// Whether the plan creates it, perhaps in place of another.
    pub fn is_new(&self) -> bool {
        entries(&self.change["actions"]).iter().any(|action| action == "create")
    }

    /// Whether a reference to it can be unknown until apply.
    pub fn is_pending(&self) -> bool {
        ["id", "arn", "name", "latest_version"].iter().any(|key| self.unknown()[key] == true)
    }

    /// Its id, its name and its address, by any of which a group may know it.
    pub fn names(&self) -> impl Iterator<Item = String> {
        ["id", "name"].iter().filter_map(|key| self.shown(key)).chain([self.address.as_str()]).map(String::from)
    }

    /// An attribute's text, if it is known and may be copied.
    pub fn shown(&self, key: &str) -> Option<&'a str> {
        let is_hidden = self.sensitive().iter().any(|mask| mask[key] == true);
        self.values[key].as_str().filter(|text| !text.is_empty() && !is_hidden)
    }
}

/// One instance of a module.
pub(super) struct Module<'a> {
    /// The module that calls it, and the call's name and key. The root has none.
    pub caller: Option<(ModuleId, &'a str, Option<Key<'a>>)>,
    /// Its part of the configuration, which a state lacks.
    pub configuration: &'a Value,
    pub resources: BTreeMap<BlockName<'a>, Keyed<'a, InstanceId>>,
    pub calls: BTreeMap<&'a str, Keyed<'a, ModuleId>>,
    blocks: BTreeMap<BlockName<'a>, &'a Value>,
}

impl<'a> Module<'a> {
    fn new(caller: Option<(ModuleId, &'a str, Option<Key<'a>>)>, configuration: &'a Value) -> Self {
        let named = |block: &'a Value| {
            let (type_name, name) = (block["type"].as_str()?, block["name"].as_str()?);
            Some((BlockName { is_data: block["mode"] == "data", type_name, name }, block))
        };
        let blocks = entries(&configuration["resources"]).iter().filter_map(named).collect();
        Self { caller, configuration, resources: BTreeMap::new(), calls: BTreeMap::new(), blocks }
    }

    /// A resource's block in the configuration.
    pub fn block(&self, name: BlockName<'a>) -> &'a Value {
        self.blocks.get(&name).copied().unwrap_or(&Value::Null)
    }
}

/// What can have a `count` or `for_each`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Block<'a> {
    Resource(BlockName<'a>),
    Call(&'a str),
}

pub(super) struct Plan<'a> {
    /// The values that the root module's variables were given.
    pub variables: &'a Value,
    /// Whether it holds the state before the plan, in which nothing changes.
    is_prior: bool,
    instances: Vec<Instance<'a>>,
    modules: Vec<Module<'a>>,
}

impl<'a> Plan<'a> {
    fn without_resources(output: &'a Value, is_prior: bool) -> Self {
        let root = Module::new(None, &output["configuration"]["root_module"]);
        Self { variables: &output["variables"], is_prior, instances: Vec::new(), modules: vec![root] }
    }

    /// The resources of a plan as they are before it is applied.
    pub fn prior_state(output: &'a Value) -> Self {
        let mut plan = Self::without_resources(output, true);
        plan.add_all(&output["prior_state"]["values"]["root_module"], &changes(output), |_| true);
        plan.add_modules_without_resources();
        plan
    }

    pub fn new(output: &'a Value) -> Self {
        let (mut plan, changes) = (Self::without_resources(output, false), changes(output));
        plan.add_all(&output.get("planned_values").unwrap_or(&output["values"])["root_module"], &changes, |_| true);
        // Data sources that were read for the plan are only in the state before it.
        plan.add_all(&output["prior_state"]["values"]["root_module"], &changes, |resource| resource["mode"] == "data");
        plan.add_modules_without_resources();
        plan
    }

    pub fn instances(&self) -> impl Iterator<Item = &Instance<'a>> {
        self.instances.iter()
    }

    pub fn instance(&self, id: InstanceId) -> &Instance<'a> {
        &self.instances[id.0]
    }

    pub fn module(&self, id: ModuleId) -> &Module<'a> {
        &self.modules[id.0]
    }

    fn add_all(&mut self, module: &'a Value, changes: &BTreeMap<&str, &'a Value>, is_wanted: fn(&Value) -> bool) {
        let parent = module["address"].as_str().unwrap_or_default();
        let is_live = |resource: &&Value| is_wanted(resource) && resource.get("deposed_key").is_none();
        for resource in entries(&module["resources"]).iter().filter(is_live) {
            self.add(resource, parent, changes);
        }
        entries(&module["child_modules"]).iter().for_each(|child| self.add_all(child, changes, is_wanted));
    }

    fn add(&mut self, resource: &'a Value, parent: &'a str, changes: &BTreeMap<&str, &'a Value>) {
        let Some(stated) = resource["address"].as_str() else { return };
        let (mut address, mut path) = (stated.to_owned(), steps(stated));
        // Terraform 0.12's states leave the module and the key out of an address.
        if !parent.is_empty() && !stated.starts_with("module.") {
            (address, path) = (format!("{parent}.{stated}"), [steps(parent), path].concat());
        }
        if let Some(index) = resource.get("index").filter(|_| !stated.ends_with(']')) {
            address += &format!("[{index}]");
            path.extend(key_of(index).map(Step::Key));
        }
        let (mut module, mut rest) = (ModuleId(0), path.as_slice());
        while let [Step::Name("module"), Step::Name(call), after @ ..] = rest {
            let (key, after) = split_key(after);
            (module, rest) = (self.called(module, call, key), after);
        }
        let rest = rest.strip_prefix(&[Step::Name("data")]).unwrap_or(rest);
        let [Step::Name(type_name), Step::Name(name), after @ ..] = rest else { return };
        let (block, key) = (BlockName { is_data: resource["mode"] == "data", type_name, name }, split_key(after).0);
        let id = InstanceId(self.instances.len());
        if *self.modules[module.0].resources.entry(block).or_default().entry(key).or_insert(id) == id {
            let change = changes.get(address.as_str()).copied().unwrap_or(&Value::Null);
            let before = if self.is_prior { &change["before_sensitive"] } else { &Value::Null };
            let (values, sensitive) =
                (&resource["values"], [&resource["sensitive_values"], &change["after_sensitive"], before]);
            let change = if self.is_prior { &Value::Null } else { change };
            self.instances.push(Instance { address, path, module, block, key, values, change, sensitive });
        }
    }

    /// An instance of a module that `caller` calls, which is added if it is new.
    fn called(&mut self, caller: ModuleId, call: &'a str, key: Option<Key<'a>>) -> ModuleId {
        let new = ModuleId(self.modules.len());
        let Module { calls, configuration, .. } = &mut self.modules[caller.0];
        let (id, configuration) = (*calls.entry(call).or_default().entry(key).or_insert(new), *configuration);
        if id == new {
            let configuration = &configuration["module_calls"][call]["module"];
            self.modules.push(Module::new(Some((caller, call, key)), configuration));
        }
        id
    }

    /// A module that only passes values on is not among the planned ones. One that is repeated may have no instances.
    fn add_modules_without_resources(&mut self) {
        let mut next = 0;
        while let Some(Module { configuration, calls, .. }) = self.modules.get(next) {
            let is_single =
                |call: &Value| ["count_expression", "for_each_expression"].iter().all(|it| call[it].is_null());
            let single = members(&configuration["module_calls"]).filter(|(_, call)| is_single(call));
            let absent: BTreeSet<_> =
                single.map(|(name, _)| name.as_str()).filter(|name| !calls.contains_key(name)).collect();
            for call in absent {
                self.called(ModuleId(next), call, None);
            }
            next += 1;
        }
    }
}

/// Each resource's `change`, by its address.
fn changes(output: &Value) -> BTreeMap<&str, &Value> {
    let changes = entries(&output["resource_changes"]).iter().filter(|change| change.get("deposed").is_none());
    changes.filter_map(|change| Some((change["address"].as_str()?, &change["change"]))).collect()
}

/// The key that a number or a text stands for.
pub(super) fn key_of(value: &Value) -> Option<Key<'_>> {
    value.as_str().map(Key::Text).or_else(|| value.as_u64()?.try_into().ok().map(Key::Index))
}

//! The resources that an expression may name, and the ways in which that set is narrowed.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::Value;

use super::address::{Key, Step};
use super::plan::{Block, InstanceId, ModuleId, Plan};

/// What is known of an expression's value. A plan lists what an expression refers to, but not what it does with that.
#[derive(Clone, Default)]
pub(super) struct Referents<'a> {
    pub candidates: Rc<Candidates<'a>>,
    /// The value, if the expression is a constant or only passes one on.
    pub constant: Option<&'a Value>,
    /// Whether the value is the whole of one resource or module call, so that an index picks by its keys.
    pub is_collection: bool,
    /// Whether the value may name only some of the candidates, or none.
    pub is_choice: bool,
    /// Whether it passes through a local value or a dynamic block, of which a plan shows nothing.
    pub is_opaque: bool,
    /// Whether something other than a variable that is true decides if the candidates are named at all.
    pub is_conditional: bool,
    /// Whether a variable that is false takes part, and so may well leave the candidates out.
    pub has_false_switch: bool,
    /// Whether it rests on a value outside the candidates that is unknown until apply.
    pub rests_on_unknown: bool,
}

/// A set of instances. Thousands of resources may share one, so what is worked out about it is kept.
#[derive(Default)]
pub(super) struct Candidates<'a> {
    pub members: BTreeSet<InstanceId>,
    by_key: OnceCell<BTreeMap<Option<Key<'a>>, Rc<Self>>>,
    pending: OnceCell<Rc<Self>>,
    addresses: OnceCell<Rc<BTreeSet<String>>>,
    /// Whether it has the same keys as each block that has asked.
    same_keys: RefCell<BTreeMap<(ModuleId, Block<'a>), bool>>,
}

impl FromIterator<InstanceId> for Candidates<'_> {
    fn from_iter<T: IntoIterator<Item = InstanceId>>(members: T) -> Self {
        Self { members: members.into_iter().collect(), ..Self::default() }
    }
}

impl<'a> Candidates<'a> {
    pub fn only(&self) -> Option<InstanceId> {
        self.members.first().copied().filter(|_| self.members.len() == 1)
    }

    /// The members that a reference which is unknown until apply can name.
    pub fn pending(&self, plan: &Plan<'a>) -> &Rc<Self> {
        let pending = || self.members.iter().copied().filter(|id| plan.instance(*id).is_pending()).collect();
        self.pending.get_or_init(|| Rc::new(pending()))
    }

    pub fn addresses(&self, plan: &Plan<'a>) -> Rc<BTreeSet<String>> {
        let addresses = || self.members.iter().map(|id| plan.instance(*id).address.clone()).collect();
        self.addresses.get_or_init(|| Rc::new(addresses())).clone()
    }

    /// The members by the first key that tells them apart, which is their own or that of a module around them.
    fn by_key(&self, plan: &Plan<'a>) -> &BTreeMap<Option<Key<'a>>, Rc<Self>> {
        self.by_key.get_or_init(|| {
            let paths: Vec<_> = self.members.iter().map(|id| &plan.instance(*id).path).collect();
            let shared_with = |path: &&Vec<_>| paths[0].iter().zip(*path).take_while(|(a, b)| a == b).count();
            let shared = paths.iter().map(shared_with).min().unwrap_or(0);
            let mut by_key = BTreeMap::<_, Self>::new();
            for (id, path) in self.members.iter().zip(&paths) {
                let key = match self.only() {
                    Some(_) => path.iter().rev().find_map(|step| step.key()),
                    None => path[shared..].iter().find_map(|step| step.key()),
                };
                by_key.entry(key).or_default().members.insert(*id);
            }
            by_key.into_iter().map(|(key, candidates)| (key, Rc::new(candidates))).collect()
        })
    }

    pub fn with_key(&self, key: Key<'a>, plan: &Plan<'a>) -> Option<Rc<Self>> {
        self.by_key(plan).get(&Some(key)).cloned()
    }

    /// Whether its keys pair up one to one with these. Names pair up beside members that have other kinds of key, but
    /// any two resources with a `count` share their first indexes, so those must account for every member.
    pub fn pairs_with(&self, block: (ModuleId, Block<'a>), keys: &BTreeSet<Key<'a>>, plan: &Plan<'a>) -> bool {
        *self.same_keys.borrow_mut().entry(block).or_insert_with(|| {
            let are_names = matches!(keys.first(), Some(Key::Text(_)));
            let own = self.by_key(plan).keys().filter(|key| !are_names || matches!(key, Some(Key::Text(_))));
            own.copied().eq(keys.iter().copied().map(Some))
        })
    }

    /// The entry that `step` picks from the whole of a resource or module call.
    fn entry(&self, step: Step<'a>, plan: &Plan<'a>) -> Option<Rc<Self>> {
        self.with_key(step.as_key(), plan).or_else(|| match step {
            // A list that is made from a map is in the order of its keys.
            Step::Key(Key::Index(place)) => self.by_key(plan).values().nth(place).cloned(),
            _ => None,
        })
    }
}

impl<'a> Referents<'a> {
    /// A constant names nothing, but one beside a reference may choose among what that names: it may be a condition, a
    /// key or a list of keys. A list that is empty or holds ARNs is there to be joined with the rest.
    pub fn constant(value: &'a Value) -> Self {
        let is_arn = |entry: &Value| entry.as_str().is_some_and(|text| text.starts_with("arn:"));
        let is_joined = value.as_array().is_some_and(|entries| entries.iter().all(is_arn));
        Self { constant: Some(value), is_choice: !is_joined, has_false_switch: value == false, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.candidates.members.is_empty()
    }

    fn may_be_a_condition(&self) -> bool {
        (self.is_opaque || (self.is_empty() && self.is_choice)) && self.constant != Some(&Value::Bool(true))
    }

    /// What an expression that is made of these parts may name.
    pub fn union(parts: Vec<Self>) -> Self {
        if let [only] = parts.as_slice() {
            return only.clone();
        }
        let any = |flag: fn(&Self) -> bool| parts.iter().any(flag);
        let mut naming: Vec<_> = parts.iter().filter(|part| !part.is_empty()).collect();
        naming.dedup_by(|one, other| Rc::ptr_eq(&one.candidates, &other.candidates));
        let (candidates, is_collection) = match naming.as_slice() {
            [only] => (only.candidates.clone(), only.is_collection),
            several => {
                (Rc::new(several.iter().flat_map(|part| part.candidates.members.iter().copied()).collect()), false)
            }
        };
        Self {
            candidates,
            constant: None,
            is_collection,
            is_choice: any(|part| part.is_choice),
            is_opaque: any(|part| part.is_opaque),
            is_conditional: any(|part| part.is_conditional)
                || (any(|part| !part.is_empty() && !part.is_opaque) && any(Self::may_be_a_condition)),
            has_false_switch: any(|part| part.has_false_switch),
            rests_on_unknown: any(|part| part.rests_on_unknown),
        }
    }

    /// What is left after the attributes and indexes that follow a reference, as in `module.pools.arns[0]`.
    pub fn part(self, steps: &[Step<'a>], plan: &Plan<'a>) -> Self {
        steps.iter().fold(self, |whole, step| whole.step(*step, plan))
    }

    fn step(self, step: Step<'a>, plan: &Plan<'a>) -> Self {
        if let Some(whole) = self.constant {
            return Self::constant(match step.as_key() {
                Key::Index(index) => &whole[index],
                Key::Text(name) => &whole[name],
            });
        }
        // An index does not identify an entry of a list that may have been filtered or reordered.
        let is_pickable = self.is_collection && !(self.is_choice && matches!(step, Step::Key(Key::Index(_))));
        match (self.candidates.entry(step, plan).filter(|_| is_pickable), step) {
            (Some(candidates), _) => Self { candidates, is_collection: false, ..self },
            (None, Step::Name("arn" | "id" | "name")) => self,
            // The step picks one member of a composite value, so unknown values in the other members do not affect it.
            (None, _) => Self { is_collection: false, is_choice: true, rests_on_unknown: false, ..self },
        }
    }
}

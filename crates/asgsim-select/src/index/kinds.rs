//! The members of a fleet, filed in one sorted tree for each kind.

use std::collections::BTreeMap;

use super::order::Order;
use super::tree::{Forest, Tree};
use super::{Birth, Member};

/// A kind, and when its members were first seen if their births are unknown.
///
/// That time is a part of the label because it sets the bounds of a rank, and a bucket's members share their bounds.
type Label<K> = (K, Option<i64>);

#[derive(Clone, Debug)]
pub(super) struct Kinds<K> {
    pub forest: Forest,
    /// None of them is empty.
    trees: BTreeMap<Label<K>, Tree>,
}

impl<K: Ord + Clone> Kinds<K> {
    pub fn new(members: &[Option<Member<K>>], order_of: impl Fn(&K) -> Order) -> Self {
        let mut lists: BTreeMap<_, Vec<u32>> = BTreeMap::new();
        let mut forest = Forest::with_capacity(members.len());
        for (number, member) in (0..).zip(members) {
            let Some(member) = member else { continue };
            forest.set_birth(number, member.born);
            lists.entry((&member.kind, first_seen(member))).or_default().push(number);
        }
        let build = |((kind, seen), list): ((&K, _), _)| ((kind.clone(), seen), forest.build(list, order_of(kind)));
        let trees = lists.into_iter().map(build).collect();
        Self { forest, trees }
    }

    pub fn insert(&mut self, number: u32, member: &Member<K>, order_of: impl Fn(&K) -> Order) {
        let tree = self.trees.entry(label(member)).or_insert_with(|| Tree::empty(order_of(&member.kind)));
        self.forest.set_birth(number, member.born);
        self.forest.insert(tree, number);
    }

    pub fn remove(&mut self, number: u32, member: &Member<K>) {
        let label = label(member);
        let tree = self.trees.get_mut(&label).expect("a member is filed under its label");
        self.forest.remove(tree, number);
        if self.forest.len(*tree) == 0 {
            self.trees.remove(&label);
        }
    }

    /// Sorts again each kind that is not in the order asked for it.
    pub fn reorder(&mut self, order_of: impl Fn(&K) -> Order) {
        for ((kind, _), tree) in &mut self.trees {
            let order = order_of(kind);
            if order != tree.order {
                let mut members = Vec::new();
                self.forest.list(self.forest.whole(*tree), &mut members);
                *tree = self.forest.build(members, order);
            }
        }
    }

    /// Each tree, with its kind and the birth of its oldest member.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&K, Birth, Tree)> {
        self.trees.iter().map(|((kind, seen), &tree)| {
            (kind, seen.map_or_else(|| Birth::At(self.forest.earliest_birth(tree)), Birth::NoLaterThan), tree)
        })
    }
}

fn label<K: Clone>(member: &Member<K>) -> Label<K> {
    (member.kind.clone(), first_seen(member))
}

fn first_seen<K>(member: &Member<K>) -> Option<i64> {
    (!member.birth_is_known).then_some(member.born)
}

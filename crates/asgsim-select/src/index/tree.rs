//! Sorted sets of members that can be read by position, which the standard `BTreeSet` cannot.
//!
//! They are weight-balanced trees, as in Hirai and Yamamoto's "Balancing weight-balanced trees". A member is in at most
//! one tree, so all the nodes share a table that is indexed by member number, and a tree allocates nothing.

use std::cmp::Ordering;

use super::order::{Order, SortKey};

/// Stands for a missing child or root. It is beyond the end of any table.
const NONE: u32 = u32::MAX;
/// A subtree may be at most this many times as heavy as its sibling.
const MAX_IMBALANCE: usize = 3;
/// A rotation is double if the inner grandchild is at least this many times as heavy as the outer one.
const DOUBLE_ROTATION_RATIO: usize = 2;
const LEFT: usize = 0;
const RIGHT: usize = 1;

#[derive(Clone, Copy, Debug)]
struct Node {
    born: i64,
    /// The earliest birth in its subtree. Sources are ranked by their oldest instance, whatever the tree's order.
    earliest: i64,
    children: [u32; 2],
    /// The number of nodes in its subtree.
    size: u32,
}

impl Node {
    fn leaf(born: i64) -> Self {
        Self { born, earliest: born, children: [NONE; 2], size: 1 }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Tree {
    root: u32,
    pub order: Order,
}

impl Tree {
    pub fn empty(order: Order) -> Self {
        Self { root: NONE, order }
    }
}

/// The members of a subtree whose positions in it are in `start..end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Slice {
    root: u32,
    start: usize,
    end: usize,
}

impl Slice {
    pub fn len(self) -> usize {
        self.end - self.start
    }

    /// The first `len` members, and the rest.
    pub fn split_at(self, len: usize) -> (Self, Self) {
        (Self { end: self.start + len, ..self }, Self { start: self.start + len, ..self })
    }
}

/// The nodes of every tree.
#[derive(Clone, Debug)]
pub(super) struct Forest {
    nodes: Vec<Node>,
}

/// Changing trees.
impl Forest {
    pub fn with_capacity(members: usize) -> Self {
        Self { nodes: Vec::with_capacity(members) }
    }

    /// Readies a member that is in no tree to be put in one.
    pub fn set_birth(&mut self, member: u32, born: i64) {
        let member = member as usize;
        if member >= self.nodes.len() {
            self.nodes.resize(member + 1, Node::leaf(0));
        }
        self.nodes[member] = Node::leaf(born);
    }

    pub fn build(&mut self, mut members: Vec<u32>, order: Order) -> Tree {
        // Members are often numbered in the order of their births, and then no keys need to be stored.
        if !members.is_sorted_by_key(|&member| self.key(order, member)) {
            members.sort_by_cached_key(|&member| self.key(order, member));
        }
        Tree { root: self.link(&members), order }
    }

    pub fn insert(&mut self, tree: &mut Tree, member: u32) {
        tree.root = self.insert_under(tree.root, tree.order, self.key(tree.order, member));
    }

    pub fn remove(&mut self, tree: &mut Tree, member: u32) {
        tree.root = self.remove_under(tree.root, tree.order, self.key(tree.order, member));
    }

    // Each of the methods below returns the new root of the subtree that it changed.

    fn link(&mut self, sorted: &[u32]) -> u32 {
        let middle = sorted.len() / 2;
        let Some(&root) = sorted.get(middle) else { return NONE };
        let children = [self.link(&sorted[..middle]), self.link(&sorted[middle + 1..])];
        self.set_children(root, children)
    }

    fn insert_under(&mut self, root: u32, order: Order, key: SortKey) -> u32 {
        if root == NONE {
            return key.member;
        }
        let side = if key < self.key(order, root) { LEFT } else { RIGHT };
        let child = self.insert_under(self.children(root)[side], order, key);
        self.set_child(root, side, child);
        self.rebalance(root)
    }

    fn remove_under(&mut self, root: u32, order: Order, key: SortKey) -> u32 {
        if root != key.member {
            let side = if key < self.key(order, root) { LEFT } else { RIGHT };
            let child = self.remove_under(self.children(root)[side], order, key);
            self.set_child(root, side, child);
            return self.rebalance(root);
        }
        match self.children(root) {
            [NONE, child] | [child, NONE] => child,
            [left, right] => {
                let next = self.first(Slice { root: right, start: 0, end: 1 });
                let right = self.remove_under(right, order, self.key(order, next));
                self.set_children(next, [left, right]);
                self.rebalance(next)
            }
        }
    }

    fn rebalance(&mut self, root: u32) -> u32 {
        let weights = self.weights(root);
        let Some(heavy) = [LEFT, RIGHT].into_iter().find(|&side| weights[side] > MAX_IMBALANCE * weights[1 - side])
        else {
            return root;
        };
        let child = self.children(root)[heavy];
        let (inner, below) = (1 - heavy, self.weights(child));
        if below[inner] >= DOUBLE_ROTATION_RATIO * below[heavy] {
            let child = self.rotate_up(child, inner);
            self.set_child(root, heavy, child);
        }
        self.rotate_up(root, heavy)
    }

    /// Makes the child on one side the root.
    fn rotate_up(&mut self, root: u32, side: usize) -> u32 {
        let child = self.children(root)[side];
        self.set_child(root, side, self.children(child)[1 - side]);
        self.set_child(child, 1 - side, root)
    }

    fn set_child(&mut self, root: u32, side: usize, child: u32) -> u32 {
        let mut children = self.children(root);
        children[side] = child;
        self.set_children(root, children)
    }

    fn set_children(&mut self, root: u32, children: [u32; 2]) -> u32 {
        let mut node = Node { children, ..Node::leaf(self.birth(root)) };
        for child in children.iter().filter_map(|&child| self.nodes.get(child as usize)) {
            node.size += child.size;
            node.earliest = node.earliest.min(child.earliest);
        }
        self.nodes[root as usize] = node;
        root
    }
}

/// Reading trees.
impl Forest {
    pub fn len(&self, tree: Tree) -> usize {
        self.size(tree.root)
    }

    pub fn whole(&self, tree: Tree) -> Slice {
        Slice { root: tree.root, start: 0, end: self.len(tree) }
    }

    pub fn birth(&self, member: u32) -> i64 {
        self.nodes[member as usize].born
    }

    /// The tree must not be empty.
    pub fn earliest_birth(&self, tree: Tree) -> i64 {
        self.nodes[tree.root as usize].earliest
    }

    /// The slice must not be empty.
    pub fn first(&self, slice: Slice) -> u32 {
        self.pivot(slice.split_at(1).0).1
    }

    /// A slice of one member, which can be read without searching its tree.
    pub fn single(&self, member: u32) -> Slice {
        let start = self.size(self.children(member)[LEFT]);
        Slice { root: member, start, end: start + 1 }
    }

    /// Splits a slice that is not empty at the member nearest the root: those before it, itself, and those after it.
    pub fn pivot(&self, Slice { mut root, mut start, mut end }: Slice) -> (Slice, u32, Slice) {
        loop {
            let [left, right] = self.children(root);
            let position = self.size(left);
            if end <= position {
                root = left;
            } else if start > position {
                (root, start, end) = (right, start - position - 1, end - position - 1);
            } else {
                let before = Slice { root: left, start, end: position };
                return (before, root, Slice { root: right, start: 0, end: end - position - 1 });
            }
        }
    }

    /// Splits a slice into the members whose keys are at most `last`, and the rest.
    pub fn split_after(&self, slice: Slice, order: Order, last: SortKey) -> (Slice, Slice) {
        let (mut root, mut count) = (slice.root, 0);
        while root != NONE {
            let [left, right] = self.children(root);
            match self.key(order, root).cmp(&last) {
                Ordering::Greater => root = left,
                Ordering::Less | Ordering::Equal => (root, count) = (right, count + self.size(left) + 1),
            }
        }
        slice.split_at(count.clamp(slice.start, slice.end) - slice.start)
    }

    /// Appends the members of a slice, in order.
    pub fn list(&self, mut slice: Slice, members: &mut Vec<u32>) {
        while slice.len() > 0 {
            let (before, member, after) = self.pivot(slice);
            self.list(before, members);
            members.push(member);
            slice = after;
        }
    }

    pub fn key(&self, order: Order, member: u32) -> SortKey {
        order.key(member, self.birth(member))
    }

    fn children(&self, root: u32) -> [u32; 2] {
        self.nodes[root as usize].children
    }

    fn size(&self, root: u32) -> usize {
        self.nodes.get(root as usize).map_or(0, |node| node.size as usize)
    }

    fn weights(&self, root: u32) -> [usize; 2] {
        self.children(root).map(|child| self.size(child) + 1)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn assert_balanced(forest: &Forest, root: u32) {
        if root != NONE {
            // Not `Forest::weights`: the tree balances by it, so a fault there would hide itself.
            let [left, right] = forest.children(root).map(|child| forest.size(child) + 1);
            assert!(left <= MAX_IMBALANCE * right && right <= MAX_IMBALANCE * left, "{left} beside {right}");
            forest.children(root).into_iter().for_each(|child| assert_balanced(forest, child));
        }
    }

    #[test]
    fn a_tree_stays_sorted_and_balanced_whatever_the_order_of_changes() {
        const MEMBERS: u32 = 211;
        let born = |member| i64::from(member * 50 % MEMBERS);
        for (inserts, removals) in [(1, 1), (1, MEMBERS - 1), (MEMBERS - 1, 80), (105, 1), (80, 33)] {
            let (mut forest, mut tree) = (Forest::with_capacity(0), Tree::empty(Order::new(&[])));
            let mut expected = BTreeSet::new();
            let members = |stride| (0..MEMBERS).map(move |n| n * stride % MEMBERS);
            for member in members(inserts).chain(members(removals).skip(1)) {
                if expected.insert(member) {
                    forest.set_birth(member, born(member));
                    forest.insert(&mut tree, member);
                } else {
                    expected.remove(&member);
                    forest.remove(&mut tree, member);
                }
                let mut listed = Vec::new();
                forest.list(forest.whole(tree), &mut listed);
                assert!(listed.iter().eq(&expected));
                assert_eq!(Some(forest.earliest_birth(tree)), listed.into_iter().map(born).min());
                assert_balanced(&forest, tree.root);
            }
        }
    }
}

//! Names for apps and budgets, which a scenario keeps in one list and a cluster by namespace and kind.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_scenario::Name;

use crate::join::as_key;
use crate::kubernetes::objects::ObjectId;

/// A name for each of `ids`: its own, with its namespace or its kind only where that tells it from another.
pub(super) fn distinct(ids: &[&ObjectId]) -> Vec<Name> {
    let (mut by_name, mut by_namespace) = (BTreeMap::<_, usize>::new(), BTreeMap::<_, usize>::new());
    for id in ids {
        *by_name.entry(&id.name).or_default() += 1;
        *by_namespace.entry((&id.name, &id.namespace)).or_default() += 1;
    }
    // A name that needs no change is never given to another.
    let is_plain = |id: &ObjectId| by_name[&id.name] == 1 && as_key(id.name.as_str()) == id.name.as_str();
    let mut taken: BTreeSet<_> = ids.iter().filter(|id| is_plain(id)).map(|id| id.name.to_string()).collect();
    let each = ids.iter().map(|id| {
        if is_plain(id) {
            return id.name.clone();
        }
        let beside_it = by_namespace[&(&id.name, &id.namespace)];
        let namespace = (by_name[&id.name] > beside_it).then(|| id.namespace.to_string());
        let kind = (beside_it > 1).then(|| id.kind.to_lowercase());
        let name =
            as_key(&[namespace, Some(id.name.to_string()), kind].into_iter().flatten().collect::<Vec<_>>().join("-"));
        let mut numbered = [name.clone()].into_iter().chain((2..).map(|number| format!("{name}-{number}")));
        numbered.find(|name| taken.insert(name.clone())).expect("the numbers have no end").as_str().into()
    });
    each.collect()
}

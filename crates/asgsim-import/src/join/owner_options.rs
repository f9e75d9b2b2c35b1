//! What `--owner` says, checked against the files.

use std::collections::{BTreeMap, BTreeSet};

use super::choose;
use crate::description::{Description, Group};
use crate::notes::{excerpt, some_of};
use crate::{Error, Ownership};

/// The owners that each part is said to have: groups by their labels, and policies by what alarms call them.
#[derive(Default)]
pub(super) struct OwnerOptions(BTreeMap<String, BTreeSet<String>>);

impl OwnerOptions {
    /// `groups` are all that the files hold.
    pub fn new(stated: &[Ownership], groups: &[&Group], description: &Description) -> Result<Self, Error> {
        let mut options = Self::default();
        // The CLI's alarms have no address but their file, and always say what they invoke.
        let declared_alarms =
            || description.alarms.iter().filter(|it| it.address != it.file).map(|it| it.address.as_str());
        for statement @ Ownership { part, owner } in stated {
            let refusal = |cause: &str| Error::new(format!("--owner {}: {cause}", excerpt(&statement.to_string())));
            let is_meant = |address: &str| address == part || without_key(address) == part;
            let is_alarm = declared_alarms().any(is_meant);
            if !is_alarm && !description.parts_of_groups().any(is_meant) {
                // The plan may be what adds the part.
                if description.takes_prior_state {
                    continue;
                }
                let known = description.parts_of_groups().chain(declared_alarms());
                return Err(refusal("no part of a group has that address").did_you_mean(part, known));
            }
            let owners = options.0.entry(part.clone()).or_default();
            let Some(owner) = owner else { continue };
            let (kind, fitting): (_, BTreeSet<_>) = if is_alarm {
                let named =
                    description.policies.iter().filter(|it| it.address == *owner || it.item.name == owner.as_str());
                ("policy", named.filter_map(|policy| policy.item.part.arn.as_deref()).collect())
            } else {
                ("group", choose::groups_named(groups, owner).iter().map(|group| group.label().as_str()).collect())
            };
            match Vec::from_iter(fitting).as_slice() {
                [only] => _ = owners.insert((*only).into()),
                // It is a topic or the like, which a question has listed and asgsim does not import.
                [] if description.ambiguities.iter().any(|ambiguity| ambiguity.among.contains(owner)) => {}
                [] => return Err(refusal(&format!("no {kind} is named `{}`", excerpt(owner)))),
                several => {
                    let error = refusal(&format!("more than one {kind} is named `{}`", excerpt(owner)));
                    return Err(error.help(format!("give the address of one: {}", some_of(several))));
                }
            }
        }
        Ok(options)
    }

    /// What is said of one instance of a resource comes before what is said of them all.
    pub fn owners_of(&self, address: &str) -> Option<&BTreeSet<String>> {
        self.0.get(address).or_else(|| self.0.get(without_key(address)))
    }
}

fn without_key(address: &str) -> &str {
    let opening = if address.ends_with("\"]") { "[\"" } else { "[" };
    address.rsplit_once(opening).filter(|_| address.ends_with(']')).map_or(address, |(resource, _)| resource)
}

//! Works out which group each part belongs to, as far as it matters to the chosen group.
//!
//! A part that can have only one owner is joined to it. One that may or may not be the chosen group's is never guessed
//! at: the import stops, and asks for `--owner`.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_scenario::{LaunchTemplate, Name, PolicyType, ScalingPolicyKeys, Version};
use indexmap::IndexSet;

use super::owner_options::OwnerOptions;
use super::{choose, scaling};
use crate::aws::commands::shell_word;
use crate::description::{
    AmbiguousReference, Attached, Balancer, Description, FromFile, Group, GroupPart, Role, Source,
};
use crate::notes::{Notes, some_of};
use crate::{Error, Ownership};

/// Leaves in `description` no part of an unknown group, and gives `group` the balancers and template that are its own.
pub(super) fn resolve(
    description: &mut Description,
    group: &mut FromFile<Group>,
    stated: &[Ownership],
) -> Result<(), Error> {
    let others = std::mem::take(&mut description.groups);
    let groups: Vec<_> = others.iter().chain([&*group]).map(|found| &found.item).collect();
    let options = OwnerOptions::new(stated, &groups, description)?;
    let ambiguities = std::mem::take(&mut description.ambiguities);
    let mut by_holder = BTreeMap::<_, Vec<_>>::new();
    ambiguities.iter().for_each(|ambiguity| by_holder.entry(ambiguity.holder.as_str()).or_default().push(ambiguity));
    let mut resolver = OwnerResolver {
        group: &*group,
        others: &others,
        options,
        ambiguities: by_holder,
        questions: Questions::default(),
    };

    resolver.parts(&mut description.hooks);
    resolver.parts(&mut description.policies);
    resolver.parts(&mut description.schedules);
    resolver.parts(&mut description.forecasts);
    resolver.parts(&mut description.pools);
    // The output for a group with no pool says nothing, so it does not matter whose it is.
    let has_pool = |file: &str| description.pools.iter().any(|pool| pool.file == file);
    description.pooled.retain(|page| page.item.part.iter().flatten().next().is_some() || has_pool(&page.file));
    resolver.parts(&mut description.pooled);
    resolver.parts(&mut description.attachments);
    resolver.parts(&mut description.ecs.providers);
    resolver.alarms(description);
    let mut notes = Notes::default();
    let (attached, source) = (resolver.balancers(description, &mut notes), resolver.launch_source(description));
    if let Some(refusal) = resolver.questions.refusal() {
        return Err(refusal);
    }
    group.item.attached = attached;
    group.notes.append(notes);
    if let Some(name) = source {
        let settings = &mut group.item.settings;
        (settings.launch_template, settings.launch_configuration) =
            (Some(Some(LaunchTemplate { name, version: Version::Latest })), None);
    }
    Ok(())
}

/// What the files leave open.
#[derive(Default)]
struct Questions {
    /// The parts whose owners are not known.
    parts: IndexSet<String>,
    /// What is known of the first few.
    ambiguities: IndexSet<String>,
    /// An example of `--owner` for the first part. It has a placeholder for the owner, since naming one would be a
    /// guess.
    example: Option<String>,
}

impl Questions {
    fn refusal(self) -> Option<Error> {
        let example = shell_word(&self.example?);
        let error = Error::new(format!("cannot tell which group or policy these belong to: {}", some_of(self.parts)));
        let error = self.ambiguities.iter().fold(error, Error::help);
        Some(
            error
                .help(format!("name each one's owner with --owner PART=OWNER, as in `--owner {example}`"))
                .help("PART=none leaves a part out, and a PART without its last [key] stands for all its instances"),
        )
    }
}

struct OwnerResolver<'a> {
    group: &'a FromFile<Group>,
    others: &'a [FromFile<Group>],
    options: OwnerOptions,
    /// By the address of the resource that has the reference.
    ambiguities: BTreeMap<&'a str, Vec<&'a AmbiguousReference>>,
    questions: Questions,
}

impl<'a> OwnerResolver<'a> {
    fn label(&self) -> &'a str {
        self.group.item.label().as_str()
    }

    fn ambiguities_of(&self, holder: &str, role: Role) -> impl Iterator<Item = &'a AmbiguousReference> + use<'a> {
        self.ambiguities.get(holder).cloned().into_iter().flatten().filter(move |ambiguity| ambiguity.role == role)
    }

    /// Whether the part is said to be the group's, if anything is said of it.
    fn is_assigned_to_group(&self, address: &str) -> Option<bool> {
        self.options.owners_of(address).map(|owners| owners.contains(self.label()))
    }

    /// Records that `part` needs an `owner` of some kind. Describing an ambiguity can take long, so only the first few are described.
    fn ask(&mut self, part: &str, owner: &str, ambiguity: impl FnOnce() -> String) {
        const DESCRIBED: usize = 20;
        let Questions { parts, ambiguities, example } = &mut self.questions;
        example.get_or_insert_with(|| format!("{part}={owner}"));
        parts.insert(part.into());
        ambiguities.extend((parts.len() <= DESCRIBED).then(ambiguity));
    }

    /// Gives each hook, policy or other part that is the group's its label, and drops those that cannot be.
    fn parts<T>(&mut self, parts: &mut Vec<FromFile<GroupPart<T>>>) {
        let (ours, all) = (&self.group.item, || self.others.iter().chain([self.group]));
        let labels = |fits: &dyn Fn(&FromFile<Group>) -> bool| -> BTreeSet<String> {
            all().filter(|group| fits(group)).map(|group| group.item.label().to_string()).collect()
        };
        let (everyone, names) = (labels(&|_| true), all().flat_map(|it| [&it.item.name, it.item.label()]));
        let names: BTreeSet<_> = names.collect();
        let same_name = labels(&|other| other.file == self.group.file && other.item.name == ours.name);
        parts.retain_mut(|FromFile { file, address, item, notes }| {
            let ambiguity = self.ambiguities_of(address, Role::Group).next();
            let among = match (self.is_assigned_to_group(address), &item.group) {
                (Some(is_ours), _) => {
                    item.group = Some(ours.label().clone());
                    return is_ours;
                }
                // A template would use `Ref` for its own group, so a part whose group is unresolved most likely belongs
                // to another.
                (_, None) if ours.source == Source::CloudFormation && *file == self.group.file => {
                    self.ask(address, "GROUP", || format!("{address} is for a group that only a deployment knows"));
                    return true;
                }
                (_, None) => ambiguity.map_or(&everyone, |ambiguity| &ambiguity.among),
                (_, Some(name)) if *name == ours.name && name != ours.label() => &same_name,
                (_, Some(name)) => {
                    if let Some(why) = ours.why_unnamed.as_ref().filter(|_| !names.contains(name)) {
                        let ambiguity =
                            format!("{address} is for a group named {name}, and the name of {} {why}", self.label());
                        self.ask(address, "GROUP", || ambiguity);
                    }
                    return true;
                }
            };
            if among.contains(self.label()) && among.len() > 1 {
                self.ask(address, "GROUP", || format!("{address} is for one of {}", some_of(among)));
            }
            if item.group.replace(ours.label().clone()).is_none() && address != file {
                let group = self.label();
                notes.add(format!(
                    "{address} names no group. It is joined to {group}, the only one that it can belong to."
                ));
            }
            among.contains(self.label())
        });
    }

    /// Gives each alarm the group's policies that it invokes.
    fn alarms(&mut self, Description { alarms, policies, .. }: &mut Description) {
        let is_invoked =
            |keys: &ScalingPolicyKeys| matches!(keys.policy_type, Some(PolicyType::Simple | PolicyType::Step));
        let ours = policies.iter().filter(|policy| choose::is_part(policy, &self.group.item));
        let ours: Vec<_> = ours.filter(|policy| policy.item.part.keys.as_ref().is_some_and(is_invoked)).collect();
        for FromFile { address, item: alarm, .. } in alarms.iter_mut() {
            if let Some(policies) = self.options.owners_of(address) {
                alarm.actions = policies.iter().cloned().collect();
                alarm.has_unresolved_action = false;
            } else if let Some(AmbiguousReference { among, .. }) = self.ambiguities_of(address, Role::Policy).next()
                && ours.iter().any(|policy| among.contains(&policy.address))
            {
                self.ask(address, "POLICY", || format!("{address} may invoke any of {}", some_of(among.iter())));
                alarm.has_unresolved_action = false;
            }
        }
        // An action that only a deployment knows is mostly a notification. It matters if a policy is left without an alarm.
        let lacks_alarm = |policy: &&&FromFile<GroupPart<_>>| {
            !alarms.iter().any(|it| scaling::are_linked(&it.item, &policy.item.part))
        };
        let Some(policy) = ours.iter().find(lacks_alarm) else { return };
        for FromFile { address, .. } in alarms.iter().filter(|alarm| alarm.item.has_unresolved_action) {
            let ambiguity =
                format!("{address} has an unresolved action, and no alarm is known to invoke {}", policy.address);
            self.ask(address, "POLICY", || ambiguity);
        }
    }

    /// The balancers that the group or an attachment to it names, as `--owner` has it.
    fn balancers(&mut self, description: &Description, notes: &mut Notes) -> Vec<Attached> {
        let ours = &self.group.item;
        let attachments: Vec<_> = description.attachments.iter().filter(|it| choose::is_part(it, ours)).collect();
        let described = |id: &str| description.balancers.iter().find(|balancer| balancer.is_named(id));
        let is_assigned = |balancer: &FromFile<Balancer>| self.is_assigned_to_group(&balancer.address);

        let named = ours.attached.iter().chain(attachments.iter().flat_map(|attachment| &attachment.item.part));
        let named = named.filter(|attached| described(&attached.id).and_then(is_assigned) != Some(false));
        let assigned = description.balancers.iter().filter(|balancer| is_assigned(balancer) == Some(true));
        let mut attached: Vec<_> = named.cloned().chain(assigned.map(|balancer| balancer.item.attached())).collect();

        let holders: BTreeSet<_> = attachments.iter().map(|it| it.address.as_str()).chain([self.label()]).collect();
        let ambiguities = holders.iter().flat_map(|holder| self.ambiguities_of(holder, Role::Balancer));
        let ambiguities: Vec<_> = ambiguities.filter(|ambiguity| !self.is_settled(ambiguity)).collect();
        for AmbiguousReference { holder, among, seems_unused, .. } in &ambiguities {
            // The list may also be empty, which is likely if the group has another balancer, or the balancer another group.
            let is_alone = attached.is_empty() && ambiguities.len() == 1 && !seems_unused;
            match among.first().filter(|_| among.len() == 1).and_then(|address| described(address)) {
                Some(only) if attached.iter().any(|attached| only.is_named(&attached.id)) => {}
                Some(only) if is_alone && !self.may_belong_to_another(only, &holders, description) => {
                    attached.push(only.item.attached());
                    notes.add(format!(
                        "{holder} attaches {0} or nothing, and the plan does not show which. It is taken to be attached, as \
                         no other group can have it. If it is not, give --owner {1}.",
                        only.address,
                        shell_word(&format!("{}=none", only.address))
                    ));
                }
                _ => {
                    let ambiguity = format!("{holder} may attach any of {}, or none", some_of(among.iter()));
                    among.iter().for_each(|candidate| self.ask(candidate, "GROUP", || ambiguity.clone()));
                }
            }
        }
        attached
    }

    /// Whether a resource that is not among `ours` names this balancer, or may do so.
    fn may_belong_to_another(
        &self,
        balancer: &FromFile<Balancer>,
        ours: &BTreeSet<&str>,
        description: &Description,
    ) -> bool {
        let attachments = description.attachments.iter().filter(|it| !ours.contains(it.address.as_str()));
        let of_groups = self.others.iter().flat_map(|group| &group.item.attached);
        let mut named = of_groups.chain(attachments.flat_map(|attachment| &attachment.item.part));
        let mut ambiguities =
            self.ambiguities.values().flatten().filter(|ambiguity| !ours.contains(ambiguity.holder.as_str()));
        named.any(|attached| balancer.is_named(&attached.id))
            || ambiguities.any(|ambiguity| ambiguity.among.contains(&balancer.address))
    }

    /// Whether the `--owner` options give the group one of the candidates, or say of each that it is not the group's.
    fn is_settled(&self, ambiguity: &AmbiguousReference) -> bool {
        let assigned = || ambiguity.among.iter().map(|candidate| self.is_assigned_to_group(candidate));
        assigned().any(|is_ours| is_ours == Some(true)) || assigned().all(|is_ours| is_ours.is_some())
    }

    /// The template or configuration of a group that may name any of several. All that matters is whether it is Spot.
    fn launch_source(&mut self, description: &Description) -> Option<Name> {
        let ambiguity = self.ambiguities_of(self.label(), Role::LaunchSource).next()?;
        let assigned = ambiguity.among.iter().find(|source| self.is_assigned_to_group(source) == Some(true));
        let left = || ambiguity.among.iter().filter(|source| self.is_assigned_to_group(source).is_none());
        let spot = left().find(|source| description.spot_sources.contains(*source));
        if let (None, Some(spot)) = (assigned, spot)
            && left().any(|source| !description.spot_sources.contains(source))
        {
            let (label, among) = (self.label(), some_of(left()));
            self.ask(spot, "GROUP", || {
                format!("{label} launches from one of {among}, and only some of them ask for Spot")
            });
        }
        assigned.or(spot)?.parse().ok()
    }
}

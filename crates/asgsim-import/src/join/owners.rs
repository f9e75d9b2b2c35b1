//! Settles whose each part is, as far as it matters to the chosen group.
//!
//! A part that can have only one owner is joined to it. One that may or may not be the chosen group's is never guessed
//! at: the import stops, and asks for `--owner`.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_scenario::{LaunchTemplate, Name, PolicyType, ScalingPolicyKeys, Version};
use indexmap::IndexSet;

use super::statements::Statements;
use super::{choose, scaling};
use crate::aws::commands::shell_word;
use crate::description::{Attached, Balancer, Description, Doubt, Found, Group, Owned, Role, Source};
use crate::notes::some_of;
use crate::{Error, Ownership};

/// Leaves in `description` no part of an unknown group, and gives `group` the balancers and template that are its own.
pub(super) fn settle(
    description: &mut Description,
    group: &mut Found<Group>,
    stated: &[Ownership],
) -> Result<(), Error> {
    let others = std::mem::take(&mut description.groups);
    let groups: Vec<_> = others.iter().chain([&*group]).map(|found| &found.item).collect();
    let statements = Statements::new(stated, &groups, description)?;
    let doubts = std::mem::take(&mut description.doubts);
    let mut by_holder = BTreeMap::<_, Vec<_>>::new();
    doubts.iter().for_each(|doubt| by_holder.entry(doubt.holder.as_str()).or_default().push(doubt));
    let mut inquiry =
        Inquiry { group: &*group, others: &others, statements, doubts: by_holder, questions: Questions::default() };

    inquiry.parts(&mut description.hooks);
    inquiry.parts(&mut description.policies);
    inquiry.parts(&mut description.schedules);
    inquiry.parts(&mut description.attachments);
    inquiry.alarms(description);
    let (attached, source) = (inquiry.balancers(description), inquiry.launch_source(description));
    if let Some(refusal) = inquiry.questions.refusal() {
        return Err(refusal);
    }
    group.item.attached = attached;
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
    doubts: IndexSet<String>,
    /// The form of an answer to the first. It names no owner, since that would be a guess too.
    example: Option<String>,
}

impl Questions {
    fn refusal(self) -> Option<Error> {
        let example = shell_word(&self.example?);
        let error = Error::new(format!("the files do not say whose these are: {}", some_of(self.parts)));
        let error = self.doubts.iter().fold(error, Error::help);
        Some(
            error
                .help(format!("say whose each is with --owner PART=OWNER, as in `--owner {example}`"))
                .help("PART=none leaves a part out, and a PART without its last [key] stands for all its instances"),
        )
    }
}

struct Inquiry<'a> {
    group: &'a Found<Group>,
    others: &'a [Found<Group>],
    statements: Statements,
    /// By the address of the resource that has the reference.
    doubts: BTreeMap<&'a str, Vec<&'a Doubt>>,
    questions: Questions,
}

impl<'a> Inquiry<'a> {
    fn label(&self) -> &'a str {
        self.group.item.label().as_str()
    }

    fn doubts_of(&self, holder: &str, role: Role) -> impl Iterator<Item = &'a Doubt> + use<'a> {
        self.doubts.get(holder).cloned().into_iter().flatten().filter(move |doubt| doubt.role == role)
    }

    /// Whether the part is said to be the group's, if anything is said of it.
    fn is_said_to_be_ours(&self, address: &str) -> Option<bool> {
        self.statements.owners_of(address).map(|owners| owners.contains(self.label()))
    }

    /// Records that `part` needs an `owner` of some kind. Describing a doubt can take long, so only the first few are described.
    fn ask(&mut self, part: &str, owner: &str, doubt: impl FnOnce() -> String) {
        const DESCRIBED: usize = 20;
        let Questions { parts, doubts, example } = &mut self.questions;
        example.get_or_insert_with(|| format!("{part}={owner}"));
        parts.insert(part.into());
        doubts.extend((parts.len() <= DESCRIBED).then(doubt));
    }

    /// Gives each hook, policy, schedule or attachment that is the group's its label, and drops those that cannot be.
    fn parts<T>(&mut self, parts: &mut Vec<Found<Owned<T>>>) {
        let (ours, all) = (&self.group.item, || self.others.iter().chain([self.group]));
        let labels = |fits: &dyn Fn(&Found<Group>) -> bool| -> BTreeSet<String> {
            all().filter(|group| fits(group)).map(|group| group.item.label().to_string()).collect()
        };
        let (everyone, names) = (labels(&|_| true), all().flat_map(|it| [&it.item.name, it.item.label()]));
        let names: BTreeSet<_> = names.collect();
        let namesakes = labels(&|other| other.file == self.group.file && other.item.name == ours.name);
        parts.retain_mut(|Found { file, address, item, notes }| {
            let doubt = self.doubts_of(address, Role::Group).next();
            let among = match (self.is_said_to_be_ours(address), &item.group) {
                (Some(is_ours), _) => {
                    item.group = Some(ours.label().clone());
                    return is_ours;
                }
                // A template refers to its own group, so one that it does not know is most likely another.
                (_, None) if ours.source == Source::CloudFormation && *file == self.group.file => {
                    self.ask(address, "GROUP", || format!("{address} is for a group that only a deployment knows"));
                    return true;
                }
                (_, None) => doubt.map_or(&everyone, |doubt| &doubt.among),
                (_, Some(name)) if *name == ours.name && name != ours.label() => &namesakes,
                (_, Some(name)) => {
                    if let Some(why) = ours.why_unnamed.as_ref().filter(|_| !names.contains(name)) {
                        let doubt =
                            format!("{address} is for a group named {name}, and the name of {} {why}", self.label());
                        self.ask(address, "GROUP", || doubt);
                    }
                    return true;
                }
            };
            if among.contains(self.label()) && among.len() > 1 {
                self.ask(address, "GROUP", || format!("{address} is for one of {}", some_of(among)));
            }
            if item.group.replace(ours.label().clone()).is_none() && address != file {
                notes.add(format!(
                    "The files do not name the group of {address}, and have no other that it can be for."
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
        for Found { address, item: alarm, .. } in alarms.iter_mut() {
            if let Some(policies) = self.statements.owners_of(address) {
                alarm.actions = policies.iter().cloned().collect();
                alarm.has_unresolved_action = false;
            } else if let Some(Doubt { among, .. }) = self.doubts_of(address, Role::Policy).next()
                && ours.iter().any(|policy| among.contains(&policy.address))
            {
                self.ask(address, "POLICY", || format!("{address} may invoke any of {}", some_of(among.iter())));
                alarm.has_unresolved_action = false;
            }
        }
        // An action that only a deployment knows is mostly a notification. It matters if a policy is left without an alarm.
        let lacks_alarm =
            |policy: &&&Found<Owned<_>>| !alarms.iter().any(|it| scaling::names(&it.item, &policy.item.part));
        let Some(policy) = ours.iter().find(lacks_alarm) else { return };
        for Found { address, .. } in alarms.iter().filter(|alarm| alarm.item.has_unresolved_action) {
            let doubt =
                format!("{address} has an unresolved action, and no alarm is known to invoke {}", policy.address);
            self.ask(address, "POLICY", || doubt);
        }
    }

    /// The balancers that the group or an attachment to it names, as the statements have it.
    fn balancers(&mut self, description: &Description) -> Vec<Attached> {
        let ours = &self.group.item;
        let attachments: Vec<_> = description.attachments.iter().filter(|it| choose::is_part(it, ours)).collect();
        let described = |id: &str| description.balancers.iter().find(|balancer| balancer.goes_by(id));
        let is_said = |balancer: &Found<Balancer>| self.is_said_to_be_ours(&balancer.address);

        let named = ours.attached.iter().chain(attachments.iter().flat_map(|attachment| &attachment.item.part));
        let named = named.filter(|attached| described(&attached.id).and_then(is_said) != Some(false));
        let said = description.balancers.iter().filter(|balancer| is_said(balancer) == Some(true));
        let mut attached: Vec<_> = named.cloned().chain(said.map(|balancer| balancer.item.attached())).collect();

        let holders: BTreeSet<_> = attachments.iter().map(|it| it.address.as_str()).chain([self.label()]).collect();
        let doubts = holders.iter().flat_map(|holder| self.doubts_of(holder, Role::Balancer));
        let doubts: Vec<_> = doubts.filter(|doubt| !self.is_settled(doubt)).collect();
        for Doubt { holder, among, seems_unused, .. } in &doubts {
            // The list may also be empty, which is likely if the group has another balancer, or the balancer another group.
            let is_alone = attached.is_empty() && doubts.len() == 1 && !seems_unused;
            match among.first().filter(|_| among.len() == 1).and_then(|address| described(address)) {
                Some(only) if attached.iter().any(|attached| only.goes_by(&attached.id)) => {}
                Some(only) if is_alone && !self.may_be_anothers(only, &holders, description) => {
                    attached.push(only.item.attached());
                }
                _ => {
                    let doubt = format!("{holder} may attach any of {}, or none", some_of(among.iter()));
                    among.iter().for_each(|candidate| self.ask(candidate, "GROUP", || doubt.clone()));
                }
            }
        }
        attached
    }

    /// Whether a resource that is not among `ours` names this balancer, or may do so.
    fn may_be_anothers(&self, balancer: &Found<Balancer>, ours: &BTreeSet<&str>, description: &Description) -> bool {
        let attachments = description.attachments.iter().filter(|it| !ours.contains(it.address.as_str()));
        let of_groups = self.others.iter().flat_map(|group| &group.item.attached);
        let mut named = of_groups.chain(attachments.flat_map(|attachment| &attachment.item.part));
        let mut doubts = self.doubts.values().flatten().filter(|doubt| !ours.contains(doubt.holder.as_str()));
        named.any(|attached| balancer.goes_by(&attached.id))
            || doubts.any(|doubt| doubt.among.contains(&balancer.address))
    }

    /// Whether the statements give the group one of the candidates, or say of each that it is not the group's.
    fn is_settled(&self, doubt: &Doubt) -> bool {
        let said = || doubt.among.iter().map(|candidate| self.is_said_to_be_ours(candidate));
        said().any(|is_ours| is_ours == Some(true)) || said().all(|is_ours| is_ours.is_some())
    }

    /// The template or configuration of a group that may name any of several. All that matters is whether it is Spot.
    fn launch_source(&mut self, description: &Description) -> Option<Name> {
        let doubt = self.doubts_of(self.label(), Role::LaunchSource).next()?;
        let said = doubt.among.iter().find(|source| self.is_said_to_be_ours(source) == Some(true));
        let left = || doubt.among.iter().filter(|source| self.is_said_to_be_ours(source).is_none());
        let spot = left().find(|source| description.spot_sources.contains(*source));
        if let (None, Some(spot)) = (said, spot)
            && left().any(|source| !description.spot_sources.contains(source))
        {
            let (label, among) = (self.label(), some_of(left()));
            self.ask(spot, "GROUP", || {
                format!("{label} launches from one of {among}, and only some of them ask for Spot")
            });
        }
        said.or(spot)?.parse().ok()
    }
}

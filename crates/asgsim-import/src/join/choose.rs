//! Chooses the group, and the parts that are its own.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_scenario::Name;

use crate::Error;
use crate::description::{Description, FromFile, Group, GroupPart, SwitchedOff};
use crate::notes::{Notes, at_most, some_of};

/// Takes the wanted group out of `description`, and leaves the others.
pub(crate) fn group(description: &mut Description, wanted: Option<&str>) -> Result<FromFile<Group>, Error> {
    let label = label(wanted.map(str::trim), description)
        .map_err(|error| description.truncated.iter().fold(error, Error::help))?;
    let chosen = description.groups.extract_if(.., |group| *group.item.label() == label);
    Ok(distinct(chosen, "group", Group::label)?.swap_remove(0))
}

fn label(wanted: Option<&str>, description: &Description) -> Result<Name, Error> {
    let by_label: BTreeMap<_, _> = description.groups.iter().map(|group| (group.item.label(), &group.item)).collect();
    let all: Vec<_> = by_label.into_values().collect();
    let fitting = wanted.map_or_else(|| all.clone(), |wanted| groups_named(&all, wanted));
    let is_wanted = |off: &&SwitchedOff| {
        wanted.is_none_or(|wanted| {
            off.name.as_deref() == Some(wanted) || off.address == wanted || ends_in(&off.address, wanted)
        })
    };
    let switched_off = description.switched_off.iter().filter(|off| off.is_group).find(is_wanted);
    match (fitting.as_slice(), wanted, switched_off) {
        ([only], ..) => Ok(only.label().clone()),
        ([], _, Some(SwitchedOff { address, condition, parameters, .. })) => {
            let error = Error::new(format!("group {address} is not created, as the condition {condition} is false"));
            Err(if parameters.is_empty() {
                error.help("the condition rests on no parameter, so only a change to the template can make it true")
            } else {
                error.help(format!("it rests on {}; give a value with --parameter NAME=VALUE", some_of(parameters)))
            })
        }
        ([], Some(wanted), _) if !all.is_empty() => {
            let known = all.iter().flat_map(|group| [group.name.as_str(), group.label().as_str()]);
            let error = Error::new(format!("--group: no group is named `{wanted}`"));
            Err(error.did_you_mean(wanted, known).help(listing(all.iter().copied())))
        }
        ([], ..) => {
            let contents = some_of(description.contents.iter());
            let error = Error::new(format!("no auto scaling group is in the files: {contents}"));
            Err(description.how_to_get_a_group.iter().fold(error, Error::help))
        }
        (several, wanted, _) => {
            let choice = match wanted {
                Some(wanted) => format!(" named `{wanted}`; give --group the address of one"),
                None => "; choose one with --group NAME".into(),
            };
            Err(Error::new(format!("there are {} groups{choice}", several.len()))
                .help(listing(several.iter().copied())))
        }
    }
}

/// The groups that `word` may mean. It is tried as an address, then as its own name or its node group's, and then
/// as the last part of an address.
pub(crate) fn groups_named<'a>(groups: &[&'a Group], word: &str) -> Vec<&'a Group> {
    let ways: [&dyn Fn(&Group) -> bool; 4] = [
        &|group| *group.label() == word,
        &|group| group.name == word,
        &|group| group.node_group.iter().flat_map(|it| &it.name).any(|name| *name == word),
        &|group| ends_in(group.label().as_str(), word),
    ];
    let each = ways.iter().map(|fits| groups.iter().copied().filter(|group| fits(group)).collect::<Vec<_>>());
    each.into_iter().find(|fitting| !fitting.is_empty()).unwrap_or_default()
}

/// Whether an address ends in this logical id, or in this name of a Terraform resource with or without a key.
fn ends_in(address: &str, name: &str) -> bool {
    let own = ["aws_autoscaling_group.", "aws_eks_node_group.", "/"]
        .iter()
        .find_map(|mark| Some(address.rsplit_once(mark)?.1));
    own.is_some_and(|own| own == name || own.split('[').next() == Some(name))
}

fn listing<'a>(groups: impl Iterator<Item = &'a Group>) -> String {
    const LISTED: usize = 100;
    let each = groups.map(|group| match group.label() {
        label if *label == group.name => label.to_string(),
        label => format!("{label} ({})", group.name),
    });
    format!("the files hold: {}", at_most(LISTED, each))
}

/// Each name once, in order of name. Files may repeat each other, but not disagree.
pub(super) fn distinct<T: PartialEq>(
    all: impl Iterator<Item = FromFile<T>>,
    what: &str,
    name: fn(&T) -> &Name,
) -> Result<Vec<FromFile<T>>, Error> {
    let mut by_name: BTreeMap<Name, FromFile<T>> = BTreeMap::new();
    for found in all {
        let name = name(&found.item).clone();
        if let Some(other) = by_name.get(&name).filter(|other| other.item != found.item) {
            let message = format!("{} and {} describe {what} {name} differently", other.file, found.file);
            return Err(Error::new(message).help("they may be from different times or regions: give only one of them"));
        }
        by_name.insert(name, found);
    }
    Ok(by_name.into_values().collect())
}

pub(super) fn is_part<T>(found: &FromFile<GroupPart<T>>, group: &Group) -> bool {
    found.item.group.as_ref().is_none_or(|name| group.is_named(name.as_str()))
}

pub(super) fn has_part<T>(all: &[FromFile<GroupPart<T>>], group: &Group) -> bool {
    all.iter().any(|found| is_part(found, group))
}

/// Removes the group's own parts from `all` and returns them, adding their notes. `one` and `several` are the singular
/// and plural for messages.
pub(super) fn parts<T: PartialEq>(
    all: &mut Vec<FromFile<GroupPart<T>>>,
    group: &Group,
    (one, several): (&str, &str),
    notes: &mut Notes,
) -> Result<Vec<GroupPart<T>>, Error> {
    let (mut ours, others): (Vec<_>, Vec<_>) = all.drain(..).partition(|found| is_part(found, group));
    let others: BTreeSet<_> = others.into_iter().filter_map(|found| found.item.group).collect();
    if !others.is_empty() {
        notes.add(format!("Ignored the {several} of other groups: {}.", some_of(others)));
    }
    for found in &mut ours {
        notes.append(std::mem::take(&mut found.notes));
        found.item.group = None;
    }
    Ok(distinct(ours.into_iter(), one, |owned| &owned.name)?.into_iter().map(|found| found.item).collect())
}

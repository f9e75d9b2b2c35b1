//! Chooses whose history to take, and the description that goes with it.

use std::collections::BTreeSet;

use asgsim_history::Records;
use asgsim_scenario::Name;

use crate::Error;
use crate::description::{Description, FromFile, Group, Source};
use crate::join::choose;
use crate::notes::{at_most, some_of};

/// The group's name in its activities, and its description if the files have one.
pub(super) fn group(
    records: &Records,
    description: &mut Description,
    wanted: Option<&str>,
) -> Result<(Name, Option<FromFile<Group>>), Error> {
    let (recorded, wanted) = (records.groups(), wanted.map(str::trim));
    let described: Vec<_> = description.groups.iter().map(|found| &found.item).collect();
    let fitting = wanted.map_or_else(|| described.clone(), |wanted| choose::groups_named(&described, wanted));
    let name = recorded_name(&recorded, &fitting, wanted)?;
    if described.is_empty() {
        return Ok((name, None));
    }
    let is_named = described.iter().any(|group| group.name == name);
    // A template or a plan often leaves the name to the deployment.
    let may_be_it = |group: &&Group| matches!(group.source, Source::Terraform | Source::CloudFormation);
    if !is_named && !recorded.is_empty() && !described.iter().all(may_be_it) {
        let others = some_of(BTreeSet::from_iter(described.iter().map(|group| &group.name)));
        return Err(Error::new(format!("the activities are those of group {name}, but the files describe {others}"))
            .help("describe that group, or leave the description out"));
    }
    let word = match wanted {
        Some(wanted) if !fitting.is_empty() => Some(wanted),
        _ => is_named.then_some(name.as_str()),
    };
    let chosen = choose::group(description, word)?;
    if chosen.item.source == Source::AlibabaCli {
        return Err(Error::new(format!(
            "{}: describes a group of Alibaba's, but the activities are AWS's",
            chosen.file
        )));
    }
    if chosen.item.name != name {
        description.notes.add(format!("The activities of {name} are taken to be those of {}.", chosen.item.label()));
    }
    Ok((name, Some(chosen)))
}

/// The name that `wanted` gives, or that of the `described` group which it stands for.
fn recorded_name(recorded: &BTreeSet<&Name>, described: &[&Group], wanted: Option<&str>) -> Result<Name, Error> {
    const LISTED: usize = 100;
    if let Some(name) = recorded.iter().find(|name| Some(name.as_str()) == wanted) {
        return Ok((*name).clone());
    }
    let in_both: BTreeSet<_> =
        described.iter().map(|group| &group.name).filter(|name| recorded.contains(name)).collect();
    let candidates = if in_both.is_empty() { recorded } else { &in_both };
    let listing = || format!("the files hold the activities of: {}", at_most(LISTED, recorded));
    match (candidates.first(), wanted) {
        (None, _) => match (described.first(), wanted) {
            (Some(group), _) => Ok(group.name.clone()),
            (None, Some(wanted)) => wanted.parse().map_err(|why| Error::new(format!("--group: {why}"))),
            (None, None) => Ok(asgsim_scenario::Group::UNNAMED.into()),
        },
        (Some(_), Some(wanted)) if described.is_empty() || candidates.len() > 1 => {
            let error = Error::new(format!("--group: no activity is of a group named `{wanted}`"));
            Err(error.did_you_mean(wanted, recorded.iter().map(|name| name.as_str())).help(listing()))
        }
        (Some(only), _) if candidates.len() == 1 => Ok((*only).clone()),
        _ => {
            Err(Error::new(format!("there are {} groups; choose one with --group NAME", candidates.len()))
                .help(listing()))
        }
    }
}

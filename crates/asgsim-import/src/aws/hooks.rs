//! `describe-lifecycle-hooks`.

use asgsim_scenario::{HookKeys, HookResult, Name, Provider, Transition};

use crate::Error;
use crate::description::GroupPart;
use crate::json::{Object, seconds};
use crate::notes::{Notes, excerpt};

/// The global timeout follows from the heartbeat's, and the metadata may hold secrets.
const IGNORED_MEMBERS: &[&str] = &["GlobalTimeout", "NotificationMetadata", "NotificationTargetARN", "RoleARN"];

pub(crate) fn read(mut object: Object<'_>, notes: &mut Notes) -> Result<GroupPart<HookKeys>, Error> {
    let keys = keys(&mut object, Provider::Aws, notes)?;
    let group = object.optional("AutoScalingGroupName")?;
    object.finish("the hooks", IGNORED_MEMBERS, notes);
    Ok(GroupPart { group, name: keys.name.clone(), part: keys })
}

/// The members that both providers have. A hook that is to be left out has no transition.
pub(crate) fn keys(object: &mut Object<'_>, provider: Provider, notes: &mut Notes) -> Result<HookKeys, Error> {
    const TRANSITION: &str = "LifecycleTransition";
    let name: Name = object.required("LifecycleHookName")?;
    let word =
        if object.has_unknown(TRANSITION) { object.optional(TRANSITION)? } else { Some(object.required(TRANSITION)?) };
    let word: String = word.unwrap_or_else(|| "unresolved".into());
    let transition = Transition::parse(&word);
    if transition.is_none() {
        notes.add(format!("Hook {name} is left out: its transition `{}` is unknown.", excerpt(&word)));
    }
    let heartbeat_timeout = object.optional("HeartbeatTimeout")?.map(seconds);
    if heartbeat_timeout.is_none() {
        notes.add(format!("Hook {name} has no HeartbeatTimeout in the files, and takes the default."));
    }
    let result = |word: &str| HookResult::parse(word).filter(|result| provider.rules().results.contains(result));
    let default_result = object.word("DefaultResult", result, notes)?;
    Ok(HookKeys {
        name,
        transition,
        heartbeat_timeout,
        default_result,
        notification_metadata: None,
        notification_target_arn: None,
        role_arn: None,
        handler: None,
    })
}

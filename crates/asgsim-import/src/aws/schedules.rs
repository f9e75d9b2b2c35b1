//! `describe-scheduled-actions`.

use asgsim_scenario::{Name, ScheduledAction};

use crate::Error;
use crate::description::GroupPart;
use crate::json::Object;
use crate::notes::{Notes, excerpt};

/// The action, unless it is unknown when it runs.
pub(super) fn read(mut object: Object<'_>, notes: &mut Notes) -> Result<GroupPart<Option<ScheduledAction>>, Error> {
    let name: Name = object.required("ScheduledActionName")?;
    let is_unresolved = object.has_unknown("Recurrence");
    let recurrence = object.optional::<String>("Recurrence")?.map(|text| text.parse()).transpose();
    let time_zone = object.optional::<String>("TimeZone")?.map(|text| text.parse()).transpose();
    let part = match (recurrence, time_zone) {
        (Err(cause), _) | (_, Err(cause)) => Err(cause),
        _ if is_unresolved => Err("its recurrence is unresolved".into()),
        (Ok(recurrence), Ok(time_zone)) => Ok(ScheduledAction {
            name: name.clone(),
            recurrence,
            time_zone,
            start_time: object.optional("StartTime")?,
            end_time: object.optional("EndTime")?,
            min_size: object.optional("MinSize")?,
            max_size: object.optional("MaxSize")?,
            desired_capacity: object.optional("DesiredCapacity")?,
            launch_expiration_time: None,
        }),
    };
    let group = object.optional("AutoScalingGroupName")?;
    match &part {
        Ok(_) => object.finish("the scheduled actions", &["ScheduledActionARN", "Time"], notes),
        Err(cause) => notes.add(format!("Scheduled action {name} is left out: {}.", excerpt(cause))),
    }
    Ok(GroupPart { group, name, part: part.ok() })
}

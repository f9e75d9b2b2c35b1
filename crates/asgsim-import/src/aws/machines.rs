//! `ec2 describe-instances`. Almost none of its members matter here, so the unread ones get no note.

use asgsim_scenario::Market;

use crate::Error;
use crate::description::{Description, Machine, MachineState};
use crate::json::{Object, known};
use crate::notes::Notes;

pub(super) fn read(mut reservation: Object<'_>, notes: Notes, description: &mut Description) -> Result<(), Error> {
    let instances = reservation.objects("Instances")?;
    instances.into_iter().try_for_each(|instance| read_bare(instance, notes.clone(), description))
}

pub(super) fn read_bare(mut object: Object<'_>, mut notes: Notes, description: &mut Description) -> Result<(), Error> {
    let id = object.required("InstanceId")?;
    let state = object.object("State")?.map(|mut state| state.optional::<String>("Name")).transpose()?.flatten();
    let machine = Machine {
        launch_time: object.optional("LaunchTime")?,
        market: object.word("InstanceLifecycle", market, &mut notes)?.unwrap_or_default(),
        instance_type: object.optional("InstanceType")?,
        state: state
            .and_then(|word| known("EC2 State", &word, parse_state, &mut notes))
            .unwrap_or(MachineState::Running),
        notes,
    };
    // Of two listings of one machine the later counts, whatever the order of the files.
    let progress = |machine: &Machine| (machine.launch_time, machine.state);
    if description.machines.get(&id).is_none_or(|earlier| progress(earlier) < progress(&machine)) {
        description.machines.insert(id, machine);
    }
    Ok(())
}

fn market(word: &str) -> Option<Market> {
    Market::parse(word).or(word.eq_ignore_ascii_case("normal").then_some(Market::OnDemand))
}

fn parse_state(word: &str) -> Option<MachineState> {
    match word.to_ascii_lowercase().as_str() {
        "pending" | "running" => Some(MachineState::Running),
        "stopping" | "stopped" => Some(MachineState::Stopped),
        "shutting-down" | "terminated" => Some(MachineState::Terminated),
        _ => None,
    }
}

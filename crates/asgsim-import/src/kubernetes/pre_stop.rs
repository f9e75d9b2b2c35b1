//! How long a container's preStop hook takes, as far as its text reveals that.

use asgsim_scenario::Span;

use crate::Error;
use crate::json::Object;

#[derive(Debug, Default, PartialEq)]
pub(super) struct PreStop {
    /// How long it is sure to sleep.
    pub sleep: Option<Span>,
    /// Whether it does anything else, which takes a time that no file gives.
    pub does_more: bool,
}

impl PreStop {
    pub fn read(container: &mut Object<'_>) -> Result<Self, Error> {
        let mut hook = container.object_or_empty("lifecycle")?.object_or_empty("preStop")?;
        if let Some(mut sleep) = hook.object("sleep")? {
            return Ok(Self { sleep: Some(sleep.required("seconds")?), does_more: false });
        }
        Ok(match hook.object("exec")? {
            Some(mut exec) => Self::of_command(&exec.list::<String>("command")?),
            None => Self { sleep: None, does_more: !hook.members_mut().is_empty() },
        })
    }

    /// Only a sleep that comes first is sure to run: a later one may be in a loop or a branch, or follow a signal.
    fn of_command(command: &[String]) -> Self {
        let script = match command {
            [shell, option, script] if shell.ends_with("sh") && option.starts_with('-') && option.contains('c') => {
                script.replace("&&", ";")
            }
            _ => command.join(" "),
        };
        let mut steps = script.split([';', '\n']).filter(|step| !step.trim().is_empty());
        let sleep = match steps.next().unwrap_or_default().split_whitespace().collect::<Vec<_>>()[..] {
            [program, time] if program.rsplit('/').next() == Some("sleep") => time.parse().ok(),
            _ => None,
        };
        Self { sleep, does_more: sleep.is_none() || steps.next().is_some() }
    }
}

#[test]
fn only_a_leading_sleep_of_a_stated_length_is_known() {
    let cases: [(&[&str], _, _); 9] = [
        (&["sleep", "5"], Some(5), false),
        (&["/bin/sleep", "2m"], Some(120), false),
        (&["/bin/bash", "-ec", "sleep 15s;\n"], Some(15), false),
        (&["sh", "-c", "sleep 10 && nginx -s quit"], Some(10), true),
        (&["sh", "-c", "while busy; do sleep 1; done"], None, true),
        (&["sh", "-c", "sleep 10 & wait"], None, true),
        (&["sh", "-c", "sleep $DELAY"], None, true),
        (&["sleep", "infinity"], None, true),
        (&["/wait-shutdown"], None, true),
    ];
    for (words, secs, does_more) in cases {
        let command: Vec<_> = words.iter().map(|word| word.to_string()).collect();
        assert_eq!(PreStop::of_command(&command), PreStop { sleep: secs.map(Span::from_secs), does_more }, "{words:?}");
    }
}

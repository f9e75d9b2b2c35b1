//! Holds a real group's history against the model: why each instance went, how long each step took, and what a
//! post-mortem would look for. It also tells the history as a run's events, so that a run's reports can show it.
//!
//! ```
//! use asgsim_history::{Described, History, Known, Records, Settings, Window};
//! use asgsim_replay::Replay;
//!
//! let mut records = Records::default();
//! records.read(serde_json::json!([{
//!     "Description": "Launching a new EC2 instance: i-0a1b",
//!     "StartTime": "2026-04-23T06:01:27Z",
//!     "EndTime": "2026-04-23T06:01:32Z",
//!     "StatusCode": "Successful",
//! }]))?;
//! let history = History::new(records, "web".into(), Window::default(), &Described::default()).unwrap();
//! let settings = Settings { scenario: "group = { min_size = 0, max_size = 4 }".parse()?, known: Known::default() };
//! let json = serde_json::to_value(Replay::new(&history, &settings, None))?;
//! assert_eq!(json["measured"]["launch"]["median"], 5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assumptions;
mod events;
mod findings;
mod json;
mod measured;
mod moments;
mod picks;

use asgsim_engine::Observer;
use asgsim_history::{Activity, History, Settings};
use asgsim_scenario::InstanceId;

pub use findings::{Code, Finding};
pub use measured::Measured;
pub use picks::{Fit, Pick};

/// What is made of one history. It serializes as `asgsim replay --format json` prints it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replay<'a> {
    /// The history.
    pub history: &'a History,
    /// The group's settings.
    pub settings: &'a Settings,
    /// The instance whose story is asked for, if any.
    pub instance: Option<&'a InstanceId>,
    /// Each instance that a scale-in took, in order.
    pub picks: Vec<Pick>,
    /// Each latency, measured or not.
    pub measured: Vec<Measured>,
    /// What a post-mortem would look for.
    pub findings: Vec<Finding>,
    /// What the files do not say, and what was taken for it.
    pub assumptions: Vec<String>,
}

impl<'a> Replay<'a> {
    /// Replays a history. The pick of `instance` is explained in full, however large the history is.
    pub fn new(history: &'a History, settings: &'a Settings, instance: Option<&'a InstanceId>) -> Self {
        let (picks, better) = picks::judge(history, settings, instance);
        Self {
            measured: measured::all(history, settings),
            findings: findings::all(history, settings, &picks, better.as_ref()),
            assumptions: assumptions::all(history, settings, &picks),
            history,
            settings,
            instance,
            picks,
        }
    }

    /// Gives an observer the history as the events of a run that began at [`History::start`].
    pub fn tell(&self, observer: &mut impl Observer) {
        events::tell(self.history, self.settings, &self.picks, observer);
    }

    /// The picks of the instance that is asked for, or else all.
    pub fn picks_asked_for(&self) -> impl Iterator<Item = &Pick> + Clone {
        self.picks.iter().filter(|pick| self.instance.is_none_or(|id| *id == pick.instance))
    }

    /// The activities of the instance that is asked for.
    pub fn activities_asked_for(&self) -> impl Iterator<Item = &'a Activity> + use<'a> {
        let instance = self.instance;
        self.history.activities.iter().filter(move |it| instance.is_some() && it.description.instance() == instance)
    }
}

//! What the tests of either orchestrator read from a run.

use crate::harness::*;

impl Run {
    pub fn replicas(&self, to: &str) -> Vec<f64> {
        self.times("replica", &[("to", to)])
    }

    /// When each replica ended, and by what.
    pub fn ends(&self) -> Vec<(f64, &str)> {
        self.events("replica", &[("to", "Gone")]).into_iter().map(|event| (time(event), text(event, "by"))).collect()
    }

    /// The instance of each replica that became Ready, the starting ones included.
    pub fn hosts(&self) -> Vec<&str> {
        self.events("replica", &[("to", "Ready")]).into_iter().map(|event| text(event, "instance")).collect()
    }

    /// When each drain ended, and how.
    pub fn drains(&self) -> Vec<(f64, &str)> {
        let drains = self.events("drain", &[]).into_iter().map(|event| (time(event), text(event, "phase")));
        drains.filter(|(_, phase)| *phase != "started").collect()
    }

    /// What held the last drain up.
    pub fn hold(&self) -> serde_json::Value {
        self.events("drain", &[]).last().unwrap()["held_by"].clone()
    }
}

//! What the engine asks of the user's own termination function, and what it takes for an answer.

use std::cell::LazyCell;
use std::ops::Deref;

use asgsim_scenario::{InstanceId, Market, Name, Zone};

use crate::event::Cause;
use crate::{Engine, Observer};

/// What the group asks of its custom termination policy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Question {
    /// The group's name.
    pub group: Name,
    /// Why instances are to go.
    pub cause: Cause,
    /// How much is to go from each zone and market.
    pub capacity: Vec<(Zone, Market, u64)>,
    /// The instances that the group suggests. The answer may name others.
    pub instances: Vec<Suggestion>,
    /// Whether that list was cut short.
    pub has_more_instances: bool,
}

/// A [`Question`] that is built when it is first read.
///
/// Building one takes a pass over the fleet, which is wasted on an observer that has no policy.
pub struct LazyQuestion<'a>(LazyCell<Question, &'a dyn Fn() -> Question>);

impl<'a> LazyQuestion<'a> {
    /// A question that calls `build` at most once.
    pub fn new(build: &'a dyn Fn() -> Question) -> Self {
        Self(LazyCell::new(build))
    }
}

impl Deref for LazyQuestion<'_> {
    type Target = Question;

    fn deref(&self) -> &Question {
        &self.0
    }
}

/// The observer's reply to the engine's open question, if there is one and the observer answers it.
pub fn ask_policy(engine: &Engine, observer: &mut impl Observer) -> Option<Reply> {
    if !engine.has_question() {
        return None;
    }
    observer.ask_policy(&LazyQuestion::new(&|| engine.question().expect("there is a question")))
}

/// An instance that the group suggests to its custom termination policy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Suggestion {
    /// Its id.
    pub id: InstanceId,
    /// Its zone.
    pub zone: Zone,
    /// Its type, if known.
    pub instance_type: Option<Name>,
    /// How it was bought.
    pub market: Market,
}

/// What came of asking a custom termination policy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reply {
    /// These may go. Ids that are unknown, protected or repeated are dropped.
    Offers(Vec<InstanceId>),
    /// It crashed or gave an answer that could not be read, which counts as offering nobody.
    Failed(String),
    /// It ran out of time, which counts as offering nobody.
    TimedOut,
}

impl Reply {
    /// What went wrong, if anything did.
    pub fn failure(&self) -> Option<&str> {
        match self {
            Self::Offers(_) => None,
            Self::Failed(reason) => Some(reason),
            Self::TimedOut => Some("it did not answer within 2 s"),
        }
    }
}

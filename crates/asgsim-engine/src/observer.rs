//! Following a run from outside, and combining those who do.

use std::fmt;
use std::sync::Arc;

use asgsim_kernel::{Span, Time};
use asgsim_scenario::Footprint;

use crate::{Event, EventKind, LazyQuestion, Question, Reply};

/// Receives a run's events as they happen. A closure, a `Vec<Event>` and `()` are all observers.
///
/// So are an `Option` of an observer, a `Box<dyn Observer>`, and a tuple of up to eight observers. Use
/// [`by_ref`](Self::by_ref) to put one in a tuple without moving it.
///
/// ```
/// use asgsim_engine::{Event, Observer};
///
/// let scenario = "duration = '1h'\ngroup = { min_size = 2, max_size = 4 }".parse()?;
/// let (mut events, mut count) = (Vec::new(), 0);
/// asgsim_engine::run(&scenario, &mut (events.by_ref(), |_: &Event| count += 1))?;
/// assert_eq!(events.len(), count);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Observer {
    /// Takes the next event.
    fn observe(&mut self, event: &Event);

    /// Answers as the group's custom termination policy. `None` leaves the answer to the scenario's model of it.
    ///
    /// In a tuple, the first member that answers decides. [`policy_fn`] makes an observer that does nothing else.
    fn ask_policy(&mut self, _question: &LazyQuestion<'_>) -> Option<Reply> {
        None
    }

    /// The periods at which it wants `sample` events. They change nothing else in the run.
    ///
    /// Each member of a tuple gets only the samples that it asked for.
    fn sample_periods(&self) -> Vec<Span> {
        Vec::new()
    }

    /// The memory that it holds, if that grows with the events. The run ends with an error once it passes the limit.
    fn footprint(&self) -> Footprint {
        Footprint::default()
    }

    /// Is called after each step with the time. Returning false ends the run's duration there.
    ///
    /// Every member of a tuple is called, and any of them can end it.
    fn keep_going(&mut self, _now: Time) -> bool {
        true
    }

    /// Borrows it as an observer. A plain `&mut O` cannot be one, as that would conflict with closures being observers.
    fn by_ref(&mut self) -> ByRef<'_, Self>
    where
        Self: Sized,
    {
        ByRef(self)
    }
}

impl Observer for () {
    fn observe(&mut self, _: &Event) {}
}

impl Observer for Vec<Event> {
    fn observe(&mut self, event: &Event) {
        self.push(event.clone());
    }
}

impl<F: FnMut(&Event)> Observer for F {
    fn observe(&mut self, event: &Event) {
        self(event);
    }
}

/// A borrowed observer, from [`Observer::by_ref`].
#[derive(Debug)]
pub struct ByRef<'a, O>(&'a mut O);

/// Implements every method for a type that holds at most one observer, given how to reach it as an `Option`.
macro_rules! wrapper {
    ([$($generics:tt)*] $type:ty, |$this:ident| $shared:expr, $unique:expr) => {
        impl<$($generics)*> Observer for $type {
            fn observe(&mut $this, event: &Event) {
                if let Some(inner) = $unique {
                    inner.observe(event);
                }
            }

            fn ask_policy(&mut $this, question: &LazyQuestion<'_>) -> Option<Reply> {
                $unique.and_then(|inner| inner.ask_policy(question))
            }

            fn sample_periods(&$this) -> Vec<Span> {
                $shared.map_or_else(Vec::new, |inner| inner.sample_periods())
            }

            fn footprint(&$this) -> Footprint {
                $shared.map_or_else(Footprint::default, |inner| inner.footprint())
            }

            fn keep_going(&mut $this, now: Time) -> bool {
                $unique.is_none_or(|inner| inner.keep_going(now))
            }
        }
    };
}

wrapper!([O: Observer] Option<O>, |self| self.as_ref(), self.as_mut());
wrapper!([O: Observer] ByRef<'_, O>, |self| Some(&*self.0), Some(&mut *self.0));
wrapper!([] Box<dyn Observer + '_>, |self| Some(&**self), Some(&mut **self));

/// Keeps one member's samples from another, which would otherwise record events that it does not get when alone.
fn observe_if_wanted(member: &mut impl Observer, event: &Event) {
    match &event.kind {
        EventKind::Sample(sample) if !member.sample_periods().contains(&sample.period) => {}
        _ => member.observe(event),
    }
}

macro_rules! tuple {
    ($($member:ident $index:tt),+) => {
        impl<$($member: Observer),+> Observer for ($($member,)+) {
            fn observe(&mut self, event: &Event) {
                $(observe_if_wanted(&mut self.$index, event);)+
            }

            fn ask_policy(&mut self, question: &LazyQuestion<'_>) -> Option<Reply> {
                None$(.or_else(|| self.$index.ask_policy(question)))+
            }

            fn sample_periods(&self) -> Vec<Span> {
                [$(self.$index.sample_periods()),+].concat()
            }

            fn footprint(&self) -> Footprint {
                Footprint::default() $(+ self.$index.footprint())+
            }

            fn keep_going(&mut self, now: Time) -> bool {
                $(self.$index.keep_going(now))&+
            }
        }
    };
}

tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
tuple!(A 0, B 1, C 2, D 3, E 4);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);

/// An observer that answers as the custom termination policy, by calling `answer`.
pub fn policy_fn<F: FnMut(&Question) -> Reply>(answer: F) -> PolicyFn<F> {
    PolicyFn(answer)
}

/// A function as a custom termination policy, from [`policy_fn`].
#[derive(Clone, Copy, Debug)]
pub struct PolicyFn<F>(F);

impl<F: FnMut(&Question) -> Reply> Observer for PolicyFn<F> {
    fn observe(&mut self, _: &Event) {}

    fn ask_policy(&mut self, question: &LazyQuestion<'_>) -> Option<Reply> {
        Some(self.0(question))
    }
}

/// Makes an observer for each of many runs, on any thread.
///
/// Each is a clone of the original, so that a run does not depend on which others its thread made before it.
#[derive(Clone)]
pub struct ObserverFactory(Arc<dyn Fn() -> Box<dyn Observer> + Send + Sync>);

impl ObserverFactory {
    /// A factory of clones of this observer.
    pub fn new(original: impl Observer + Clone + Send + Sync + 'static) -> Self {
        Self(Arc::new(move || Box::new(original.clone())))
    }

    /// An observer for one run.
    pub fn make(&self) -> Box<dyn Observer> {
        self.0()
    }
}

impl fmt::Debug for ObserverFactory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ObserverFactory").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Sample;

    /// Overrides every method, and notes each call.
    #[derive(Clone, Default)]
    struct Probe {
        period: Span,
        reply: Option<Reply>,
        stops: bool,
        calls: Vec<&'static str>,
    }

    impl Observer for Probe {
        fn observe(&mut self, _: &Event) {
            self.calls.push("observe");
        }

        fn ask_policy(&mut self, _: &LazyQuestion<'_>) -> Option<Reply> {
            self.calls.push("ask_policy");
            self.reply.clone()
        }

        fn sample_periods(&self) -> Vec<Span> {
            vec![self.period]
        }

        fn footprint(&self) -> Footprint {
            Footprint::of_events(1)
        }

        fn keep_going(&mut self, _: Time) -> bool {
            self.calls.push("keep_going");
            !self.stops
        }
    }

    fn sample(period: Span) -> Event {
        let sample = Sample {
            period,
            desired: 0,
            capacity: 0,
            in_service: 0,
            arrival_rate: None,
            cpu: None,
            queue_length: None,
        };
        Event { t: Time::ZERO, kind: EventKind::Sample(Box::new(sample)) }
    }

    fn call_everything(mut observer: impl Observer) -> (Option<Reply>, Vec<Span>, Footprint, bool) {
        observer.observe(&sample(Span::MINUTE));
        let reply = observer.ask_policy(&LazyQuestion::new(&|| panic!("nobody reads the question")));
        (reply, observer.sample_periods(), observer.footprint(), observer.keep_going(Time::ZERO))
    }

    #[test]
    fn each_wrapper_forwards_every_method() {
        let mut probe = Probe { period: Span::MINUTE, reply: Some(Reply::TimedOut), stops: true, calls: Vec::new() };
        let alone = call_everything(probe.clone());
        assert_eq!(call_everything(probe.by_ref()), alone);
        assert_eq!(call_everything(Some(probe.by_ref())), alone);
        assert_eq!(call_everything(Box::new(probe.by_ref()) as Box<dyn Observer>), alone);
        assert_eq!(call_everything(((), probe.by_ref(), None::<Probe>)), alone);
        assert_eq!(probe.calls, ["observe", "ask_policy", "keep_going"].repeat(4));
        assert_eq!(call_everything(None::<Probe>), call_everything(()));
    }

    #[test]
    fn a_tuple_takes_the_first_answer_and_gives_each_member_its_own_samples() {
        let mut first = Probe { period: Span::HOUR, stops: true, ..Probe::default() };
        let mut second = Probe { period: Span::MINUTE, reply: Some(Reply::TimedOut), ..Probe::default() };
        let mut third = Probe { period: Span::DAY, reply: Some(Reply::Offers(Vec::new())), ..Probe::default() };
        assert_eq!(
            call_everything((first.by_ref(), second.by_ref(), third.by_ref())),
            (Some(Reply::TimedOut), vec![Span::HOUR, Span::MINUTE, Span::DAY], Footprint::of_events(3), false)
        );
        assert_eq!(first.calls, ["ask_policy", "keep_going"]);
        assert_eq!(second.calls, ["observe", "ask_policy", "keep_going"]);
        assert_eq!(third.calls, ["keep_going"]);
    }
}

//! The engine as a user meets it: a scenario in, events and metrics out.

mod harness;

mod alibaba;
mod alibaba_rules;
mod balancer;
mod billing;
mod capacity;
mod clock;
mod custom;
mod deletion;
mod draining;
mod events;
mod faults;
mod forks;
mod handlers;
mod health;
mod hooks;
mod maintenance;
mod membership;
mod memory;
mod mixed;
mod pick;
mod protection;
mod queueing;
mod refresh;
mod retention;
mod scaling;
mod spot;
mod suspension;
mod timing;
mod weights;
mod work;
mod zones;

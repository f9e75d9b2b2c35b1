//! What `check` warns of happens in the run that it names, and the fix that it gives ends both the warning and the harm.

mod agreement;
mod ecs;
mod fleet;
mod harness;
mod hooks;
mod kubernetes;
mod pools;
mod random;
mod scaler;
mod size;
mod spot;
mod stack;
mod versions;
mod work;

//! The checker against faulty streams, and the engine against the checker.

mod damaged_files;
mod faulty_clusters;
mod faulty_replacements;
mod faulty_rollouts;
mod faulty_streams;
mod faulty_weights;
mod found;
mod own_checks;
mod properties;
mod search;
mod stream;
mod weights;
mod work;

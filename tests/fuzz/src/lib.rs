//! What the fuzz targets share.

pub mod failures;
pub mod import;
pub mod mutate;

use std::fmt::Display;
use std::hint::black_box;

pub use libfuzzer_sys;

/// Makes a function of bytes the program's fuzz target.
#[macro_export]
macro_rules! target {
    ($read:expr) => {
        $crate::libfuzzer_sys::fuzz_target!(|bytes: &[u8]| $crate::failures::recording(bytes, $read));
        $crate::libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::mutate::mutate(bytes, size, most, seed)
        });
    };
}

/// The value, if there is one. An error is put into words, since that code quotes the input and can fail too.
pub fn accepted<T>(result: Result<T, impl Display>) -> Option<T> {
    result.map_err(|error| black_box(error.to_string())).ok()
}

/// The parts of an input that holds several files. A line of `%%` separates them.
pub fn parts(text: &str) -> impl Iterator<Item = &str> {
    text.split("\n%%\n")
}

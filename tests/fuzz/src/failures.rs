//! Saves the inputs that panic and goes on, so that the first fault does not hide the others.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::panic;
use std::path::PathBuf;
use std::sync::LazyLock;

/// Holds the input that is being read, which also outlives a stack overflow. There is none unless `FUZZ_FOLDER` is set.
static CURRENT: LazyLock<Option<File>> = LazyLock::new(|| {
    let folder = PathBuf::from(std::env::var_os("FUZZ_FOLDER")?);
    let current = File::create(folder.join("current")).expect("the folder exists");
    let print = panic::take_hook();
    // libFuzzer's hook aborts, so it is kept only for a failure that cannot be saved.
    panic::set_hook(Box::new(move |panic| {
        let place = panic.location().map_or_else(String::new, |at| format!("{}-{}", at.file(), at.line()));
        let name = place.rsplit('/').take(3).collect::<Vec<_>>().join("-");
        let saved = folder.join("failures").join(name);
        if !saved.exists() {
            eprintln!("{panic}");
            fs::copy(folder.join("current"), saved).map_or_else(|_| print(panic), drop);
        }
    }));
    Some(current)
});

/// Calls `read`. Without `FUZZ_FOLDER`, as when a saved input is tried by hand, a panic ends the program.
pub fn recording(bytes: &[u8], read: fn(&[u8])) {
    let Some(current) = &*CURRENT else { return read(bytes) };
    current.write_all_at(bytes, 0).and_then(|()| current.set_len(bytes.len() as u64)).expect("the disk has room");
    _ = panic::catch_unwind(|| read(bytes));
}

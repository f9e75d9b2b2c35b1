//! A long search on all cores. `docs/explanation/invariants.md` has the command.

#![expect(clippy::disallowed_methods, reason = "a hang is told by the wall clock")]

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use asgsim_scenario::ScenarioFile;
use asgsim_verify::{Checker, strategy};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};

/// A case takes about a millisecond, so one that takes this long hangs.
const PATIENCE: Duration = Duration::from_secs(30);
const MOST_FAILURES: usize = 40;
const LONGEST_SHRINK: Duration = Duration::from_secs(5);

/// What is wrong with a scenario's run, if anything is. The first word says what kind of thing.
pub fn flaw(file: &ScenarioFile) -> Option<String> {
    let judge = || {
        let scenario = file.check().map_err(|invalid| format!("invalid {invalid}"))?;
        let mut checker = Checker::new().settling_within(strategy::QUIET);
        asgsim_engine::run(&scenario, &mut checker).map_err(|error| format!("error {error}"))?;
        checker.finish().first().map_or(Ok(()), |violation| Err(violation.to_string()))
    };
    catch_unwind(AssertUnwindSafe(judge)).unwrap_or_else(|_| Err("panic".into())).err()
}

fn kind(flaw: &str) -> &str {
    flaw.split(' ').next().unwrap()
}

fn case<S: Strategy>(scenarios: &S, seed: u64) -> S::Tree {
    let config = ProptestConfig { rng_seed: RngSeed::Fixed(seed), ..ProptestConfig::default() };
    scenarios.new_tree(&mut TestRunner::new(config)).unwrap()
}

/// The simplest form of a case that has this kind of flaw.
fn shrunk(seed: u64, wanted: &str) -> ScenarioFile {
    let mut tree = case(&strategy::scenario(), seed);
    let mut simplest = tree.current();
    let began = Instant::now();
    while began.elapsed() < LONGEST_SHRINK {
        let fails = flaw(&tree.current()).is_some_and(|flaw| kind(&flaw) == wanted);
        if fails {
            simplest = tree.current();
        }
        if !(if fails { tree.simplify() } else { tree.complicate() }) {
            break;
        }
    }
    simplest
}

/// A scenario as a file has it, where an action's keys stand beside its `do`.
pub fn as_toml(file: &ScenarioFile) -> String {
    let mut document = toml::Table::try_from(file).unwrap();
    for action in document.get_mut("actions").and_then(toml::Value::as_array_mut).into_iter().flatten() {
        let (name, keys) = action["do"].as_table().unwrap().clone().into_iter().next().unwrap();
        action["do"] = name.into();
        action.as_table_mut().unwrap().extend(keys.as_table().unwrap().clone());
    }
    document.to_string()
}

fn show(seed: u64, flaw: &str, file: &ScenarioFile) {
    eprintln!("# seed {seed}: {flaw}\n{}", as_toml(file));
}

/// Returns when every worker is idle. A thread cannot be stopped, so a hang ends the process.
fn watch(workers: &[Mutex<Option<(u64, Instant)>>]) {
    let mut busy = true;
    while std::mem::take(&mut busy) {
        thread::sleep(Duration::from_millis(100));
        for (seed, since) in workers.iter().filter_map(|worker| *worker.lock().unwrap()) {
            busy = true;
            if since.elapsed() > PATIENCE {
                show(seed, "hangs", &case(&strategy::scenario(), seed).current());
                std::process::exit(1);
            }
        }
    }
}

#[test]
#[ignore = "takes as long as CASES asks"]
fn a_long_search_finds_nothing() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse::<u64>().expect(name));
    let (first, cases) = (setting("FIRST_SEED", 0), setting("CASES", 10_000));
    let (next, failures, began) = (AtomicU64::new(first), Mutex::new(BTreeMap::new()), Instant::now());
    let workers: Vec<_> =
        (0..thread::available_parallelism().unwrap().get()).map(|_| Mutex::new(Some((first, began)))).collect();
    let work = |current: &Mutex<_>| {
        let scenarios = strategy::scenario();
        let seeds = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        for seed in seeds.take_while(|seed| *seed < first + cases && failures.lock().unwrap().len() < MOST_FAILURES) {
            *current.lock().unwrap() = Some((seed, Instant::now()));
            if seed > first && (seed - first) % 50_000 == 0 {
                eprintln!("# {} cases in {:.0?}", seed - first, began.elapsed());
            }
            if let Some(flaw) = flaw(&case(&scenarios, seed).current()) {
                eprintln!("# seed {seed} fails: {flaw}");
                failures.lock().unwrap().insert(seed, flaw);
            }
        }
        *current.lock().unwrap() = None;
    };
    thread::scope(|scope| {
        workers.iter().for_each(|current| _ = scope.spawn(|| work(current)));
        watch(&workers);
    });
    let failures = failures.into_inner().unwrap();
    let first_of_each_kind: BTreeMap<_, _> = failures.iter().rev().map(|(seed, flaw)| (kind(flaw), *seed)).collect();
    for (kind, seed) in first_of_each_kind {
        let file = shrunk(seed, kind);
        show(seed, &flaw(&file).unwrap(), &file);
    }
    assert_eq!(failures.len(), 0, "scenarios failed");
    eprintln!("# {cases} cases in {:.0?}", began.elapsed());
}

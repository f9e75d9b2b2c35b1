//! A scenario's text, parsed but not yet checked.

use std::borrow::Cow;
use std::io;
use std::path::{self, Path, PathBuf};

use toml::{Table, Value};

use super::api_forms::{Normalized, normalize};
use super::decode::{Decoded, decode};
use super::layers::Layers;
use super::overrides::{Applied, BadKey};
use super::report::{Invalid, Place};
use super::sample::Sample;
use super::source::SourceText;
use super::{KeyPath, Override, Problem, overlay};
use crate::trace::Files;
use crate::{Action, Scenario, ScenarioFile, validate};

/// The keys of a workload that hold a path.
const PATH_KEYS: [&str; 2] = ["trace", "arrivals"];

/// A scenario as written, which remembers where each key came from so that a problem can point at it.
#[derive(Clone, Debug)]
pub struct Document {
    layers: Layers,
    pub(super) table: Table,
    overrides: Vec<Applied>,
    sample: Option<Sample>,
    files: Files,
}

impl Document {
    /// Parses `text`, which is TOML or JSON. Messages call it `origin`, which is usually its path.
    pub fn parse(origin: &str, text: &str) -> Result<Self, Invalid> {
        let source = SourceText::new(origin, text);
        let table = source.parse()?;
        let sample = Sample::of(&table);
        Ok(Self { table, sample, layers: Layers::of(source), overrides: Vec::new(), files: Files::default() })
    }

    /// Lays a partial scenario over this one. Do so after [`in_folder`](Self::in_folder), and before [`set`](Self::set).
    ///
    /// Tables merge, and so do list entries of the same name. Its actions replace those that an import made up. Its
    /// relative paths start at `folder`.
    pub fn overlay(&mut self, origin: &str, text: &str, folder: &Path) -> Result<(), Invalid> {
        let source = SourceText::new(origin, text);
        let mut table = source.parse()?;
        if folder != self.files.folder {
            let unreachable = |error: io::Error| {
                let problem = Problem::new(KeyPath::default(), format!("cannot find its folder: {error}"));
                Invalid::new(vec![(problem, source.place(None))])
            };
            self.adopt_paths(&mut table, folder).map_err(unreachable)?;
        }
        self.layers.add(source);
        overlay::merge(&mut self.table, table, &mut self.layers);
        Ok(())
    }

    /// Rewrites the paths of an overlay in another `folder`, so that they lead to the same files from this document's.
    fn adopt_paths(&self, overlay: &mut Table, folder: &Path) -> io::Result<()> {
        let workloads = overlay.get_mut("workloads").and_then(Value::as_array_mut).into_iter().flatten();
        for (key, value) in workloads.filter_map(Value::as_table_mut).flatten() {
            if let Some(written) = value.as_str().filter(|_| PATH_KEYS.contains(&key.as_str())) {
                let (path, is_here) = (folder.join(written), self.files.folder.as_os_str().is_empty());
                *value = text_of(&if is_here { path } else { path::absolute(path)? })?;
            }
        }
        Ok(())
    }

    /// The list entries that an overlay amends and that the scenario does not have, by their keys. Each is an error.
    pub fn unmatched_entries(&self) -> Vec<String> {
        self.unmatched().map(|(path, _)| path.addressed_in(&self.table)).collect()
    }

    /// Overrides that take the [unmatched entries](Self::unmatched_entries) out again.
    pub fn without_unmatched_entries(&self) -> Vec<Override> {
        let paths: Vec<_> = self.unmatched().map(|(path, _)| path).collect();
        let remainder = |unmatched: &[&KeyPath]| {
            let list = unmatched[0].parent();
            let entries = list.value_in(&self.table).and_then(Value::as_array).into_iter().flatten();
            let kept = entries.enumerate().filter(|(index, _)| unmatched.binary_search(&&list.to(*index)).is_err());
            Override::new(&list.addressed_in(&self.table), kept.map(|(_, it)| it.clone()).collect::<Vec<_>>().into())
        };
        paths.chunk_by(|one, next| one.parent() == next.parent()).map(remainder).collect()
    }

    fn unmatched(&self) -> impl Iterator<Item = (&KeyPath, BadKey)> {
        let is_replaced = |path: &KeyPath| self.overrides.iter().any(|it| path.starts_with(&it.path));
        let added = self.layers.added_entries().filter(move |(path, _)| !is_replaced(path));
        added.filter_map(|(path, added)| Some((path, added.why_incomplete(path.value_in(&self.table)?)?)))
    }

    /// Whether it has no keys.
    pub fn is_empty(&self) -> bool {
        self.table.is_empty()
    }

    /// What a top-level key holds, as it is written.
    pub fn written(&self, key: &str) -> Option<&Value> {
        self.table.get(key)
    }

    /// Has relative paths start at `folder`, which is usually the scenario's own, and not at the working directory.
    #[must_use]
    pub fn in_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.files.folder = folder.into();
        self
    }

    /// The files that checking the document reads: its workloads' traces and arrivals.
    pub fn input_files(&self) -> Vec<PathBuf> {
        self.paths().map(|(_, written)| self.files.locate(written)).collect()
    }

    /// Overrides that make every path absolute, so that a scenario derived from this one runs from any folder.
    pub fn absolute_paths(&self) -> io::Result<Vec<Override>> {
        let absolute = |(key, written): (String, &str)| {
            Ok(Override::new(&key, text_of(&path::absolute(self.files.locate(written))?)?))
        };
        self.paths().map(absolute).collect()
    }

    /// Each key that holds a path, and that path as written.
    fn paths(&self) -> impl Iterator<Item = (String, &str)> {
        let workloads = self.table.get("workloads").and_then(Value::as_array).into_iter().flatten();
        workloads.enumerate().flat_map(|(index, workload)| {
            let path = move |key| Some((format!("workloads.{index}.{key}"), workload.get(key)?.as_str()?));
            PATH_KEYS.into_iter().filter_map(path)
        })
    }

    /// Overrides or adds keys, in order.
    pub fn set(&mut self, overrides: &[Override]) -> Result<(), Invalid> {
        let (mut problems, first_new) = (Vec::new(), self.overrides.len());
        let mut report = |text: &str, BadKey { message, help }| {
            problems.push((Problem { path: KeyPath::default(), message, help }, Place::Override(text.into())));
        };
        for change in overrides {
            match change.apply(&mut self.table) {
                Ok(applied) => self.overrides.push(applied),
                Err(bad_key) => report(&change.to_string(), bad_key),
            }
        }
        for (applied, (path, added)) in self.overrides[first_new..].iter().filter_map(|a| Some((a, a.added.as_ref()?)))
        {
            // A later override may have replaced the whole list.
            let mut later = self.overrides.iter().rev().take_while(|other| !std::ptr::eq(*other, applied));
            let is_replaced = later.any(|other| other.path.0.len() == 1 && path.starts_with(&other.path));
            let entry = path.value_in(&self.table).filter(|_| !is_replaced);
            entry.and_then(|entry| added.why_incomplete(entry)).into_iter().for_each(|why| report(&applied.text, why));
        }
        if problems.is_empty() { Ok(()) } else { Err(Invalid::new(problems)) }
    }

    /// Appends actions to those that it has.
    pub fn add_actions(&mut self, actions: &[Action]) {
        for action in actions {
            let list = self.table.entry("actions").or_insert(Value::Array(Vec::new())).as_array_mut();
            list.into_iter().for_each(|list| list.push(action.entry().into()));
        }
    }

    /// The length of its text in bytes, to which the time that checking it takes is about proportional.
    pub fn size(&self) -> usize {
        self.layers.sources().iter().map(|source| source.text.len()).sum()
    }

    /// Its text with every overlay and change made, and with the comments and layout of all the rest.
    pub fn to_toml(&self) -> String {
        let base = &self.layers.sources()[0];
        super::rewrite::rewrite(if base.is_json() { "" } else { &base.text }, &self.keys())
    }

    /// Reads the document's keys without checking them against each other.
    pub fn file(&self) -> Result<ScenarioFile, Invalid> {
        self.check_matched()?;
        match decode(&normalize(&self.keys()).table) {
            Decoded { file: Some(file), problems, .. } if problems.is_empty() => Ok(file),
            Decoded { problems, .. } => Err(self.invalid(problems)),
        }
    }

    /// Checks the document and fills in its defaults.
    pub fn scenario(&self) -> Result<Scenario, Invalid> {
        self.check_matched()?;
        let keys = self.keys();
        let Normalized { table, ignored } = normalize(&keys);
        let Decoded { file, mut problems, unread } = decode(&table);
        match file.as_ref().map(|file| validate::check(file, &self.files)) {
            Some(Ok(scenario)) if problems.is_empty() => return Ok(Scenario { ignored, ..scenario }),
            Some(Err(more)) => {
                // A key that could not be read may well be the one that now seems to be missing or out of step.
                let is_independent =
                    |problem: &Problem| !unread.iter().any(|path| validate::may_explain(path, problem));
                problems.extend(more.into_iter().filter(is_independent));
            }
            _ => {}
        }
        Err(self.invalid(problems))
    }

    /// Checks the document as [`Document::scenario`] does, and requires the `duration` that a run needs.
    pub fn runnable(&self) -> Result<Scenario, Invalid> {
        let scenario = self.scenario()?;
        if scenario.duration.is_some() {
            return Ok(scenario);
        }
        let mut problem = Problem::new("duration", "a run needs to know how long to last");
        problem.help("add `duration = \"2h\"` at the top of the file, or pass --set duration=2h");
        Err(self.invalid(vec![problem]))
    }

    /// Its keys, with an import's sample fitted to the size that the group now has.
    fn keys(&self) -> Cow<'_, Table> {
        let is_overridden = |path: &KeyPath| self.overrides.iter().any(|change| path.starts_with(&change.path));
        let fitted = self.sample.as_ref().and_then(|sample| sample.fitted(&self.table, is_overridden));
        fitted.map_or(Cow::Borrowed(&self.table), Cow::Owned)
    }

    fn check_matched(&self) -> Result<(), Invalid> {
        let problem = |(path, BadKey { message, help }): (&KeyPath, _)| Problem { path: path.clone(), message, help };
        let problems: Vec<_> = self.unmatched().map(problem).collect();
        if problems.is_empty() { Ok(()) } else { Err(self.invalid(problems)) }
    }

    fn invalid(&self, problems: Vec<Problem>) -> Invalid {
        let sources = self.layers.sources();
        let spans: Vec<_> = sources.iter().map(SourceText::spans).collect();
        let placed = |problem: Problem| {
            let (source, own) = self.layers.last_writer_of(&problem.path);
            let (path, (span, exact)) = (&problem.path, spans[source].of(&own));
            let set_it =
                |change: &&Applied| path.starts_with(&change.path) || (!exact && change.path.starts_with(path));
            match self.overrides.iter().rev().find(set_it) {
                Some(change) if !path.0.is_empty() => (problem, Place::Override(change.text.clone())),
                _ => (Problem { path: own, ..problem }, sources[source].place(span)),
            }
        };
        Invalid::new(problems.into_iter().map(placed).collect())
    }
}

fn text_of(path: &Path) -> io::Result<Value> {
    path.to_str().map(Value::from).ok_or_else(|| io::Error::other(format!("{} is not UTF-8", path.display())))
}

//! A scenario's text, parsed but not yet checked.

use std::io;
use std::ops::Range;
use std::path::{self, PathBuf};
use std::sync::Arc;

use toml::de::{DeTable, DeValue};
use toml::{Spanned, Table, Value};

use super::api_forms::{Normalized, normalize};
use super::decode::{Decoded, decode};
use super::overrides::{Applied, BadKey};
use super::report::{Invalid, Place};
use super::{KeyPath, Override, Problem, Step, size};
use crate::trace::Files;
use crate::{Action, Scenario, ScenarioFile, api_keys, validate};

/// A scenario as TOML, which remembers where each key came from so that a problem can point at it.
#[derive(Clone, Debug)]
pub struct Document {
    origin: Arc<str>,
    text: Arc<str>,
    table: Table,
    overrides: Vec<Applied>,
    files: Files,
}

impl Document {
    /// Parses `text`. Messages call it `origin`, which is usually its path.
    pub fn parse(origin: &str, text: &str) -> Result<Self, Invalid> {
        let mut document = Self {
            origin: origin.into(),
            text: text.into(),
            table: Table::new(),
            overrides: Vec::new(),
            files: Files::default(),
        };
        if size::is_too_large(text) {
            let mut problem = Problem::new(
                KeyPath::default(),
                format!("{origin} has more keys and values than asgsim can read in 4 GB"),
            );
            problem.help("give arrivals in a file of their own, and a large fleet by its `desired_capacity`");
            return Err(Invalid::unplaced(vec![problem]));
        }
        match text.parse() {
            Ok(table) => document.table = table,
            Err::<_, toml::de::Error>(error) => {
                let mut problem =
                    Problem::new(KeyPath::default(), format!("this is not valid TOML: {}", error.message()));
                if let Some(cause) = paste_mistake(text, error.span().map_or(0, |span| span.start)) {
                    problem.help(cause);
                }
                return Err(Invalid::new(vec![(problem, document.place_in_file(error.span()))]));
            }
        }
        Ok(document)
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
            let path = path::absolute(self.files.locate(written))?;
            let text = path.to_str().ok_or_else(|| io::Error::other(format!("{} is not UTF-8", path.display())))?;
            format!("{key}={}", Value::from(text)).parse::<Override>().map_err(io::Error::other)
        };
        self.paths().map(absolute).collect()
    }

    /// Each key that holds a path, and that path as written.
    fn paths(&self) -> impl Iterator<Item = (String, &str)> {
        let workloads = self.table.get("workloads").and_then(Value::as_array).into_iter().flatten();
        workloads.enumerate().flat_map(|(index, workload)| {
            let path = move |key| Some((format!("workloads.{index}.{key}"), workload.get(key)?.as_str()?));
            ["trace", "arrivals"].into_iter().filter_map(path)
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
        for (applied, added) in self.overrides[first_new..].iter().filter_map(|a| Some((a, a.added.as_ref()?))) {
            // A later override may have replaced the whole list.
            let mut later = self.overrides.iter().rev().take_while(|other| !std::ptr::eq(*other, applied));
            let is_replaced = later.any(|other| other.path.0.len() == 1 && added.path.starts_with(&other.path));
            if !is_replaced && added.required_keys.iter().all(|key| self.value_at(&added.path.to(*key)).is_none()) {
                let BadKey { message, help } = added.otherwise.clone();
                let adding = format!("to add one, set its `{}` too", added.required_keys.join("` or `"));
                let help = Some(help.map_or(adding.clone(), |help| format!("{help}\n{adding}")));
                report(&applied.text, BadKey { message, help });
            }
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
        self.text.len()
    }

    /// Its text with every change made, and with the comments and layout of all the rest.
    pub fn to_toml(&self) -> String {
        super::rewrite::rewrite(&self.text, &self.table)
    }

    /// Reads the document's keys without checking them against each other.
    pub fn file(&self) -> Result<ScenarioFile, Invalid> {
        match decode(&normalize(&self.table).table) {
            Decoded { file: Some(file), problems, .. } if problems.is_empty() => Ok(file),
            Decoded { problems, .. } => Err(self.invalid(problems)),
        }
    }

    /// Checks the document and fills in its defaults.
    pub fn scenario(&self) -> Result<Scenario, Invalid> {
        let Normalized { table, ignored } = normalize(&self.table);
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

    fn value_at(&self, path: &KeyPath) -> Option<&Value> {
        let [Step::Key(first), rest @ ..] = path.0.as_slice() else { return None };
        rest.iter().try_fold(self.table.get(first)?, |value, step| match step {
            Step::Key(key) => value.get(key),
            Step::Index(index) => value.get(index),
        })
    }

    fn invalid(&self, problems: Vec<Problem>) -> Invalid {
        // Spans are costly to keep, so they are found by parsing again, only when something is wrong.
        let spanned = DeTable::parse(&self.text).expect("the text has been parsed before");
        let root = Spanned::new(0..0, DeValue::Table(spanned.into_inner()));
        let place = |path: &KeyPath| {
            let (span, exact) = span_of(&root, path);
            let set_it =
                |change: &&Applied| path.starts_with(&change.path) || (!exact && change.path.starts_with(path));
            match self.overrides.iter().rev().find(set_it) {
                Some(change) if !path.0.is_empty() => Place::Override(change.text.clone()),
                _ => self.place_in_file(span),
            }
        };
        Invalid::new(problems.into_iter().map(|problem| (problem.clone(), place(&problem.path))).collect())
    }

    fn place_in_file(&self, span: Option<Range<usize>>) -> Place {
        Place::File { origin: self.origin.clone(), text: self.text.clone(), span }
    }
}

/// Advice if the parse error at byte `at` looks like the result of pasting from a web page or a chat.
fn paste_mistake(text: &str, at: usize) -> Option<&'static str> {
    let start = text.get(..at)?.rfind('\n').map_or(0, |newline| newline + 1);
    let line = text[start..].lines().next().unwrap_or_default();
    if ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence)) {
        Some("this line is a Markdown code fence; delete the fences, and keep what is between them")
    } else if line.contains(['\u{a0}', '\u{2007}', '\u{202f}']) {
        Some("this line has a no-break space, which looks like a space but is not one to TOML; type its spaces again")
    } else {
        text.contains(['“', '”']).then_some("the file has curly quotes; TOML needs straight ones")
    }
}

/// The position of `path` in the text, and whether it is exact. For a key that is absent, it is that of the nearest
/// enclosing table.
fn span_of(root: &Spanned<DeValue<'_>>, path: &KeyPath) -> (Option<Range<usize>>, bool) {
    let (mut value, mut span, mut owner) = (root, None, "");
    for step in &path.0 {
        let found = match (step, value.get_ref()) {
            (Step::Key(name), DeValue::Table(table)) => {
                let written = table.iter().rfind(|(key, _)| api_keys::scenario_key(owner, key.get_ref()) == name);
                owner = name;
                written.map(|(key, value)| match value.get_ref() {
                    DeValue::Table(_) | DeValue::Array(_) => (key.span(), value),
                    _ => (key.span().start..value.span().end, value),
                })
            }
            (Step::Index(index), DeValue::Array(items)) => items.get(*index).map(|item| (item.span(), item)),
            _ => None,
        };
        let Some((found_at, inner)) = found else { return (span, false) };
        (span, value) = (Some(found_at), inner);
    }
    (span, true)
}

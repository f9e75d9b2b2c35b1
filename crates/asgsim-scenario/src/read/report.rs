//! Problems shown with the lines that cause them.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::Problem;
use crate::{limits, printable};

/// Where a problem's key was written.
#[derive(Clone)]
pub(crate) enum Place {
    File {
        origin: Arc<str>,
        text: Arc<str>,
        span: Option<Range<usize>>,
    },
    Override(String),
    /// The scenario was built in code.
    Nowhere,
}

/// Why a scenario was rejected: every problem that could be found, each with its file, line and key.
#[derive(Clone)]
pub struct Invalid {
    problems: Vec<(Problem, Place)>,
}

impl Invalid {
    pub(crate) fn new(mut problems: Vec<(Problem, Place)>) -> Self {
        problems.sort_by_key(|(_, place)| match place {
            Place::File { origin, span, .. } => {
                (false, Some(origin.clone()), span.as_ref().map_or(0, |span| span.start))
            }
            Place::Override(_) | Place::Nowhere => (true, None, 0),
        });
        problems.truncate(limits::PROBLEMS);
        Self { problems }
    }

    pub(crate) fn unplaced(problems: Vec<Problem>) -> Self {
        Self::new(problems.into_iter().map(|problem| (problem, Place::Nowhere)).collect())
    }

    /// The problems, in file order.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.problems.iter().map(|(problem, _)| problem)
    }

    /// The first problem, in one line.
    pub fn first_problem(&self) -> String {
        self.problems().take(1).map(ToString::to_string).collect()
    }

    /// The report with a terminal's colours. [`fmt::Display`] gives it without.
    pub fn styled(&self) -> String {
        self.render(&Renderer::styled())
    }

    fn render(&self, renderer: &Renderer) -> String {
        let mut reports: Vec<_> =
            self.problems.iter().map(|(problem, place)| renderer.render(&[group(problem, place)])).collect();
        if reports.len() == limits::PROBLEMS {
            reports.push(format!("stopped after {} errors; there may be more", limits::PROBLEMS));
        }
        reports.join("\n\n")
    }
}

fn group<'a>(problem: &'a Problem, place: &'a Place) -> Group<'a> {
    const LONGEST_TITLE: usize = 500;
    let title: String = printable(&problem.to_string()).chars().take(LONGEST_TITLE).collect();
    let mut group = Group::with_title(Level::ERROR.primary_title(title));
    group = match place {
        Place::File { origin, text, span: Some(span) } => {
            // A table or list can run on for pages; its first line is enough.
            let end = text.get(span.clone()).and_then(|s| s.find(['\r', '\n'])).map_or(span.end, |at| span.start + at);
            group.element(
                Snippet::source(without_c1_controls(text))
                    .path(printable(origin))
                    .annotation(AnnotationKind::Primary.span(span.start..end)),
            )
        }
        Place::File { origin, span: None, .. } => group.element(Origin::path(printable(origin))),
        Place::Override(text) => group.element(Origin::path(format!("--set {}", printable(text)))),
        Place::Nowhere => group,
    };
    group.elements(problem.help.iter().flat_map(|help| help.lines()).map(|line| Level::HELP.message(printable(line))))
}

/// The renderer escapes only ASCII control characters in source lines, so the others are replaced here. The replacement
/// has the same length in bytes, so spans stay valid.
fn without_c1_controls(text: &str) -> Cow<'_, str> {
    let upper = |c: char| c.is_control() && !c.is_ascii();
    if text.contains(upper) { text.replace(upper, "¿").into() } else { text.into() }
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain()))
    }
}

/// The report itself, so that `unwrap` and `?` in a test show something readable.
impl fmt::Debug for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Invalid {}

//! Tells what a file is by its content, and hands it to its reader.

use std::borrow::Cow;

use asgsim_history::{Content, Sifted};
use asgsim_scenario::is_json_scenario;
use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

use crate::cloudformation::Template;
use crate::description::Description;
use crate::{Error, Input, alibaba, aws, cloudformation, kubernetes, terraform};

pub(crate) const MAX_VALUES: usize = 8_000_000;
/// The depth of nesting at which serde_json stops.
const MAX_DEPTH: usize = 128;
/// A scenario or an overlay in TOML has one of these.
const SCENARIO_KEYS: [&str; 5] = ["group", "workloads", "lifecycle_hooks", "actions", "expect"];

/// Whether `text` is for [`import`](crate::import) rather than a scenario.
///
/// It is also true of broken JSON, Terraform's source, and the AWS CLI's errors and other formats, whose faults
/// `import` explains best.
pub fn recognises(text: &str) -> bool {
    let text = &unwrapped(text);
    is_json(text) && !is_json_scenario(text)
        || cloudformation::is_yaml_template(text)
        || kubernetes::yaml::is_manifests(text)
        || kubernetes::is_table(text)
        || terraform::is_source(text)
        || aws::not_json(text).is_some()
}

/// The text without the `//` comments or Markdown fence that it was pasted in. Its lines keep their numbers.
fn unwrapped(text: &str) -> Cow<'_, str> {
    let text = text.trim_start_matches('\u{feff}').trim_end().trim_end_matches("```").trim_end();
    let wraps = |line: &&str| line.trim().is_empty() || ["//", "```"].iter().any(|mark| line.trim().starts_with(mark));
    let (lines, bytes) = text
        .split_inclusive('\n')
        .take_while(wraps)
        .fold((0, 0), |(lines, bytes), line| (lines + 1, bytes + line.len()));
    if lines == 0 { text.into() } else { ("\n".repeat(lines) + &text[bytes..]).into() }
}

/// A TOML file may open with `[` too, but a name follows it.
fn is_json(text: &str) -> bool {
    let inside = text.trim_start_matches(|c: char| c == '[' || c.is_whitespace());
    let opens_list = text.trim_start().starts_with('[');
    inside.starts_with('{') || (opens_list && (inside.is_empty() || serde_json::from_str::<IgnoredAny>(text).is_ok()))
}

/// Reads a file into `description` or, if it is a template, adds it to `templates`.
pub(crate) fn read(input: &Input, templates: &mut Vec<Template>, description: &mut Description) -> Result<(), Error> {
    let (file, text) = (input.name.as_str(), &unwrapped(&input.text));
    if !is_json(text) && kubernetes::yaml::is_manifests(text) && !terraform::is_source(text) {
        return kubernetes::yaml::each_document(file, text, |document| kubernetes::read(file, document, description));
    }
    if !is_json(text) && cloudformation::is_yaml_template(text) {
        return cloudformation::add(file, cloudformation::yaml::parse(file, text)?, templates);
    }
    if !is_json(text) {
        return Err(not_json(file, text));
    }
    if is_json_scenario(text) {
        return Err(scenario_already(file));
    }
    // Parsed JSON takes memory in proportion to its number of values, not its length, and each value is followed by one
    // of these bytes.
    if text.bytes().filter(|byte| b",]}".contains(byte)).count() > MAX_VALUES {
        return Err(Error::new(format!("{file}: has more than asgsim's limit of {MAX_VALUES} JSON values"))
            .help("describe one group, plan one module with -target, or list one namespace in each file"));
    }
    // Several outputs may follow each other in one file, as `>>` or a pipe leaves them.
    for value in Deserializer::from_str(text).into_iter::<Sifted>() {
        let value = match value.map_err(|error| broken_json(file, text, &error))?.content() {
            Content::Other(value) => value,
            Content::History(records) => {
                description.records.get_or_insert_default().append(records.map_err(|why| unreadable(file, &why))?);
                continue;
            }
        };
        match &value["TemplateBody"] {
            Value::String(body) => read(&Input::new(file, body), templates, description)?,
            body @ Value::Object(_) => cloudformation::add(file, body.clone(), templates)?,
            _ if kubernetes::is_output(&value) => kubernetes::read(file, value, description)?,
            _ if aws::node_groups::is_output(&value) => aws::node_groups::read(file, &value, description)?,
            _ if cloudformation::is_template(&value) => cloudformation::add(file, value, templates)?,
            _ if terraform::is_output(&value) => terraform::read(file, &value, description)?,
            _ if alibaba::is_output(&value) => alibaba::read(file, value, description)?,
            _ => aws::read(file, value, description)?,
        }
    }
    Ok(())
}

fn unreadable(file: &str, why: &str) -> Error {
    Error::new(format!("{file}: {why}"))
        .help("save the activities again with no --query, or with one that keeps StartTime, Description and Cause")
}

fn scenario_already(file: &str) -> Error {
    Error::new(format!("{file}: is a scenario already"))
        .help("give it to `asgsim run` as it is, or merge it into the other files with --with")
}

fn not_json(file: &str, text: &str) -> Error {
    if let Some((cause, help)) = aws::not_json(text) {
        return Error::new(format!("{file}: {cause}")).help(help);
    }
    if terraform::is_source(text) {
        return terraform::needs_terraform_show(file, "Terraform's source, whose values only Terraform can work out");
    }
    if kubernetes::is_table(text) {
        return Error::new(format!("{file}: is kubectl's table")).help(format!("run `{}`", kubernetes::GET_OBJECTS));
    }
    let cause = match text.trim_start().lines().next() {
        None => {
            return Error::new(format!("{file}: is empty"))
                .help("the command that wrote it may have failed: run it again, and see what it says");
        }
        Some("null") => "holds only `null`, as a --query that matches nothing gives",
        Some(_)
            if text
                .parse::<toml::Table>()
                .is_ok_and(|table| SCENARIO_KEYS.iter().any(|it| table.contains_key(*it))) =>
        {
            return scenario_already(file);
        }
        Some(first) => match cloudformation::yaml::parse(file, text) {
            Ok(Value::Object(_)) => {
                "is YAML, but not a CloudFormation template: it has no `Resources`, nor a manifest's `apiVersion` and `kind`"
            }
            Err(error) if first.contains(": ") || first.trim_end().ends_with(':') || first.starts_with("---") => {
                return error;
            }
            _ => "is neither JSON nor a CloudFormation template",
        },
    };
    Error::new(format!("{file}: {cause}")).help(aws::commands::SAVE_GROUPS)
}

fn broken_json(file: &str, text: &str, error: &serde_json::Error) -> Error {
    let place = format!("{file}:{}:{}", error.line(), error.column());
    if error.is_eof() {
        return Error::new(format!("{place}: the JSON is cut short"))
            .help("save the command's output again with `> FILE`; a copy from a pager or terminal is often truncated");
    }
    if depth_reached(text, error.line(), error.column()) >= MAX_DEPTH {
        return Error::new(format!(
            "{place}: the JSON is nested too deeply, past the recursion limit of {MAX_DEPTH} levels"
        ))
        .help("no description of a group is that deep, so check that this is the right file");
    }
    // serde_json gives its message only with the position appended, and `place` already has that.
    let message = error.to_string();
    let cause =
        message.strip_suffix(&format!(" at line {} column {}", error.line(), error.column())).unwrap_or(&message);
    Error::new(format!("{place}: this is not valid JSON: {cause}"))
        .help("save the command's output again with `--output json > FILE`, and leave it unedited")
}

/// How deeply `json` nests up to a position. serde_json's errors have no kind for nesting that is too deep.
fn depth_reached(json: &str, line: usize, column: usize) -> usize {
    let line_start: usize = json.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    let (mut depth, mut deepest, mut in_string, mut escaped) = (0_usize, 0, false, false);
    for byte in json.bytes().take(line_start + column) {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = in_string,
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

#[test]
fn json_is_too_deep_exactly_where_the_parser_stops_for_that() {
    let is_too_deep = |text: String| {
        let error = serde_json::from_str::<Value>(&text).unwrap_err();
        broken_json("f", &text, &error).to_string().contains("nested too deeply")
    };
    assert!(is_too_deep("[\n".repeat(MAX_DEPTH) + "?"));
    assert!(!is_too_deep("[\n".repeat(MAX_DEPTH - 1) + "?"));
    assert!(!is_too_deep(format!(r#"["\"{}", ?"#, "[".repeat(MAX_DEPTH))));
    assert!(!is_too_deep(format!("[?{}", "[".repeat(MAX_DEPTH))));
}

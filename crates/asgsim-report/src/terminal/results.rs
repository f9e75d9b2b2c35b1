//! What a run lost and measured, and how that compares with what was expected.

use asgsim_engine::{Metrics, Unjudged, Verdict};
use asgsim_scenario::{Finding, FindingText, MetricKey, Scenario};

use super::page::Page;
use crate::line::{BAD, FAINT, GOOD, Line, STRONG, WARNING, plain, styled, widest};
use crate::story::Losses;
use crate::words::losses::{what_and_why, when_and_where};
use crate::words::results::{expected, explanation, measured, unjudged};
use crate::words::{amount, number};

pub fn losses(page: &mut Page, scenario: &Scenario, all: &[Losses]) {
    if all.is_empty() {
        return;
    }
    page.heading("Work lost", &format!("{} in all", number(all.iter().map(|losses| losses.count).sum::<u64>())));
    for losses in all {
        page.wrap(plain("  "), what_and_why(scenario, losses));
        page.wrap(plain("    "), when_and_where(losses));
    }
}

/// A section, if there are any sentences for it.
pub fn sentences(page: &mut Page, title: &str, sentences: Vec<Line>) {
    if !sentences.is_empty() {
        page.heading(title, "");
    }
    sentences.into_iter().for_each(|sentence| page.wrap(plain("  "), sentence));
}

/// Metrics and their values, down as many columns as fit.
pub fn metrics(page: &mut Page, metrics: &[(MetricKey, f64)], suggests_json: bool) {
    const GUTTER: usize = 5;
    let measured = metrics.iter().map(|(metric, value)| (plain(metric), amount(*value, metric.unit())));
    let (names, values): (Vec<_>, Vec<_>) = measured.map(|(name, value)| (name, styled(STRONG, value))).unzip();
    let (name_width, value_width) = (widest(&names) + 2, widest(&values));
    let columns = ((page.width - 2 + GUTTER) / (name_width + value_width + GUTTER)).clamp(1, 3);
    let rows = names.len().div_ceil(columns);
    page.heading("Metrics", if suggests_json { "--format json lists them all" } else { "" });
    for row in 0..rows {
        let cells = names.iter().zip(&values).skip(row).step_by(rows);
        page.line(cells.fold(plain("  "), |line, (name, value)| {
            line.then(name.clone().pad(name_width))
                .then(value.clone().align_right(value_width).pad(value_width + GUTTER))
        }));
    }
}

pub fn expectations(
    page: &mut Page,
    scenario: &Scenario,
    metrics: &Metrics,
    verdicts: &[Verdict],
    others: &[Unjudged],
) {
    let judged = verdicts.iter().map(|verdict| {
        let (mark, style) =
            if verdict.passed { (styled(GOOD, "✓ "), STRONG) } else { (styled(BAD, "✗ "), BAD.bold()) };
        (mark.then(plain(&verdict.expectation.metric)), styled(style, measured(verdict)), expected(verdict))
    });
    let others = others.iter().map(|bound| {
        let [value, remark] = unjudged(bound);
        (styled(WARNING, "? ").then(plain(&bound.expectation.metric)), styled(STRONG, value), remark)
    });
    let rows: Vec<_> = judged.chain(others).collect();
    if rows.is_empty() {
        return;
    }
    page.heading("Expectations", "");
    let width = widest(rows.iter().map(|(_, value, _)| value));
    page.table(2, rows.into_iter().map(|(name, value, remark)| (name, value.pad(width + 2).and(FAINT, remark))));
    for explanation in verdicts.iter().filter_map(|verdict| explanation(scenario, metrics, verdict)) {
        page.blank();
        page.message(plain("  "), &explanation);
    }
}

pub fn findings(page: &mut Page, findings: &[Finding]) {
    findings_under(page, "Findings", findings);
}

pub fn findings_under(page: &mut Page, title: &str, findings: &[Finding]) {
    if !findings.is_empty() {
        page.heading(title, "");
    }
    for alike in findings.chunk_by(|a, b| a.code == b.code) {
        page.line(styled(WARNING, format!("  ! {}", alike[0].code)));
        for finding in alike {
            finding_message(page, finding.text());
            // It stays on one line, so that it can be copied.
            finding.replay.iter().for_each(|command| page.line(styled(FAINT, format!("    See it: {command}"))));
        }
    }
}

/// What was found and, below it, the fix.
pub fn finding_message(page: &mut Page, FindingText { problem, fix }: FindingText<'_>) {
    page.message(Line::default().pad(4), problem);
    fix.into_iter().for_each(|fix| page.message(styled(GOOD, "    Fix: "), fix));
}

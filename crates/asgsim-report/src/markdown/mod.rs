//! A comparison as a pull request's comment, in GitHub's Markdown.

mod text;

use asgsim_scenario::{Finding, MetricKey};
use asgsim_study::Comparison;

use self::text::{code, command, prose, table};
use crate::line::Line;
use crate::words::comparison::{
    actions_and_conditions, caveats, changes, hazards, other_hazards, replay, sides, size, verdict,
};

/// GitHub refuses a comment of more than 65,536 characters.
const MOST_BYTES: usize = 60_000;

/// A change's effect on the pass rate, and on the `chosen` metrics or, if none is chosen, the usual ones.
pub fn comparison(comparison: &Comparison, chosen: &[MetricKey]) -> String {
    let (line, (word, reason)) = (|line: &Line| prose(&line.to_plain()), verdict(comparison));
    let mut blocks = vec![format!("**{}:** {}.", line(&word), line(&reason))];
    blocks.extend(caveats(comparison).iter().map(|caveat| format!("> **Note:** {}", prose(caveat))));

    let (changes, remark) = changes(comparison);
    if !changes.is_empty() {
        let heading = ["Changed", "before", "after"].map(String::from).into();
        let rows = changes.iter().map(|cells| cells.iter().map(|cell| code(cell)).collect());
        blocks.push(table([heading].into_iter().chain(rows), 3, |_| false));
    }
    blocks.extend(remark.map(|remark| prose(&remark)));

    let sides = sides(comparison, chosen);
    let mut rows: Vec<Vec<_>> = sides.rows().iter().map(|cells| cells.iter().map(line).collect()).collect();
    rows[0][0] = "Mean per run".into();
    rows[0].push("95% interval".into());
    blocks.push(table(rows, 5, |column| sides.figures().contains(&column)));

    if let Some((title, remark, run)) = replay(comparison) {
        let remark = if remark.is_empty() { remark } else { format!(" ({remark})") };
        blocks.push(format!("**{title}**{remark}\n{}", command(run)));
    }
    for (title, findings) in hazards(comparison) {
        blocks.push(format!("**{title}**"));
        blocks.extend(findings.iter().map(hazard));
    }
    blocks.extend(other_hazards(comparison).iter().map(line));

    let about = [format!("Group {}", size(comparison))]
        .into_iter()
        .chain(actions_and_conditions(comparison).map(|line| line.to_plain()));
    let items = about.chain(comparison.import_notes.iter().map(|note| format!("Import: {note}")));
    let items: String = items.map(|item| format!("- {}\n", prose(&item))).collect();
    blocks.push(format!("<details><summary>What was run</summary>\n\n{items}\n</details>"));
    within_limit(blocks)
}

fn hazard(finding: &Finding) -> String {
    let text = finding.text();
    let fix = text.fix.map(|fix| format!(" **Fix:** {}", prose(fix))).unwrap_or_default();
    format!("- {}: {}{fix}", code(finding.code), prose(text.problem))
}

/// Joins the blocks, less any for which there is no room left.
fn within_limit(blocks: Vec<String>) -> String {
    let (mut text, mut is_cut) = (String::new(), false);
    for block in blocks {
        if text.len() + block.len() > MOST_BYTES {
            is_cut = true;
        } else {
            text.extend([&block, "\n\n"]);
        }
    }
    text += if is_cut {
        "Some parts are left out, as they are too long for a comment. `--format json` has everything."
    } else {
        ""
    };
    text.trim_end().to_owned() + "\n"
}

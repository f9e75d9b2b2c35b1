//! The outputs that stacks export, and which of them `Fn::ImportValue` names.

use serde_json::Value;

use super::stacks::{Deployment, StackId};
use super::unresolved::Resolved;
use crate::json::members;
use crate::notes::excerpt;

/// The exports of the stacks that have been looked at so far. To evaluate one can add a nested stack.
#[derive(Default)]
pub(super) struct Exports {
    listed: Vec<Export>,
    stacks_seen: usize,
}

/// An output that other stacks can import.
struct Export {
    name: Resolved<String>,
    stack: StackId,
    output: String,
}

impl Deployment<'_> {
    /// The value of the export with this name. An export's name often includes its stack's name, which the files do not
    /// have. So if none matches exactly, the one that matches the known parts of the name is used.
    pub fn import(&mut self, name: &Resolved<String>) -> Resolved<Value> {
        self.list_exports();
        let exports = &self.exports.listed;
        let exact: Vec<_> = exports.iter().filter(|export| name.is_ok() && export.name == *name).collect();
        let fitting = if exact.is_empty() { best_fits(exports, name) } else { exact };
        let shown = excerpt(&match name {
            Ok(name) => name.clone(),
            Err(unresolved) => format!("{}...{}", unresolved.ends().0, unresolved.ends().1),
        });
        let [Export { name: exported, stack, output }] = fitting[..] else {
            let fault = if fitting.is_empty() { "none" } else { "more than one" };
            return Err(format!("comes from another stack, as {shown}, which {fault} of the files exports").into());
        };
        let (stack, output) = (*stack, output.clone());
        if exported.is_err() || name.is_err() {
            let file = &self[stack].source.file;
            self.notes.add(format!(
                "Import {shown} is assumed to be output {output} of {file}, the only export whose name could match."
            ));
        }
        self.output(stack, &output)
    }

    fn list_exports(&mut self) {
        while let Some(stack) = self.ids().nth(self.exports.stacks_seen) {
            self.exports.stacks_seen += 1;
            let template = self[stack].template.clone();
            for (output, declared) in members(&template["Outputs"]).filter(|(_, it)| it.get("Export").is_some()) {
                if self.switched_off_by(stack).is_none() && self.within(stack).exists(declared) != Ok(false) {
                    let name = self.within(stack).text(&declared["Export"]["Name"]);
                    self.exports.listed.push(Export { name, stack, output: output.clone() });
                }
            }
        }
    }
}

/// The exports whose names may be `name`, and that have the most known text in common with it.
fn best_fits<'e>(exports: &'e [Export], name: &Resolved<String>) -> Vec<&'e Export> {
    let in_common = |export: &Export| {
        let (fits, (start, end)) = match (&export.name, name) {
            (Ok(_), Ok(_)) => return None,
            (Ok(text), Err(unresolved)) | (Err(unresolved), Ok(text)) => {
                let (start, end) = unresolved.ends();
                (text.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)), (start, end))
            }
            (Err(one), Err(other)) => (one.ends() == other.ends(), one.ends()),
        };
        Some(start.len() + end.len()).filter(|length| fits && *length > 0)
    };
    let most = exports.iter().filter_map(in_common).max();
    exports.iter().filter(|export| most.is_some() && in_common(export) == most).collect()
}

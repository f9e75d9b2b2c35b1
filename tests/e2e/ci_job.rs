//! The workflow in the guide to pull requests, run step by step with stand-ins for the tools that need a network.

use std::os::unix::fs::symlink;

use super::*;

/// Each accepts only the calls that the workflow should make.
const TOOLS: [(&str, &str); 3] = [
    ("cargo", r#"[ "$*" = "install --locked --git given asgsim" ]"#),
    (
        "terraform",
        r#"case "$*" in
            "init -input=false") : > initialised ;;
            "plan -input=false -out plan.bin") [ -f initialised ] && cp planned.json plan.bin ;;
            "show -json plan.bin") cat plan.bin ;;
            *) exit 1 ;;
        esac"#,
    ),
    ("gh", r#"[ "$GH_TOKEN $1 $2 $3 $4" = "given pr comment given --body-file" ] && cp "$5" posted.md"#),
];

/// The names of the steps that fail for this plan, and the comment that is posted.
fn workflow(plan: impl FnOnce(String) -> String) -> (Vec<String>, Option<String>) {
    let desk = Desk::with_plan();
    desk.write("planned.json", plan(desk.read("plan.json")));
    fs::remove_file(desk.path("plan.json")).unwrap();
    symlink(env!("CARGO_BIN_EXE_asgsim-under-test"), desk.path("asgsim")).unwrap();
    // Shell functions stand in for the tools, since a script that has just been written can be too busy to run.
    let tools: String = TOOLS.iter().map(|(name, body)| format!("{name}() {{\n{body}\n}}\n")).collect();

    let page = fs::read_to_string(format!("{DOCS}/guides/gate-a-pull-request.md")).unwrap();
    let yaml = page.split("```").find_map(|block| block.strip_prefix("yaml\n")).unwrap();
    let workflow: Value = serde_saphyr::from_str(yaml).unwrap();
    let mut failed = Vec::new();
    for step in workflow["jobs"]["compare"]["steps"].as_array().unwrap() {
        let is_due = failed.is_empty() || step["if"] == "${{ !cancelled() }}";
        let Some(script) = step["run"].as_str().filter(|_| is_due) else { continue };
        let mut shell = Command::new("/bin/sh");
        shell.args(["-ec", &format!("{tools}{script}")]).current_dir(&desk.0).env_clear();
        shell.env("PATH", format!("{}:/usr/bin:/bin", desk.0.path().display()));
        shell.envs(step["env"].as_object().into_iter().flatten().map(|(name, _)| (name, "given")));
        failed.extend((ran(&mut shell).status != Some(0)).then(|| step["name"].as_str().unwrap().to_owned()));
    }
    (failed, fs::read_to_string(desk.path("posted.md")).ok())
}

#[test]
fn an_unsafe_change_fails_the_job_and_gets_its_comment() {
    let (failed, comment) = workflow(|plan| plan);
    assert_eq!(failed, ["Compare"]);
    assert!(comment.unwrap().starts_with("**✗ Worse:**"));
}

#[test]
fn a_safe_change_passes_and_gets_its_comment() {
    let (failed, comment) = workflow(|plan| plan.replace(": 900", ": 3300"));
    assert_eq!(failed, [""; 0]);
    assert!(comment.unwrap().starts_with("**✓ Safe:**"));
}

#[test]
fn a_plan_that_cannot_be_read_fails_the_job_and_posts_nothing() {
    assert_eq!(workflow(|_| "{".into()), (vec!["Compare".into()], None));
}

//! `asgsim import`

use crate::cli::console;
use crate::cli::exit::{Failure, Status};
use crate::cli::input::{Base, Files, Overlay, Overlays};

const FILES: &str = "Any of these, in any order: AWS or Alibaba CLI output in JSON (for a group, its hooks, policies \
                     and scaling activities, and its ECS services, tasks and capacity provider), the output of \
                     `terraform show -json`, a CloudFormation template, Kubernetes manifests or kubectl's output; - \
                     reads stdin";

#[derive(clap::Args)]
#[command(mut_arg("paths", |paths| paths.help(FILES)))]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Instead of the scenario, print a template for --with, in which to describe your workload and handlers
    #[arg(long, conflicts_with = "with", display_order = 1)]
    overlay: bool,
    #[command(flatten)]
    overlays: Overlays,
}

pub fn execute(args: &Args) -> Result<Status, Failure> {
    let imported = args.files.import()?;
    let text = if args.overlay {
        imported.overlay
    } else if args.overlays.paths.is_empty() {
        imported.toml
    } else {
        let mut document = Base::of(imported)?.document;
        Overlay::lay_all(&args.overlays.read()?, &mut document)?;
        document.scenario()?;
        document.to_toml()
    };
    console::print(&text)?;
    Ok(Status::Fine)
}

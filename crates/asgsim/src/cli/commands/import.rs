//! `asgsim import`

use crate::cli::console;
use crate::cli::exit::{Failure, Status};
use crate::cli::input::{Base, Files, Overlay, Overlays};

const FILES: &str = "The JSON that the AWS or Alibaba CLI gives for a group, its parts, its activities and its ECS \
    services, tasks and capacity provider, `terraform show -json`, a CloudFormation template, \
    or Kubernetes manifests and kubectl's output; in any order; - is stdin";

#[derive(clap::Args)]
#[command(mut_arg("paths", |paths| paths.help(FILES)))]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Print an overlay to start from, for what the files cannot say, in place of the scenario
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

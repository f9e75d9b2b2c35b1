//! `asgsim import`

use crate::cli::console;
use crate::cli::exit::{Failure, Status};
use crate::cli::input::Files;

const FILES: &str = "The JSON that the AWS or Alibaba CLI gives for a group, its parts, its activities and its ECS \
    services, tasks and capacity provider, `terraform show -json`, a CloudFormation template, \
    or Kubernetes manifests and kubectl's output; in any order; - is stdin";

#[derive(clap::Args)]
#[command(mut_arg("paths", |paths| paths.help(FILES)))]
pub struct Args {
    #[command(flatten)]
    files: Files,
}

pub fn execute(args: &Args) -> Result<Status, Failure> {
    console::print(&args.files.import()?)?;
    Ok(Status::Fine)
}

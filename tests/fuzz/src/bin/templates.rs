//! CloudFormation templates and Terraform plans. Only the seeds differ from those of `descriptions`.

#![no_main]

asgsim_fuzz::target!(asgsim_fuzz::import::read);

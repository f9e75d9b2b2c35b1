//! What the AWS CLI, Alibaba's CLI and kubectl print, and scaling activities.

#![no_main]

asgsim_fuzz::target!(asgsim_fuzz::import::read);

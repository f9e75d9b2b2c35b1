//! The options for how messages reach the handler, and for what goes wrong with them.

use asgsim_kernel::Span;
use asgsim_live::server::{DetailType, NotifyAs, Options, QueueName, Trouble, Webhook};
use clap::ValueEnum;

use crate::cli::study::number_or_percentage;

#[derive(clap::Args)]
#[group(id = "messages")]
#[command(next_help_heading = "Messages")]
pub struct Args {
    /// Send the EventBridge events to an SQS queue of this name; repeatable
    #[arg(long, value_name = "NAME")]
    queue: Vec<QueueName>,
    /// Post each message to this http:// URL
    #[arg(long, value_name = "URL")]
    notify: Option<Webhook>,
    /// Which messages --notify posts
    #[arg(long, value_name = "SHAPE", default_value = "eventbridge", ignore_case = true, requires = "notify")]
    notify_as: Shape,
    /// Send only the events of this type to --queue and --notify, as a rule's pattern would; repeatable
    #[arg(long, value_name = "TYPE")]
    detail_type: Vec<DetailType>,
    /// Inject faults at random, as in duplicate=50%,throttled=0.1. The kinds are duplicate, late, lost and throttled
    #[arg(long, value_name = "KIND=CHANCE", value_delimiter = ',', value_parser = chance_of_kind)]
    trouble: Vec<(Kind, f64)>,
    /// How long a late message is delayed, in virtual time [default: 2m]
    #[arg(long, value_name = "TIME", requires = "trouble")]
    late_by: Option<Span>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Shape {
    /// EventBridge's events
    Eventbridge,
    /// The events that a Lambda function gets from a hook's SNS topic
    Sns,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Duplicate,
    Late,
    Lost,
    Throttled,
}

fn chance_of_kind(text: &str) -> Result<(Kind, f64), &'static str> {
    let (kind, chance) = text.split_once('=').ok_or("write a kind and its chance, as in duplicate=50%")?;
    let kind = Kind::from_str(kind.trim(), true).map_err(|_| "the kinds are duplicate, late, lost and throttled")?;
    let chance = number_or_percentage(chance).ok().filter(|chance| (0.0..=1.0).contains(chance));
    Ok((kind, chance.ok_or("a chance is from 0 to 1, or from 0% to 100%")?))
}

impl Args {
    /// The server's default options, with these in their place.
    pub fn options(&self) -> Options {
        let mut trouble = Trouble::default();
        trouble.late_by = self.late_by.unwrap_or(trouble.late_by);
        for (kind, chance) in &self.trouble {
            *match kind {
                Kind::Duplicate => &mut trouble.duplicate,
                Kind::Late => &mut trouble.late,
                Kind::Lost => &mut trouble.lost,
                Kind::Throttled => &mut trouble.throttled,
            } = *chance;
        }
        let notify_as = match self.notify_as {
            Shape::Eventbridge => NotifyAs::EventBridge,
            Shape::Sns => NotifyAs::Sns,
        };
        Options {
            queues: self.queue.clone(),
            notify: self.notify.clone(),
            notify_as,
            detail_types: self.detail_type.clone(),
            trouble,
            ..Options::default()
        }
    }
}

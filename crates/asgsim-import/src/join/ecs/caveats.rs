//! What the user should know of a service. Each is one note, which lists the services that it holds for.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Caveat {
    AssumedHere,
    NoStrategy,
    SplitByTasks,
    SplitByWeights,
    NoTasksWanted,
    AutoScaled,
    ShortOfTasks,
    NoPercents,
    UnusedPercents,
    NoDefinition,
    OtherRevision,
    NoContainers,
    AssumedDelay,
    SeveralDelays,
    SeveralStopTimeouts,
    GuessedReadiness,
    HostPort,
    SharedHostPort,
    OwnInterface,
    Gpu,
    MemberOf,
    UnknownSpread,
    DoesNotFit,
    DaemonDoesNotFit,
}

impl Caveat {
    /// The start of its note, which the names of the services follow.
    pub fn text(self) -> &'static str {
        match self {
            Self::AssumedHere => {
                "The files do not show whether these services use the group's cluster and capacity provider, so they \
                 are taken to run on the group"
            }
            Self::NoStrategy => {
                "These services name neither a launch type nor a capacity provider, and the files give their cluster \
                 no default strategy. They get launch_type = \"EC2\", and so never cause a scale-out"
            }
            Self::SplitByTasks => {
                "These services have tasks outside the group, which are their ready_elsewhere. In the scenario a \
                 replacement can start only on the group"
            }
            Self::SplitByWeights => {
                "These services use other capacity providers too. Their ready_elsewhere is worked out from the bases \
                 and weights, and in the scenario a replacement can start only on the group"
            }
            Self::NoTasksWanted => {
                "These services have a desired_count of 0, which is also Terraform's default, so they hold up no \
                 drain. Set it if something else scales them"
            }
            Self::AutoScaled => {
                "Application Auto Scaling moves the desired count of these services. The scenario keeps it fixed, \
                 within their bounds, so try the smallest count too, or add update-service actions"
            }
            Self::ShortOfTasks => {
                "These services have fewer healthy tasks in the files than their desired count, but the scenario \
                 starts with all that fit healthy"
            }
            Self::NoPercents => {
                "The files lack the deploymentConfiguration of these services, so 100% and 200% are assumed"
            }
            Self::UnusedPercents => {
                "These services have a CODE_DEPLOY or EXTERNAL deployment controller, so a drain goes by 100% and \
                 200%, whatever their own percentages"
            }
            Self::NoDefinition => {
                "The task definitions of these services are not in the files. They reserve only what their tasks \
                 show, if anything, and their stop_timeout and host ports are not known"
            }
            Self::OtherRevision => {
                "The files have only another revision of these services' task definitions, which is used"
            }
            Self::NoContainers => {
                "The containers of these services are unresolved. They reserve only what the task itself states, if \
                 anything, and their stop_timeout and host ports are not known"
            }
            Self::AssumedDelay => {
                "The files give no attributes that are known to be those of these services' load balancers, so a \
                 deregistration delay of 300s is assumed"
            }
            Self::SeveralDelays => {
                "These services have load balancers with different deregistration delays, and take the longest"
            }
            Self::SeveralStopTimeouts => {
                "The containers of these services have different stop timeouts, and the longest is \
                 taken. Lower stop_timeout if the container that does the work has a shorter one"
            }
            Self::GuessedReadiness => {
                "The ready_after of these services is a guess from their health checks: a container's start period and \
                 one interval, or a target group's interval times its healthy threshold"
            }
            Self::HostPort => {
                "These services take a fixed host port, so an instance has room for only one of their tasks. That is \
                 written as a distinctInstance constraint"
            }
            Self::SharedHostPort => {
                "Each of these services takes the same host port as another, but the scenario lets them share an \
                 instance"
            }
            Self::OwnInterface => {
                "Each task of these services takes a network interface, of which an instance has few. The scenario has \
                 no such limit until you set ecs.registered_resources.tasks"
            }
            Self::Gpu => "These services need GPUs, which the scenario does not count",
            Self::MemberOf => "Every instance of the group is taken to meet the memberOf constraints of these services",
            Self::UnknownSpread => "These services spread by an attribute other than the zone, which is not modelled",
            Self::DoesNotFit => {
                "The tasks of these services do not fit where the files have them, so they are placed afresh"
            }
            Self::DaemonDoesNotFit => "These daemon services are left out, as they do not fit on the smallest instance",
        }
    }

    /// The part of the group that the files then lack, and the commands that give it.
    pub fn missing_part(self) -> Vec<(&'static str, &'static str)> {
        match self {
            Self::NoDefinition | Self::OtherRevision => {
                vec![("task definitions", "aws ecs describe-task-definition --task-definition ARN --output json")]
            }
            Self::AssumedDelay => crate::aws::commands::describe_balancer(false)
                .map(|command| ("services' target groups", command))
                .into(),
            _ => Vec::new(),
        }
    }
}

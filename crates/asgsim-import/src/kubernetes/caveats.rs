//! The ways in which an app in a scenario may differ from the real one. Each makes one note, however many apps it has.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Caveat {
    NoPods,
    MissingPods,
    DoesNotFit,
    DaemonSetDoesNotFit,
    OnSomeNodes,
    Unready,
    Unscheduled,
    Surplus,
    PodsDiffer,
    Autoscaled,
    UnknownController,
    EndlessJob,
    PodFailurePolicy,
    UnknownPreStop,
    UnevenPreStop,
    Volume,
    NodeSelection,
    ToleratesCordon,
    PodAffinity,
    Spread,
    SharedRule,
    HostPort,
    OtherResources,
}

impl Caveat {
    /// The note, up to its list of apps.
    pub const fn text(self) -> &'static str {
        match self {
            Self::NoPods => "The files have no pods of these, so all their replicas are taken to be on the group",
            Self::MissingPods => "The files lack some Ready pods of these, which are taken to be outside the group",
            Self::DoesNotFit => {
                "As the scenario sizes pods and nodes, these do not fit where they run, so they are scheduled afresh"
            }
            Self::DaemonSetDoesNotFit => {
                "Left out, as the smallest node has no room for them beside the other DaemonSets"
            }
            Self::OnSomeNodes => "These DaemonSets are on only some of the group's nodes, but on all in the scenario",
            Self::Unready => "Replicas that are not Ready now never become so in the scenario",
            Self::Unscheduled => {
                "Replicas that are on no node are counted in unready_elsewhere, and never become Ready"
            }
            Self::Surplus => "These have more pods than replicas, as in a rollout, and the surplus is left out",
            Self::PodsDiffer => {
                "The pods of these differ from each other or from their template, and the largest pod stands for all"
            }
            Self::Autoscaled => {
                "A HorizontalPodAutoscaler is not modelled, so `replicas` is fixed; try its minimum too"
            }
            Self::UnknownController => {
                "asgsim does not know the controller of these, and takes each for a StatefulSet with no order"
            }
            Self::EndlessJob => "A Job's pods work for ever unless you set runs_for",
            Self::PodFailurePolicy => "A podFailurePolicy is not modelled, so every eviction counts as a failure",
            Self::UnknownPreStop => {
                "A preStop hook takes a time that the files do not give, beyond any sleep; set pre_stop"
            }
            Self::UnevenPreStop => {
                "pre_stop is the longest of the containers' sleeps; shorten it if the one that serves sleeps less"
            }
            Self::Volume => "A claimed volume is taken to be in one zone; for one such as EFS, remove zonal_volume",
            Self::NodeSelection => "A node selector or required node affinity is not modelled, so any node takes these",
            Self::ToleratesCordon => {
                "These tolerate a cordon, so they may come back to a drained node, which is not modelled"
            }
            Self::PodAffinity => {
                "Required pod affinity and anti-affinity are not modelled, but for one replica of an app on a node"
            }
            Self::Spread => {
                "A required spread is modelled only as a max_skew over zones among an app's own replicas in the group, \
                 and these ask for more"
            }
            Self::SharedRule => "An anti-affinity or spread counts the pods of other apps too, but not in the scenario",
            Self::HostPort => "A host port makes an app one_per_node, but a clash between two apps is not modelled",
            Self::OtherResources => "Requests for anything but CPU and memory, such as GPUs or disk, are not modelled",
        }
    }

    /// Whether it holds for a DaemonSet too, whose pods are neither evicted nor scheduled anew.
    pub const fn bears_on_daemon_sets(self) -> bool {
        matches!(self, Self::NoPods | Self::DaemonSetDoesNotFit | Self::OnSomeNodes | Self::NodeSelection)
    }
}

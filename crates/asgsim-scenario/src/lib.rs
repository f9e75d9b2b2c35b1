//! The asgsim scenario format: one auto scaling group, what happens to it, and what is expected of it.
//!
//! Text becomes a [`Document`], which takes overlays and [`Override`]s and is then checked into a [`Scenario`] with
//! every default filled in. What is wrong with it comes back as [`Invalid`], all at once and with its place in the text.
//!
//! ```
//! use asgsim_scenario::Document;
//!
//! let mut document = Document::parse("web.toml", "group = { min_size = 2, max_size = 6 }")?;
//! document.set(&["group.desired_capacity=3".parse()?])?;
//! assert_eq!(document.scenario()?.group.desired_capacity, 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[macro_use]
mod macros;

mod api_keys;
mod findings;
mod footprint;
pub mod limits;
mod model;
mod printable;
mod prose;
mod read;
mod schema;
mod trace;
mod validate;

pub use asgsim_kernel::{Distribution, Span, Time};
pub use findings::{Finding, FindingKind, FindingText, FindingTopic, Fix, HistoryCode, entry_key, findings};
pub use footprint::Footprint;
pub use model::action::{Action, Command, Drain, HookContext, PutHook};
pub use model::alarm::{
    Alarm, AlarmKeys, AlarmMetric, Comparison, MissingData, Reading, Signal, Statistic, WorkMetric,
};
pub use model::balancer::{Algorithm, BalancerKind, LoadBalancer, LoadBalancerKeys};
pub use model::cron::Cron;
pub use model::ecs::{
    CapacityProvider, ConstraintType, ContainerInstanceStatus, DeploymentConfiguration, Ecs, LaunchType,
    ManagedScaling, PlacementConstraint, PlacementStrategy, RegisteredResources, SchedulingStrategy, Service,
    StrategyType, Switch,
};
pub use model::either::TextOrList;
pub use model::expect::{Amount, BoundKeys, Expectation};
pub use model::explore::{ActionName, CapacityRange, Explore};
pub use model::fault::{Fault, FaultKind};
pub use model::group::{
    Billing, Clearable, DeletionProtection, DistributionStrategy, Group, GroupKeys, HealthCheck, HealthChecks,
    LifecyclePolicy, LifecyclePolicyKeys, MaintenancePolicy, Process, Retention, RetentionTriggers,
    RetentionTriggersKeys, ZoneDistribution, ZoneDistributionKeys,
};
pub use model::hook::{Completion, Handler, Hook, HookKeys, HookResult, Moment, RunsOn, Transition, Trigger};
pub use model::instance::{Health, Instance, InstanceKeys, Market, Origin, State};
pub use model::kubernetes::{
    App, AppKind, ClusterAutoscaler, DisruptionBudget, Kubernetes, ManagedNodeGroup, NodeTerminationHandler, PodCount,
    PodManagementPolicy, PodReplacementPolicy, TerminationHandlerMode, UnhealthyPodEvictionPolicy, UpdateConfig,
    UpdateStrategy, ZoneSpread,
};
pub use model::metric::{Metric, MetricKey, Unit};
pub use model::mixed::{
    AllocationStrategy, BalanceMode, InstanceType, InstanceTypes, InstanceTypesKeys, InstancesDistribution,
    InstancesDistributionKeys, MixedInstancesPolicy, MixedInstancesPolicyKeys, OnDemandStrategy, PriceComparisonMode,
    SpotStrategy,
};
pub use model::names::{Date, InstanceId, LaunchSource, LaunchTemplate, Name, Version, Zone};
pub use model::orchestrator::{AnyApp, Controller, Orchestrator, Preference, Words};
pub use model::predictive::{
    CapacityForecast, Forecast, LoadMetric, MaxCapacityBreachBehavior, Predictive, PredictiveMode,
};
pub use model::provider::{Provider, ProviderRules};
pub use model::reclaim::{ReclaimMode, RemovePolicy};
pub use model::refresh::{
    AlarmSpecification, DesiredConfiguration, ProtectedInstances, RefreshPreferences, RefreshStrategy, StandbyInstances,
};
pub use model::resources::{Allocatable, Quantity, Requested, Requests};
pub use model::scaler::{Scaler, ScalerKeys};
pub use model::scaling::{
    Adjustment, AdjustmentType, CooldownStart, PolicyType, ScalingPolicy, ScalingPolicyKeys, ScalingRule,
    StepAdjustment,
};
pub use model::scenario::{Scenario, ScenarioFile};
pub use model::schedule::{ScheduledAction, TimeZone};
pub use model::stack::{
    AutoScalingCreationPolicy, ConfiguredCapacity, CreationPolicy, ReplacingUpdate, ResourceSignal, RollingUpdate,
    SignalsWhen, StackTime, TerraformReplacement, TerraformTimeouts, UpdateMethod, UpdatePolicy, UpdateStack,
};
pub use model::tags::{Tag, Tags};
pub use model::target::{Choice, Target};
pub use model::termination::{
    CustomPolicy, InstanceKind, ListedPolicy, MultiAzPolicy, RemovalPolicy, Returns, TerminationPolicy, ZoneTies,
};
pub use model::timing::{Preset, Timing, TimingKeys, startup_allowed};
pub use model::trace::TraceSummary;
pub use model::versions::AppVersion;
pub use model::warm_pool::{InstanceReusePolicy, InstanceReusePolicyKeys, PoolState, WarmPool, WarmPoolKeys};
pub use model::workload::{
    Arrivals, Counts, DateOrder, DecimalMark, Initial, Rate, Rates, Source, WorkKind, Worker, Workload, WorkloadKeys,
};
pub use printable::{printable, shell_line, shell_quoted, steers_terminal};
pub use prose::{capitalised, count, listed, listed_in_part, with_commas};
pub use read::{Change, Document, Invalid, Override, Problem, aws_api, is_json_scenario, read_text, read_text_lossy};
pub use schema::schema;

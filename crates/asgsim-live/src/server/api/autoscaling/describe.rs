//! The `Describe` calls, which change nothing.

use asgsim_engine::InstanceView;
use asgsim_scenario::{InstanceId, Name, Provider, Tag, TerminationPolicy, Transition};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Answer, ApiError, Call, shapes};
use crate::server::account::transition_name;
use crate::server::activities::Activity;
use crate::server::api::filters::Filter;
use crate::server::api::paging::{Paging, by_id, newest_first};
use crate::server::api::params::Param;

/// An empty list of names asks for all.
fn is_among<T: PartialEq>(wanted: &[T], name: &T) -> bool {
    wanted.is_empty() || wanted.contains(name)
}

fn keyed_by_id(instance: InstanceView) -> (String, InstanceView) {
    (by_id(&instance.id), instance)
}

enum ActivityFilter {
    From(Timestamp),
    Until(Timestamp),
    Status(Vec<String>),
}

impl Call<'_> {
    pub(super) fn describe(mut self, action: &str) -> Answer<Value> {
        self.params.discard(&["IncludeManagedResources"]);
        let result = match action {
            "DescribeAutoScalingGroups" => self.groups()?,
            "DescribeAutoScalingInstances" => self.instances()?,
            "DescribeTags" => self.tags()?,
            "DescribeLaunchConfigurations" => self.launch_configurations()?,
            "DescribeWarmPool" => self.warm_pool()?,
            "DescribeLifecycleHooks" => self.hooks()?,
            "DescribeScalingActivities" => self.activities()?,
            "DescribeInstanceRefreshes" => self.refreshes()?,
            "DescribeTerminationPolicyTypes" => {
                let built_in = TerminationPolicy::ALL.iter().filter(|policy| **policy != TerminationPolicy::Custom);
                json!({ "TerminationPolicyTypes": built_in.collect::<Vec<_>>() })
            }
            "DescribeLifecycleHookTypes" => {
                json!({ "LifecycleHookTypes": Transition::ALL.iter().copied().map(transition_name).collect::<Vec<_>>() })
            }
            "DescribeScalingProcessTypes" => {
                let processes = Provider::Aws.rules().processes.iter().map(|name| json!({ "ProcessName": name }));
                json!({ "Processes": processes.collect::<Vec<_>>() })
            }
            _ => return Err(ApiError::unsupported(action)),
        };
        self.params.finish().map(|()| result)
    }

    fn groups(&mut self) -> Answer<Value> {
        let paging = Paging::read(&mut self.params, 50, 100)?;
        let names: Vec<String> = self.params.list_up_to("AutoScalingGroupNames", paging.size().max(50))?;
        let with_instances = self.params.get("IncludeInstances")?.unwrap_or(true);
        let (account, name) = (&self.server.account, self.server.account.group.to_string());
        let filters = Filter::read_all(&mut self.params)?;
        Filter::allow_only(&filters, &["tag-key", "tag-value", "tag:"])?;
        let passes =
            |filter: &Filter| self.engine.group().tags.0.iter().any(|tag| filter.admits_tag((&tag.key, &tag.value)));
        let is_listed = is_among(&names, &name) && filters.iter().all(passes) && !self.engine.is_gone();
        let groups = is_listed.then(|| (name, self.engine.view())).into_iter();
        Ok(paging.page("AutoScalingGroups", groups, |view| shapes::group(account, view, with_instances)))
    }

    fn tags(&mut self) -> Answer<Value> {
        let (paging, filters) = (Paging::read(&mut self.params, 50, 100)?, Filter::read_all(&mut self.params)?);
        Filter::allow_only(&filters, &["auto-scaling-group", "key", "value", "propagate-at-launch"])?;
        let account = &self.server.account;
        let passes = |tag: &Tag, filter: &Filter| match filter.name.as_str() {
            "auto-scaling-group" => filter.admits(account.group.as_str()),
            "propagate-at-launch" => filter.admits(&tag.propagate_at_launch.to_string()),
            _ => filter.admits_tag((&tag.key, &tag.value)),
        };
        let tags = self.engine.group().tags.0.iter().filter(|_| !self.engine.is_gone());
        let keyed =
            tags.filter(|tag| filters.iter().all(|filter| passes(tag, filter))).map(|tag| (tag.key.clone(), tag));
        Ok(paging.page("Tags", keyed, |tag| shapes::tag(account, tag)))
    }

    fn launch_configurations(&mut self) -> Answer<Value> {
        let paging = Paging::read(&mut self.params, 50, 100)?;
        let names: Vec<Name> = self.params.list_up_to("LaunchConfigurationNames", 50)?;
        let own = self.engine.group().launch_configuration.iter().filter(|name| is_among(&names, name));
        let keyed = own.map(|name| (name.to_string(), name));
        Ok(paging.page("LaunchConfigurations", keyed, |name| shapes::launch_configuration(&self.server.account, name)))
    }

    fn instances(&mut self) -> Answer<Value> {
        let paging = Paging::read(&mut self.params, 50, 50)?;
        let mut ids: Vec<InstanceId> = self.params.list_up_to("InstanceIds", 50)?;
        ids.sort();
        ids.dedup();
        let instances = match &ids[..] {
            [] => self.engine.view().instances,
            // A handler asks about its one instance. Whoever lists several is only watching the group.
            [id] => Vec::from_iter(self.server.read_instance(self.engine, id)),
            several => several.iter().filter_map(|id| self.engine.instance(id)).collect(),
        };
        let keyed = instances.into_iter().filter(|it| !it.state.is_gone()).map(keyed_by_id);
        Ok(paging.page("AutoScalingInstances", keyed, |it| shapes::instance_details(it, self.engine.group())))
    }

    fn warm_pool(&mut self) -> Answer<Value> {
        self.require_existing_group()?;
        let paging = Paging::read(&mut self.params, 50, 50)?;
        let (group, instances) = (self.engine.group(), self.engine.view().instances);
        let keyed = instances.into_iter().filter(shapes::is_of_pool).map(keyed_by_id);
        let mut page = paging.page("Instances", keyed, |it| shapes::instance(it, group));
        page["WarmPoolConfiguration"] = group.warm_pool_configuration.as_ref().map(shapes::warm_pool).into();
        Ok(page)
    }

    fn hooks(&mut self) -> Answer<Value> {
        self.require_existing_group()?;
        let names: Vec<Name> = self.params.list_up_to("LifecycleHookNames", 50)?;
        let hooks = self.engine.lifecycle_hooks().filter(|hook| is_among(&names, &hook.name));
        Ok(json!({ "LifecycleHooks": hooks.map(|hook| shapes::hook(&self.server.account, hook)).collect::<Vec<_>>() }))
    }

    fn activities(&mut self) -> Answer<Value> {
        self.check_group_name()?;
        let paging = Paging::read(&mut self.params, 100, 100)?;
        let (ids, filters) = (self.params.list_up_to::<String>("ActivityIds", 50)?, self.activity_filters()?);
        let is_gone = self.engine.is_gone();
        let is_shown = self.params.get("IncludeDeletedGroups")?.unwrap_or(false) || !is_gone;
        let (account, journal) = (&self.server.account, self.server.journal());
        let passes = |activity: &Activity, filter: &ActivityFilter| match filter {
            ActivityFilter::From(bound) => activity.start_time >= *bound,
            ActivityFilter::Until(bound) => activity.start_time <= *bound,
            ActivityFilter::Status(wanted) => wanted.iter().any(|status| json!(activity.status) == *status),
        };
        let listed = (journal.activities.visible(self.engine.now()))
            .filter(|it| is_shown && is_among(&ids, &it.id(account)) && filters.iter().all(|filter| passes(it, filter)))
            // Those under way come first.
            .map(|it| (format!("{}{}", u8::from(it.end_time.is_some()), newest_first(it.number)), it));
        Ok(paging.page("Activities", listed, |activity| shapes::activity(account, activity, is_gone)))
    }

    fn activity_filters(&mut self) -> Answer<Vec<ActivityFilter>> {
        let read = |filter: Filter| {
            let bound = || match filter.values.as_slice() {
                [only] => Timestamp::read(only).map_err(ApiError::invalid),
                _ => Err(ApiError::invalid(format!("The filter {} takes one value.", filter.name))),
            };
            match filter.name.as_str() {
                "StartTimeLowerBound" => bound().map(ActivityFilter::From),
                "StartTimeUpperBound" => bound().map(ActivityFilter::Until),
                "Status" => Ok(ActivityFilter::Status(filter.values)),
                _ => Err(filter.unsupported()),
            }
        };
        Filter::read_all(&mut self.params)?.into_iter().map(read).collect()
    }

    fn refreshes(&mut self) -> Answer<Value> {
        self.require_existing_group()?;
        let paging = Paging::read(&mut self.params, 50, 100)?;
        let ids: Vec<String> = self.params.list("InstanceRefreshIds")?;
        let (account, journal, under_way) =
            (&self.server.account, self.server.journal(), self.engine.instance_refresh());
        let listed = journal.refreshes.iter().filter(|it| is_among(&ids, &it.id(account)));
        let keyed = listed.map(|it| (newest_first(it.number), it));
        Ok(paging.page("InstanceRefreshes", keyed, |refresh| shapes::refresh(account, refresh, under_way)))
    }

    fn require_existing_group(&mut self) -> Answer<()> {
        self.require_group_name()?;
        let gone = format!("AutoScalingGroup name not found - {} has been deleted.", self.server.account.group);
        if self.engine.is_gone() { Err(ApiError::invalid(gone)) } else { Ok(()) }
    }
}

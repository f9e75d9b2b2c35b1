//! The `Describe` calls, which change nothing.

use asgsim_engine::InstanceView;
use asgsim_scenario::{InstanceId, Name, Provider, TerminationPolicy, Transition};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::paging::{Paging, newest_first};
use super::params::Param;
use super::{Answer, ApiError, Call, shapes, unsupported};
use crate::server::account::transition_name;
use crate::server::activities::Activity;

/// An empty list of names asks for all.
fn is_among<T: PartialEq>(wanted: &[T], name: &T) -> bool {
    wanted.is_empty() || wanted.contains(name)
}

/// By length first, so that i-2 comes before i-10.
fn keyed_by_id(instance: InstanceView) -> (String, InstanceView) {
    (format!("{:04}{}", instance.id.as_str().len(), instance.id), instance)
}

enum Filter {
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
            _ => return Err(unsupported(action)),
        };
        self.params.finish().map(|()| result)
    }

    fn groups(&mut self) -> Answer<Value> {
        let paging = Paging::read(&mut self.params, 50, 100)?;
        let names: Vec<String> = self.params.list_up_to("AutoScalingGroupNames", paging.size().max(50))?;
        let with_instances = self.params.get("IncludeInstances")?.unwrap_or(true);
        let (account, name) = (&self.server.account, self.server.account.group.to_string());
        let is_listed = is_among(&names, &name) && !self.engine.is_gone();
        let groups = is_listed.then(|| (name, self.engine.view())).into_iter();
        Ok(paging.page("AutoScalingGroups", groups, |view| shapes::group(account, view, with_instances)))
    }

    fn instances(&mut self) -> Answer<Value> {
        let paging = Paging::read(&mut self.params, 50, 50)?;
        let mut ids: Vec<InstanceId> = self.params.list_up_to("InstanceIds", 50)?;
        ids.sort();
        ids.dedup();
        let named = ids.iter().filter_map(|id| self.engine.instance(id)).filter(|it| !it.state.is_gone());
        let instances = if ids.is_empty() { self.engine.view().instances } else { named.collect() };
        let keyed = instances.into_iter().map(keyed_by_id);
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
        let (ids, filters) = (self.params.list_up_to::<String>("ActivityIds", 50)?, self.filters()?);
        let is_gone = self.engine.is_gone();
        let is_shown = self.params.get("IncludeDeletedGroups")?.unwrap_or(false) || !is_gone;
        let (account, journal) = (&self.server.account, self.server.journal());
        let passes = |activity: &Activity, filter: &Filter| match filter {
            Filter::From(bound) => account.timestamp(activity.began) >= *bound,
            Filter::Until(bound) => account.timestamp(activity.began) <= *bound,
            Filter::Status(wanted) => wanted.iter().any(|status| json!(activity.status) == *status),
        };
        let listed = (journal.activities.visible(self.engine.now()))
            .filter(|it| is_shown && is_among(&ids, &it.id(account)) && filters.iter().all(|filter| passes(it, filter)))
            // Those under way come first.
            .map(|it| (format!("{}{}", u8::from(it.ended.is_some()), newest_first(it.number)), it));
        Ok(paging.page("Activities", listed, |activity| shapes::activity(account, activity, is_gone)))
    }

    fn filters(&mut self) -> Answer<Vec<Filter>> {
        self.params.entries("Filters", |params, key| {
            let name: String = params.require(&format!("{key}.Name"))?;
            let values: Vec<String> = params.list(&format!("{key}.Values"))?;
            let bound = || match values.as_slice() {
                [only] => Timestamp::read(only).map_err(ApiError::invalid),
                _ => Err(ApiError::invalid(format!("The filter {name} takes one value."))),
            };
            match name.as_str() {
                "StartTimeLowerBound" => bound().map(Filter::From),
                "StartTimeUpperBound" => bound().map(Filter::Until),
                "Status" => Ok(Filter::Status(values)),
                _ => Err(ApiError::invalid(format!("The filter {name} is not supported by asgsim."))),
            }
        })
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

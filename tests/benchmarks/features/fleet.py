"""Instances that leave and are replaced: selection, hooks, faults and markets."""

from .parts import ALL_SPOT, DRAIN, action, at_least, feature, group, resize


@feature("A drain of the whole fleet at once", 4_000)
def drain_at_once(size):
    return {
        "duration": "1h",
        "group": group(size, max_size=size),
        "lifecycle_hooks": [DRAIN],
        "actions": [resize("1m", 0)],
        "expect": at_least(terminated=size),
    }


@feature("A drain in 100 steps, with heartbeats", 3_000, also=["run --report", "tune"])
def drain_in_steps(size):
    return {
        "duration": "3h",
        "group": group(size),
        "lifecycle_hooks": [DRAIN | {"handler": {"completes_after": "5m", "heartbeat_every": "2m"}}],
        "actions": [resize(f"{n}m", size - n * size // 100) for n in range(1, 101)],
        "expect": at_least(terminated=size),
    }


@feature("Scale-in by ones", 1_500)
def by_ones(size):
    return {
        "duration": "1d",
        "group": group(size),
        "timing": {"reaction": 0},
        "actions": [resize(n, size - n) for n in range(1, size + 1)],
        "expect": at_least(terminated=size),
    }


@feature("Listed instances, with calls that name them", 600, also=["check"])
def listed(size):
    def calls(n):
        ids = {"instance_ids": [f"i-{n}"]}
        yield action(10 * n, "enter-standby", **ids, should_decrement_desired_capacity=True)
        yield action(10 * n + 600, "exit-standby", **ids)
        yield action(10 * n + 900, "set-instance-protection", **ids, protected_from_scale_in=True)
        yield action(10 * n + 1200, "detach-instances", **ids, should_decrement_desired_capacity=False)

    return {
        "duration": "1d",
        "group": group(size, suspended_processes=["AZRebalance"]),
        "instances": [{"id": f"i-{n}", "zone": "abc"[n % 3], "age": 60 * n} for n in range(size)],
        "actions": [call for n in range(size) for call in calls(n)],
        "expect": at_least(launched=size // 2),
    }


@feature("Calls that say `oldest` or `random`", 1_000)
def chosen(size):
    terminate = {"do": "terminate-instance-in-auto-scaling-group", "should_decrement_desired_capacity": False}
    return {
        "duration": "1d",
        "group": group(size),
        "actions": [{"at": n, **terminate, "instance_id": "random" if n % 2 else "oldest"} for n in range(size)],
        "expect": at_least(terminated=size),
    }


@feature("Hooks that time out behind a slow handler", 1_500, also=["check"])
def slow_handler(size):
    handler = {"completes_after": {"exponential": "1m"}, "runs_on": "outside", "concurrency": size // 100}
    boot = {"name": "boot", "transition": "launching", "handler": {"completes_after": {"uniform": ["1m", "5m"]}}}
    return {
        "duration": "3h",
        "group": group(size),
        "lifecycle_hooks": [boot, DRAIN | {"heartbeat_timeout": "30m", "handler": handler}],
        "actions": [resize("1m", 2 * size), resize("1h", 0)],
        "expect": at_least(terminated=2 * size, hook_timeouts=size),
    }


@feature("A custom policy's model, in 100 steps", 2_000)
def custom_model(size):
    return drain_in_steps(size) | {
        "group": group(size, termination_policies=["Custom"], custom_policy={"returns": "idle"}),
    }


@feature("Zone outages and rebalancing", 1_500)
def zones(size):
    return {
        "duration": "2d",
        "group": group(size),
        "actions": [action(f"{12 * n + 1}h", "zone-outage", zone=zone, lasts="1h") for n, zone in enumerate("abc")],
        "expect": at_least(terminated=size),
    }


@feature("Maximum lifetime", 500)
def lifetime(size):
    return {
        "duration": "7d",
        "group": group(size, max_instance_lifetime="1d"),
        # Launch times vary, so that instances come to expire one at a time.
        "timing": {"launch": {"uniform": ["1m", "10m"]}},
        "expect": at_least(terminated=3 * size),
    }


@feature("Failed load balancer probes", 1_000)
def failed_probes(size):
    return {
        "duration": "1d",
        "group": group(size, health_check_type="ELB", health_check_grace_period=300),
        "load_balancer": {},
        "faults": [{"do": "fail-app", "every": "12h"}],
        "expect": at_least(terminated=size),
    }


@feature("100 instances that crash", 7, "days", also=["run --events", "run --report"])
def crashes(days):
    return {
        "duration": f"{days}d",
        "group": group(100),
        "lifecycle_hooks": [DRAIN | {"handler": {"completes_after": "1m", "runs_on": "outside"}}],
        "faults": [{"do": "crash-instance", "every": "6h"}],
        "expect": at_least(terminated=300 * days),
    }


@feature("Capacity Rebalancing, with Spot notices", 1_000, also=["check"])
def capacity_rebalance(size):
    return {
        "duration": "1d",
        "group": group(size, capacity_rebalance=True, **ALL_SPOT),
        "lifecycle_hooks": [DRAIN],
        "faults": [{"do": "rebalance-recommendation", "every": "12h", "notice_after": {"exponential": "10m"}}],
        "expect": at_least(terminated=size),
    }


@feature("Weighted types on two markets", 2_000, "units")
def mixed_instances(size):
    def kind(n):
        return {"instance_type": f"c{n}.large", "weighted_capacity": 1 + n % 3, "hourly_price": 0.1 + n / 100}

    shares = {"on_demand_percentage_above_base_capacity": 30, "spot_instance_pools": 10}
    policy = {"launch_template.overrides": [kind(n) for n in range(20)], "instances_distribution": shares}
    return {
        "duration": "1d",
        "group": group(size, mixed_instances_policy=policy, termination_policies=["AllocationStrategy"]),
        "faults": [{"do": "spot-interruption", "every": "12h"}],
        "actions": [resize(f"{hour}h", size if hour % 2 else size * 3 // 4) for hour in range(1, 24)],
        "expect": at_least(terminated=size // 2),
    }


@feature("Alibaba's Spot remedy", 1_000, also=["compare"])
def spot_remedy(size):
    return {
        "provider": "alibaba",
        "duration": "1d",
        "group": group(size, multi_az_policy="COST_OPTIMIZED", spot_price=0.03, spot_instance_remedy=True),
        "faults": [{"do": "spot-interruption", "every": "12h"}],
        "expect": at_least(terminated=size),
    }


@feature("Alibaba's balance, with recycling", 1_000)
def recycling(size):
    return {
        "provider": "alibaba",
        "duration": "12h",
        "group": group(size, multi_az_policy="BALANCE", scaling_policy="recycle"),
        "lifecycle_hooks": [DRAIN],
        "actions": [resize(f"{hour}h", size // 2 if hour % 2 else size) for hour in range(1, 12)],
        "expect": at_least(draining_hours=size // 20),
    }

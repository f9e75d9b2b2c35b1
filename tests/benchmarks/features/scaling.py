"""Alarms, policies, schedules and queue scalers."""

from .parts import DRAIN, TRACKS_CPU, at_least, feature, group, waves, workload
from .rollouts import POOL


def on_cpu(name, operator, threshold, change, **alarm):
    metric = {"metric": "ASGAverageCPUUtilization", "comparison_operator": operator, "threshold": threshold}
    return {"name": name, "adjustment_type": "ChangeInCapacity", "scaling_adjustment": change, "alarm": metric | alarm}


@feature("Two alarms of 48 periods for each day of the run", 3, "days")
def long_alarms(days):
    periods = {"evaluation_periods": 48 * days, "datapoints_to_alarm": 24 * days}
    return {
        "duration": f"{days}d",
        "group": group(10, min_size=5),
        "workloads": [workload("builds", "jobs", "1/m", "8m")],
        "scaling_policies": [on_cpu("out", ">", 70, 1, **periods), on_cpu("in", "<", 40, -1, **periods)],
        "expect": at_least(launched=1),
    }


@feature("Step scaling on a signal", 2_000, "points", also=["tune"])
def signal(points):
    def policy(name, operator, bound, change):
        return {
            "name": name,
            "policy_type": "StepScaling",
            "adjustment_type": "ChangeInCapacity",
            "step_adjustments": [{bound: 0, "scaling_adjustment": change}],
            "alarm": {"metric": "depth", "comparison_operator": operator, "threshold": 50},
        }

    out, back = ("out", ">", "metric_interval_lower_bound", 1), ("in", "<", "metric_interval_upper_bound", -1)
    return {
        "duration": f"{3 * points}m",
        "group": group(10),
        "signals": [{"name": "depth", "points": [[f"{3 * n}m", 90 if n % 2 else 10] for n in range(points)]}],
        "scaling_policies": [policy(*out), policy(*back)],
        "expect": at_least(terminated=points // 4),
    }


@feature("Scheduled actions", 30, "days")
def schedules(days):
    def daily(hour):
        size = 20 if hour % 2 else 10
        return {"name": f"at-{hour}", "recurrence": f"0 {hour} * * *", "desired_capacity": size}

    return {
        "duration": f"{days}d",
        "group": group(10),
        "scheduled_actions": [daily(hour) | {"time_zone": "Europe/Berlin"} for hour in range(24)],
        "expect": at_least(terminated=100 * days),
    }


@feature("A forecast, with target tracking", 1_000)
def forecast(size):
    values = [size if hour % 2 else size // 2 for hour in range(12)]
    ahead = {"name": "ahead", "policy_type": "PredictiveScaling", "mode": "ForecastAndScale"}
    return {
        "duration": "12h",
        "group": group(size // 2),
        "lifecycle_hooks": [DRAIN],
        "workloads": [workload("web", "load", f"{size // 8}/s", "1s")],
        "scaling_policies": [ahead | {"capacity_forecast.values": values}, TRACKS_CPU],
        "expect": at_least(launched=size, terminated=size),
    }


@feature("A queue scaler", 1_000)
def scaler(size):
    return {
        "duration": "6h",
        "group": group(0, max_size=2 * size),
        "timing": {"startup": "1m"},
        "lifecycle_hooks": [DRAIN],
        "workloads": [workload("builds", "jobs", waves(size, 3 * size, "h", 60, 6), "20m")],
        "scaler": {},
        "expect": at_least(launched=size, terminated=size),
    }


@feature("A queue scaler, with a warm pool and reuse", 1_000, also=["check"])
def scaler_with_pool(size):
    return scaler(size) | {"group": group(0, max_size=2 * size, **POOL), "expect": at_least(warm_starts=size)}

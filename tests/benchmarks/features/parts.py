"""The list of features, and the parts that their scenarios share."""

from dataclasses import dataclass
from typing import Callable

FEATURES = []

DRAIN = {"name": "drain", "transition": "terminating", "handler": {"completes_after": "2m"}}
ALL_SPOT = {"mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity": 0}
TRACKS_CPU = {
    "name": "cpu",
    "policy_type": "TargetTrackingScaling",
    "metric": "ASGAverageCPUUtilization",
    "target_value": 50,
}


@dataclass
class Feature:
    """`document` gives the scenario at a size. `also` names commands that it takes besides those of its turn."""

    name: str
    size: int
    unit: str
    document: Callable
    also: tuple


def feature(name, size, unit="instances", also=()):
    def add(document):
        FEATURES.append(Feature(name, size, unit, document, also))
        return document

    return add


def group(size, **keys):
    zones = ["a", "b", "c"]
    return {"min_size": 0, "max_size": 3 * size, "desired_capacity": size, "availability_zones": zones, **keys}


def action(at, do, **keys):
    return {"at": at, "do": do, **keys}


def resize(at, size):
    return action(at, "set-desired-capacity", desired_capacity=size)


def workload(name, kind, rate, mean, **keys):
    return {"name": name, "kind": kind, "rate": rate, "service_time": {"exponential": mean}, **keys}


def waves(low, high, unit, minutes, count):
    """A rate that is `low` and `high` by turns, `count` times in all."""
    return [[f"{n * minutes}m", f"{high if n % 2 else low}/{unit}"] for n in range(count)]


def at_least(**metrics):
    return {name: {"min": least} for name, least in metrics.items()}

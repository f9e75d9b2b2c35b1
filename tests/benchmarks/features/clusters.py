"""Kubernetes and Amazon ECS, with 30 pods or tasks on each instance."""

from .parts import action, at_least, feature, group, workload

REPLICA = {"ready_after": {"p50": 20, "p99": 60}, "stops_after": 5}
REFRESH = action(0, "start-instance-refresh")
UPDATE = action(0, "update-nodegroup-version")
BINPACK = [{"type": "spread", "field": "attribute:ecs.availability-zone"}, {"type": "binpack", "field": "cpu"}]


def cluster(size, actions):
    """Every instance is replaced by `actions`. With none, the group starts twice as large as it need be."""
    instances = size if actions else 2 * size
    return {
        "duration": "60d",
        "group": group(instances, max_size=instances, suspended_processes=["AZRebalance"]),
        "actions": actions,
        "expect": at_least(terminated=size if actions else size // 2) | {"replicas_killed": {"max": 0}},
    }


def kubernetes(nodes, replicas, actions, **drainer):
    names = [f"app-{n}" for n in range(30 * nodes // replicas)]
    each = {"replicas": replicas, "requests": {"cpu": "200m", "memory": "400Mi"}, **REPLICA}
    contents = {
        "allocatable": {"cpu": 8, "memory": "30Gi", "pods": 58},
        "apps": [{"name": name, **each} for name in names],
        "pod_disruption_budgets": [{"name": name, "apps": [name], "max_unavailable": "10%"} for name in names],
    }
    return cluster(nodes, actions) | {"kubernetes": contents | drainer}


def ecs(instances, tasks, actions, strategy=(), **provider):
    each = {"desired_count": tasks, "cpu": 200, "memory": 400, "deregistration_delay": 30, **REPLICA}
    names = [f"app-{n}" for n in range(30 * instances // tasks)]
    contents = {
        "registered_resources": {"cpu": 8192, "memory": 30720},
        "capacity_provider": provider,
        "services": [{"name": name, **each, "placement_strategy": list(strategy)} for name in names],
    }
    return cluster(instances, actions) | {"ecs": contents}


@feature("Kubernetes: an update, with apps of 10 replicas", 70, "nodes", also=["check"])
def small_apps(nodes):
    return kubernetes(nodes, 10, [UPDATE], managed_node_group={})


@feature("Kubernetes: an update, with 3 apps", 100, "nodes")
def large_apps(nodes):
    return kubernetes(nodes, 10 * nodes, [UPDATE], managed_node_group={})


@feature("Kubernetes: a refresh, with requests on the pods", 50, "nodes")
def served_pods(nodes):
    return kubernetes(nodes, 10 * nodes, [REFRESH], managed_node_group={}) | {
        "duration": "6h",
        "workloads": [workload("web", "requests", f"{5 * nodes}/m", "2s", served_by="app-0")],
    }


@feature("Kubernetes: Cluster Autoscaler, from twice the nodes", 100, "nodes")
def autoscaler(nodes):
    return kubernetes(nodes, 100, [], cluster_autoscaler={})


@feature("ECS: a refresh, with services of 10 tasks", 50)
def small_services(instances):
    return ecs(instances, 10, [REFRESH])


@feature("ECS: a refresh, with 3 services", 70)
def large_services(instances):
    return ecs(instances, 10 * instances, [REFRESH])


@feature("ECS: a refresh, with `binpack`", 100, also=["check"])
def binpack(instances):
    return ecs(instances, 100, [REFRESH], BINPACK)


@feature("ECS: managed scaling, from twice the instances", 200)
def managed_scaling(instances):
    return ecs(instances, 100, [], BINPACK, managed_termination_protection="ENABLED", managed_scaling={})

"""Writes what the providers' tools would print, at any size. Each function gives its file's path."""

import json
import random
from datetime import datetime, timezone
from functools import cache

from harness import ROOT, written


def instance_id(n):
    return f"i-{n:017x}"


def zone(n):
    return f"us-east-1{'abc'[n % 3]}"


def plan(size):
    """A test's plan, with its module `service` and that module's target group under `size` keys."""
    fixture = json.loads((ROOT / "crates/asgsim-import/tests/terraform/styles.plan.json").read_text())

    def copies(entries):
        texts = [json.dumps(entry) for entry in entries if '["blue"]' in entry["address"]]
        return [json.loads(text.replace("blue", f"key-{n}")) for text in texts for n in range(size)]

    modules = fixture["planned_values"]["root_module"]["child_modules"]
    pools = next(module for module in modules if module["address"] == "module.pools")
    planned = {"root_module": {"child_modules": [pools | {"resources": copies(pools["resources"])}, *copies(modules)]}}
    changed = {"planned_values": planned, "resource_changes": copies(fixture["resource_changes"])}
    return written(f"plan-{size}.json", json.dumps(fixture | changed))


def template(size):
    """A template of groups, each with a hook and a policy."""

    def resource(kind, **properties):
        return {"Type": f"AWS::AutoScaling::{kind}", "Properties": properties}

    resources = {}
    for n in range(size):
        owner = {"AutoScalingGroupName": {"Ref": f"Group{n}"}}
        hook = {"LifecycleHookName": f"drain-{n}", "LifecycleTransition": "autoscaling:EC2_INSTANCE_TERMINATING"}
        resources |= {
            f"Group{n}": resource("AutoScalingGroup", MinSize="2", MaxSize="9", AvailabilityZones=[zone(n)]),
            f"Hook{n}": resource("LifecycleHook", **owner, **hook),
            f"Policy{n}": resource("ScalingPolicy", **owner, AdjustmentType="ChangeInCapacity", ScalingAdjustment=1),
        }
    return written(f"template-{size}.json", json.dumps({"Resources": resources}))


def described_group(size):
    """The output of `describe-auto-scaling-groups`."""
    source = {"LaunchTemplate": {"LaunchTemplateName": "web", "Version": "1"}}
    state = {"LifecycleState": "InService", "HealthStatus": "Healthy", "ProtectedFromScaleIn": False, **source}
    group = {
        "AutoScalingGroupName": "web",
        "MinSize": 0,
        "MaxSize": size,
        "DesiredCapacity": size,
        "AvailabilityZones": [zone(n) for n in range(3)],
        "Instances": [{"InstanceId": instance_id(n), "AvailabilityZone": zone(n), **state} for n in range(size)],
        **source,
    }
    return written(f"group-{size}.json", json.dumps({"AutoScalingGroups": [group]}, indent=4))


def cluster(nodes):
    """The output of `kubectl get` for the nodes of `described_group`: an app of 20 pods, and its budget, for each."""

    def item(version, kind, name, spec, status, **metadata):
        metadata = {"name": name, "namespace": "default", **metadata}
        return {"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec, "status": status}

    ready = {"conditions": [{"type": "Ready", "status": "True"}]}
    room = {"allocatable": {"cpu": "8", "memory": "30Gi", "pods": "58"}}
    containers = {"containers": [{"name": "app", "resources": {"requests": {"cpu": "200m", "memory": "400Mi"}}}]}
    items = []
    for n in range(nodes):
        app = f"app-{n}"
        labels, selector = {"app": app}, {"selector": {"matchLabels": {"app": app}}}
        pod_template = {"metadata": {"labels": labels}, "spec": containers}
        items += [
            item("v1", "Node", f"node-{n}", {"providerID": f"aws:///{zone(n)}/{instance_id(n)}"}, room | ready),
            item("apps/v1", "Deployment", app, {"replicas": 20, "template": pod_template, **selector}, {}),
            item("policy/v1", "PodDisruptionBudget", app, {"maxUnavailable": 1, **selector}, {}),
        ]
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": f"{app}-5d8f", "controller": True}
        about = {"labels": labels | {"pod-template-hash": "5d8f"}, "ownerReferences": [owner]}
        for replica in range(20):
            spec = containers | {"nodeName": f"node-{(n + replica) % nodes}"}
            items.append(item("v1", "Pod", f"{app}-5d8f-{replica}", spec, ready | {"phase": "Running"}, **about))
    return written(f"cluster-{nodes}.json", json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))


@cache
def history(size):
    """The activities of a fleet of a fiftieth of `size`, which launches an instance every minute and terminates one at
    random. So nearly every termination differs from the model's choice, and has to be explained."""
    pick, fleet, activities = random.Random(1), [], []
    for n in range(size):
        before = len(fleet)
        if before < size // 50 or n % 2:
            fleet.append(instance := n)
        else:
            instance = fleet.pop(pick.randrange(before))
        activities.append(activity(n, instance, before, len(fleet)))
    return written(f"activities-{size}.json", json.dumps({"Activities": activities[::-1]}, indent=4))


def activity(n, instance, before, after):
    def at(seconds):
        return datetime.fromtimestamp(1_790_000_000 + 30 * n + seconds, timezone.utc)

    grows, name, change = after > before, instance_id(instance), f"capacity from {before} to {after}"
    difference = "in response to a difference between desired and actual capacity"
    sentences = [f"a user request explicitly set group desired capacity changing the desired {change}"]
    if grows:
        sentences += [f"an instance was started {difference}, increasing the {change}"]
    else:
        sentences += [f"an instance was taken out of service {difference}, shrinking the {change}"]
        sentences += [f"instance {name} was selected for termination"]
    arn = f"arn:aws:autoscaling:us-east-1:123456789012:autoScalingGroup:{'0' * 36}:autoScalingGroupName/web"
    return {
        "ActivityId": f"{n:08x}-0000-4000-8000-000000000000",
        "AutoScalingGroupName": "web",
        "Description": f"{'Launching a new' if grows else 'Terminating'} EC2 instance: {name}",
        "Cause": "  ".join(f"At {at(0):%FT%TZ} {sentence}." for sentence in sentences),
        "StartTime": at(2.25).isoformat(),
        "EndTime": at(7 if grows else 42).isoformat(),
        "StatusCode": "Successful",
        "Progress": 100,
        "Details": json.dumps({"Subnet ID": f"subnet-{zone(instance)[-1] * 17}", "Availability Zone": zone(instance)}),
        "AutoScalingGroupARN": arn,
    }

"""Instance refreshes, stack updates and warm pools."""

from .parts import DRAIN, action, at_least, feature, group

POOL = {"warm_pool_configuration": {"instance_reuse_policy.reuse_on_scale_in": True}}


def rollout(size, start, **keys):
    return {
        "duration": "60d",
        "group": group(size, launch_template="web:1", **keys),
        "timing": {"startup": "1m"},
        "lifecycle_hooks": [DRAIN],
        "actions": [start],
        "expect": at_least(terminated=size),
    }


def update(**keys):
    return action(0, "update-stack", launch_template="web:2", **keys)


@feature("A rolling update, one at a time", 2_000, also=["check"])
def rolling(size):
    return rollout(size, update(update_policy={"auto_scaling_rolling_update": {"wait_on_resource_signals": True}}))


@feature("A replacing update", 2_000)
def replacing(size):
    signals = {"resource_signal.count": size}
    return rollout(size, update(update_policy={"auto_scaling_replacing_update": {}}, creation_policy=signals))


@feature("A replacing update to a version that fails", 2_000)
def failing(size):
    return replacing(size) | {
        "versions": [{"name": "web:2", "app_fails": True}],
        "expect": at_least(terminated=size, rollouts_failed=1),
    }


@feature("A refresh, one at a time, with checkpoints", 1_000, also=["compare"])
def refresh(size):
    band = {"min_healthy_percentage": 100, "max_healthy_percentage": 100}
    preferences = {**band, "checkpoint_percentages": [10, 50, 100], "checkpoint_delay": "10m"}
    return rollout(size, action(0, "start-instance-refresh", preferences=preferences))


@feature("A refresh, with a warm pool as large", 1_000)
def refresh_with_pool(size):
    return rollout(size, action(0, "start-instance-refresh"), max_size=2 * size, **POOL)

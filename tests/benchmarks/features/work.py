"""Requests, jobs and connections."""

from harness import written

from .parts import DRAIN, TRACKS_CPU, at_least, feature, group, resize, waves, workload


def web(rate, **keys):
    return workload("web", "requests", rate, "150ms", slots=8, **keys)


@feature("Requests on a fixed fleet", 3, "minutes")
def requests(minutes):
    return {
        "duration": f"{minutes}m",
        "group": group(50),
        "load_balancer": {},
        "workloads": [web("2000/s")],
        "expect": at_least(work_completed=100_000 * minutes),
    }


@feature("Many workloads", 10, "workloads")
def workloads(count):
    return {
        "duration": "2m",
        "group": group(5),
        "workloads": [web("200/s") | {"name": f"w{n}"} for n in range(count)],
        "expect": at_least(work_completed=20_000 * count),
    }


@feature("Requests with target tracking", 1_000, also=["check"])
def tracked_requests(size):
    return {
        "duration": "1h",
        "group": group(size),
        "load_balancer": {},
        "workloads": [workload("web", "requests", waves(size // 20, size // 6, "s", 30, 2), "8s", slots=2)],
        "scaling_policies": [TRACKS_CPU],
        "expect": at_least(launched=size // 5, terminated=size // 10, work_completed=300 * size),
    }


@feature("Least outstanding requests, through a drain", 500)
def least_outstanding(size):
    return {
        "duration": "20m",
        "group": group(size),
        "load_balancer": {"algorithm": "least_outstanding_requests", "ends_when_idle": True},
        "workloads": [workload("web", "requests", f"{size // 3}/s", "3s", slots=4)],
        "actions": [resize(f"{n}m", size - n * size // 20) for n in range(1, 11)],
        "expect": at_least(terminated=size // 2, work_completed=300 * size),
    }


def sockets(size, hooks, **keys):
    return {
        "duration": "2h",
        "group": group(size),
        "load_balancer": {},
        "lifecycle_hooks": hooks,
        "workloads": [workload("sockets", "connections", f"{size}/m", "1h", **keys)],
        "actions": [resize(f"{10 * n}m", size - n * size // 10) for n in range(1, 6)],
    }


@feature("Connections that a handler closes", 1_000)
def closing(size):
    handler = {"completes_after": "idle", "closes_over": "4m", "starts_on": ["terminating"]}
    return sockets(size, [DRAIN | {"handler": handler}]) | {"expect": at_least(terminated=size // 2)}


@feature("Connections that reconnect", 1_000)
def reconnecting(size):
    return sockets(size, [], reconnect_after={"uniform": ["1s", "30s"]}) | {"expect": at_least(work_lost=10 * size)}


@feature("Jobs that are retried, with a handler that waits", 1_000, also=["tune"])
def jobs(size):
    return {
        "duration": "6h",
        "group": group(size),
        "lifecycle_hooks": [DRAIN | {"heartbeat_timeout": "10m", "handler": {"completes_after": "idle"}}],
        "workloads": [workload("builds", "jobs", f"{4 * size}/h", "10m", retry=True)],
        "actions": [resize(f"{hour}h", size // 2 if hour % 2 else size) for hour in range(1, 6)],
        "expect": at_least(terminated=size, work_lost=size // 10),
    }


@feature("Workers that protect and terminate themselves", 500)
def workers(size):
    worker = {"protects_while_busy": True, "terminates_when_idle_for": "5m"}
    return {
        "duration": "6h",
        "group": group(size),
        "workloads": [workload("builds", "jobs", waves(size // 2, 3 * size, "h", 60, 6), "20m", worker=worker)],
        "scaler": {"scale_in": False},
        "expect": at_least(terminated=size // 2, work_completed=5 * size),
    }


def replayed(rows, **source):
    return {
        "duration": f"{rows}s",
        "group": group(4),
        "workloads": [{"name": "web", "kind": "requests", "service_time": "200ms", "slots": 8, **source}],
        "expect": at_least(work_completed=rows * 9 // 10),
    }


@feature("A trace of counts", 30_000, "rows", also=["compare"])
def trace(rows):
    lines = "".join(f"{1_790_000_000 + n},{1 + n * n % 7}\n" for n in range(rows))
    return replayed(rows, trace=str(written(f"counts-{rows}.csv", f"time,requests\n{lines}")))


@feature("A trace of arrivals", 50_000, "rows")
def arrivals(rows):
    lines = "".join(f"{1_790_000_000 + n}.{n * n % 997:03}\n" for n in range(rows))
    return replayed(rows, arrivals=str(written(f"arrivals-{rows}.csv", f"time\n{lines}")))

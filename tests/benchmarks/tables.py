"""The benchmarks that have a table of their own. Their times are wall times."""

import re
import sys

from harness import ASGSIM, HERE, ROOT, WORK, call, measure, medians, options, table

HOOK_TIMEOUT = "lifecycle_hooks.drain.heartbeat_timeout"


def run(scenario, *settings):
    return [ASGSIM, "run", HERE / scenario, *options("--set", settings)]


def requests():
    """The same 1.2 million requests in asgsim and in its peers."""
    call("cargo", "build", "--release", "--manifest-path", HERE / "peers" / "Cargo.toml", "--target-dir", WORK)
    call(sys.executable, "-m", "venv", WORK / "venv")
    call(WORK / "venv" / "bin" / "pip", "install", "--quiet", "simpy==4.1.1")
    bare = "Bare Rust loop over a BinaryHeap"
    least_outstanding = "load_balancer.algorithm=least_outstanding_requests"
    ours = {
        "asgsim, round robin": run("requests.toml"),
        "asgsim, least outstanding requests": run("requests.toml", least_outstanding),
        "asgsim, as jobs": run("requests.toml", "workloads.web.kind=jobs"),
    }
    commands = ours | {bare: [WORK / "release" / "bare"], "NeXosim 1.0": [WORK / "release" / "nexosim"]}
    results = dict(zip(commands, medians(commands.values(), rounds=11)))
    results["SimPy 4.1"] = measure([WORK / "venv" / "bin" / "python", HERE / "peers" / "in_simpy.py"])

    rates, latencies = {}, {}
    for name, result in results.items():
        if name in ours:
            metrics = measure([*ours[name], "--format", "json"]).json["metrics"]
            count, latencies[name] = metrics["work_completed"], 0.150 + metrics["wait_mean"]
        else:
            count, latencies[name] = map(float, result.out.split())
        assert abs(count / 1.2e6 - 1) < 0.01, f"{name} did not do the shared work"
        rates[name] = count / result.wall

    def row(name):
        speed = [f"{rates[name] / 1e6:.3g}", f"{rates[name] / rates[bare]:.3g}"]
        return [name, f"{results[name].wall:.3f} s", *speed, f"{latencies[name] * 1e3:.0f} ms"]

    header = ["Simulator", "Time", "Million requests/s", "Against the bare loop", "Mean latency"]
    table("Requests", header, map(row, results))


def quiet():
    """A year in which nothing happens takes the steps of an hour."""
    commands = [run("quiet.toml", f"duration={length}") for length in ("1h", "365d")]
    steps = [re.search(r"steps=(\d+)", measure([*command, "-v"]).err)[1] for command in commands]
    times = [f"{result.wall * 1e3:.1f} ms" for result in medians(commands, rounds=51)]
    table("A quiet group", ["Virtual time", "Engine steps", "Time"], zip(["An hour", "A year"], steps, times))


def sweep():
    """Small runs on one thread and on two."""
    runs, threads = 20_000, (1, 2)
    command = [ASGSIM, "sweep", ROOT / "sim-configs" / "graceful-drain.toml", "--vary", f"{HOOK_TIMEOUT}=5m,10m"]
    results = medians([[*command, "--runs", runs // 2, "--jobs", jobs] for jobs in threads], rounds=5)
    assert results[0].out == results[1].out, "the result depends on the number of threads"
    rows = [[jobs, f"{runs / it.wall:,.0f}", f"{results[0].wall / it.wall:.2f}"] for jobs, it in zip(threads, results)]
    table("Sweeps", ["Threads", "Runs/s", "Ratio"], rows)


def tune():
    """How near `tune` comes to the best point of a full sweep, and with what share of its runs."""
    fleet, target = [HERE / "ci-fleet.toml"], "scaling_policies.busy.target_value"
    on_demand = "group.mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity"
    four_keys = [f"{target}=40..80:10", f"{HOOK_TIMEOUT}=30m..2h:30m", "group.min_size=4..16:4"]
    four_keys += [f"{on_demand}=0,50,75,100"]
    across = ["--set", 'expect={ lost_share = { max = "0.1%", across_runs = true }, wait_p99 = { max = "2m" } }']
    three_keys = [f"{target}=40..90:10", f"{HOOK_TIMEOUT}=20m..2h:20m", "group.min_size=2..14:2"]
    refresh = [ROOT / "docs/examples/plan.json", "--with", ROOT / "docs/examples/overlay.toml", "--rollout"]
    refresh_keys = ["group.desired_capacity=3..12", f"{HOOK_TIMEOUT}=10m..1h:5m"]
    refresh_keys += ["actions.rollout.preferences.min_healthy_percentage=30,50,90"]
    cases = [
        ("`ci-fleet.toml`", fleet, four_keys, 0.9, 400),
        ("The same, losing under 0.1% of all builds", fleet + across, three_keys, 0.9, 200),
        ("The guide's instance refresh", refresh, refresh_keys, 0.99, 1000),
        ("The same, with few runs", refresh, refresh_keys, 0.9, 100),
    ]
    header = ["Case", "Grid", "Pass rate", "Share of its runs", "Above its best", "`tune`", "`sweep`"]
    table("Tuning several keys", header, (tuned(*case) for case in cases))


def tuned(label, source, keys, rate, runs):
    shared = [*source, *options("--vary", keys), "--runs", runs, "--format", "json"]
    searched, swept = measure([ASGSIM, "tune", *shared, "--pass-rate", rate]), measure([ASGSIM, "sweep", *shared])
    found, points = searched.json, swept.json["points"]

    def cost(point):
        return point["metrics"][found["minimize"]]["mean"]

    def passes(point):
        across_runs = point.get("across_runs", [])
        return point["pass_rate"]["low"] >= rate and all(bound["standing"] == "held" for bound in across_runs)

    answer = next(point for point in points if point["values"] == found["best"])
    excess = cost(answer) / min(map(cost, filter(passes, points))) - 1
    share = found["runs_made"] / (len(points) * runs)
    assert excess <= 0.02 and share <= 0.2, f"{label}: {excess:.1%} above the best, with {share:.1%} of the runs"
    quality = [f"{rate:.0%}", f"{share:.1%}", f"{excess:.1%}"]
    return [label, f"{len(points)} × {runs:,}", *quality, f"{searched.wall:.1f} s", f"{swept.wall:.0f} s"]

#!/usr/bin/env python3
"""Times asgsim and its peers as whole processes, and prints the figures as Markdown.

usage: run.py [requests | drain | growth | fleets | kubernetes | ecs | memory | quiet | sweep | tune | compare | check | importing | replay | serve]...    (default: all)
It needs Rust, Python 3 with venv, and GNU time. Run it on a machine that is otherwise idle.
"""

import json
import random
import re
import statistics
import subprocess
import sys
import time
from datetime import datetime, timezone
from pathlib import Path
from types import SimpleNamespace

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WORK = ROOT / "target" / "benchmarks"
ASGSIM = ROOT / "target" / "release" / "asgsim"


def call(*command):
    return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True, cwd=ROOT)


def timed(commands, rounds):
    """Each command's median wall time, and its output. They take turns, so that drift in the machine touches all."""
    results = [SimpleNamespace(times=[]) for _ in commands]
    for _ in range(rounds):
        for command, result in zip(commands, results):
            began = time.perf_counter()
            result.out = call(*command).stdout
            result.times.append(time.perf_counter() - began)
            result.seconds = statistics.median(result.times)
    return results


def peak_bytes(command):
    """GNU time stands between, since a child of this script would start out with Python's own peak."""
    return 1024 * statistics.median(int(call("time", "-f", "%M", *command).stderr.split()[-1]) for _ in range(3))


def run(scenario, *settings):
    return [ASGSIM, "run", scenario, *(word for setting in settings for word in ("--set", setting))]


def table(title, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    print(f"## {title}\n", *("| " + " | ".join(map(str, line)) + " |" for line in lines), "", sep="\n", flush=True)


def requests():
    call("cargo", "build", "--release", "--manifest-path", HERE / "peers" / "Cargo.toml", "--target-dir", WORK)
    call(sys.executable, "-m", "venv", WORK / "venv")
    call(WORK / "venv" / "bin" / "pip", "install", "simpy==4.1.1")
    ours = {
        "asgsim, round robin": run(HERE / "requests.toml"),
        "asgsim, least outstanding requests": run(HERE / "requests.toml", "load_balancer.algorithm=least_outstanding_requests"),
        "asgsim, as jobs": run(HERE / "requests.toml", "workloads.web.kind=jobs"),
    }
    peers = {"Bare Rust loop over a BinaryHeap": [WORK / "release" / "bare"], "NeXosim 1.0": [WORK / "release" / "nexosim"]}
    results = dict(zip(ours | peers, timed([*ours.values(), *peers.values()], rounds=11)))
    (results["SimPy 4.1"],) = timed([[WORK / "venv" / "bin" / "python", HERE / "peers" / "in_simpy.py"]], rounds=1)
    for name, result in results.items():
        if name in ours:
            metrics = json.loads(call(*ours[name], "--format", "json").stdout)["metrics"]
            result.count, result.latency = metrics["work_completed"], 0.150 + metrics["wait_mean"]
        else:
            result.count, result.latency = map(float, result.out.split())
        assert abs(result.count / 1.2e6 - 1) < 0.01, f"{name} did not do the shared work"
    rate = lambda result: result.count / result.seconds
    bare = rate(results["Bare Rust loop over a BinaryHeap"])
    row = lambda name, r: [name, f"{r.seconds:.3f} s", f"{rate(r) / 1e6:.3g}", f"{rate(r) / bare:.3g}", f"{r.latency * 1e3:.0f} ms"]
    table("Requests", ["Simulator", "Time", "Million requests/s", "Against the bare loop", "Mean latency"], [row(*each) for each in results.items()])


def drain():
    def scenario(size):
        steps = (f'{{ at = "{n}m", do = "set-desired-capacity", desired_capacity = {size - n * size // 100} }}' for n in range(1, 101))
        path = WORK / f"drain-{size}.toml"
        path.write_text(
            f'duration = "3h"\ngroup = {{ min_size = 0, max_size = {size}, desired_capacity = {size}, availability_zones = ["a", "b", "c"] }}\n'
            'lifecycle_hooks = [{ name = "drain", transition = "terminating", handler = { completes_after = "5m", heartbeat_every = "2m" } }]\n'
            f'expect.terminated.min = {size}\nactions = [{", ".join(steps)}]\n'
        )
        return run(path)

    sizes = [10_000, 100_000]
    commands = [scenario(size) for size in sizes]
    results, peaks = timed(commands, rounds=5), [peak_bytes(command) for command in commands]
    rows = [
        [f"{size:,}", f"{result.seconds:.3f} s", f"{result.seconds / results[0].seconds:.1f}", f"{peak / 1e6:.1f} MB", f"{peak / size:,.0f}"]
        for size, result, peak in zip(sizes, results, peaks)
    ]
    table("Draining a fleet", ["Instances", "Time", "Ratio", "Peak memory", "Bytes an instance"], rows)


def growth():
    def written(name, text):
        path = WORK / f"{name}.toml"
        path.write_text(text)
        return run(path)

    def by_ones(size):
        steps = (f'{{ at = {n}, do = "set-desired-capacity", desired_capacity = {size - n} }}' for n in range(1, size + 1))
        group = f'min_size = 0, max_size = {size}, desired_capacity = {size}, availability_zones = ["a", "b", "c"]'
        return written(f"by-ones-{size}", f'duration = "1d"\ngroup = {{ {group} }}\ntiming.reaction = 0\nactions = [{", ".join(steps)}]\n')

    def workloads(count):
        each = 'kind = "requests", rate = "200/s", slots = 8, service_time = { exponential = "150ms" }'
        listed = ", ".join(f'{{ name = "w{n}", {each} }}' for n in range(count))
        return written(f"workloads-{count}", f'duration = "10m"\ngroup = {{ min_size = 5, max_size = 5 }}\nworkloads = [{listed}]\n')

    resized = lambda name: lambda size: run(HERE / name, f"group.desired_capacity={size}")
    cases = [("Scale-in by ones", by_ones, 500), ("`max-lifetime.toml`", resized("max-lifetime.toml"), 500)]
    cases += [(f"`{name}`", resized(name), 1_000) for name in ("capacity-rebalance.toml", "elb-health.toml", "spot-remedy.toml")]
    rows = []
    for label, command, size in [*cases, ("Workloads", workloads, 10)]:
        small, large = timed([command(size), command(10 * size)], rounds=5)
        rows.append([label, f"{size:,} and {10 * size:,}", f"{small.seconds:.3f} s", f"{large.seconds:.3f} s", f"{large.seconds / small.seconds:.1f}"])
    table("Ten times the size", ["Case", "Sizes", "Small", "Large", "Ratio"], rows)


def fleets():
    def scenario(name, size, group, rest):
        path = WORK / f"{name}-{size}.toml"
        sizes = f'min_size = 0, max_size = {2 * size}, availability_zones = ["a", "b", "c"], launch_template = "web:1"'
        hook = '{ name = "drain", transition = "terminating", handler = { completes_after = "2m" } }'
        path.write_text(f'group = {{ {sizes}, {group} }}\ntiming.startup = "1m"\nlifecycle_hooks = [{hook}]\n{rest}\n')
        return path

    def update(name, keys, expected="rollouts_failed.max = 0"):
        action = lambda size: f'{{ at = 0, do = "update-stack", launch_template = "web:2", {keys(size)} }}'
        rest = lambda size: f'duration = "60d"\nactions = [{action(size)}]\nexpect.terminated.min = {size}\nexpect.{expected}'
        return lambda size: scenario(name, size, f"desired_capacity = {size}", rest(size))

    def jobs(size, duration):
        rates = ", ".join(f'["{hour}h", "{size * (3 if hour % 2 else 1)}/h"]' for hour in range(duration))
        return f'duration = "{duration}h"\nworkloads = [{{ name = "builds", kind = "jobs", rate = [{rates}], service_time = {{ exponential = "20m" }} }}]'

    def spot(size):
        market = "mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity = 0"
        fault = '{ do = "rebalance-recommendation", every = "12h", notice_after = { exponential = "10m" } }'
        return scenario("warned", size, f"desired_capacity = {size}, capacity_rebalance = true, {market}", f'duration = "1d"\nfaults = [{fault}]')

    def forecast(size):
        values = [size if hour % 2 else size // 2 for hour in range(12)]
        ahead = f'{{ name = "ahead", policy_type = "PredictiveScaling", mode = "ForecastAndScale", capacity_forecast.values = {values} }}'
        tracking = '{ name = "cpu", policy_type = "TargetTrackingScaling", metric = "ASGAverageCPUUtilization", target_value = 50 }'
        load = f'{{ name = "web", kind = "load", rate = "{size // 8}/s", service_time = "1s" }}'
        return scenario("forecast", size, f"desired_capacity = {size // 2}", f'duration = "12h"\nworkloads = [{load}]\nscaling_policies = [{ahead}, {tracking}]')

    rolling = lambda size: "update_policy.auto_scaling_rolling_update = { wait_on_resource_signals = true }"
    replacing = lambda size: f"update_policy.auto_scaling_replacing_update = {{}}, creation_policy.resource_signal.count = {size}"
    pool = "warm_pool_configuration = { instance_reuse_policy.reuse_on_scale_in = true }"
    refresh = 'duration = "60d"\nactions = [{ at = 0, do = "start-instance-refresh" }]\nexpect.rollouts_failed.max = 0'
    cases = {
        "A rolling update, one at a time": update("rolling", rolling),
        "A replacing update": update("replacing", replacing),
        "A replacing update to a version that fails": update("failing", replacing, 'rollouts_failed = { min = 1 }\nversions = [{ name = "web:2", app_fails = true }]'),
        "A queue scaler": lambda size: scenario("scaler", size, "desired_capacity = 0", f"{jobs(size, 6)}\nscaler = {{}}"),
        "The same, with a pool and reuse": lambda size: scenario("pool", size, pool, f"{jobs(size, 6)}\nscaler = {{}}\nexpect.warm_starts.min = {size}"),
        "A refresh, with a pool as large": lambda size: scenario("pool-refresh", size, f"desired_capacity = {size}, {pool}", refresh),
        "A forecast, with target tracking": forecast,
        "Spot notices after recommendations": spot,
    }
    rows = []
    for label, case in cases.items():
        paths = [case(1_000), case(10_000)]
        ways = [["run"], ["run", "--report", WORK / "fleet.html"], ["check"]]
        small, large, page, large_page, _, checked = timed([[ASGSIM, *way, path] for way in ways for path in paths], rounds=3)
        ratios = [f"{many.seconds / few.seconds:.1f}" for few, many in ((small, large), (page, large_page))]
        rows.append([label, f"{small.seconds:.3f} s", f"{large.seconds:.2f} s", *ratios, f"{checked.seconds:.1f} s"])
    table("Pools, stack updates and scalers", ["Case", "1,000 instances", "10,000", "Ratio", "With `--report`", "`check` of 10,000"], rows)


def kubernetes():
    def cluster(name, nodes, replicas, drainer, actions, spare=0):
        """30 pods a node, in apps of so many replicas with a budget each, and room for `spare` nodes more."""
        each = f'replicas = {replicas}, requests = {{ cpu = "200m", memory = "400Mi" }}, ready_after = {{ p50 = 20, p99 = 60 }}, stops_after = 5'
        names = [f"app-{n}" for n in range(30 * nodes // replicas)]
        apps = ", ".join(f'{{ name = "{name}", {each} }}' for name in names)
        budgets = ", ".join(f'{{ name = "{name}", apps = ["{name}"], max_unavailable = "10%" }}' for name in names)
        size = nodes + spare
        path = WORK / f"{name}-{nodes}.toml"
        path.write_text(
            f'duration = "60d"\nactions = [{actions}]\nexpect.terminated.min = {spare // 2 or nodes}\nexpect.replicas_killed.max = 0\n'
            f'group = {{ min_size = 0, max_size = {size}, desired_capacity = {size}, availability_zones = ["a", "b", "c"], suspended_processes = ["AZRebalance"] }}\n'
            f'[kubernetes]\nallocatable = {{ cpu = 8, memory = "30Gi", pods = 58 }}\n{drainer}\napps = [{apps}]\npod_disruption_budgets = [{budgets}]\n'
        )
        return run(path)

    managed, update = "managed_node_group = {}", '{ at = 0, do = "update-nodegroup-version" }'
    cases = {
        "An update, with apps of 10 replicas": lambda nodes: cluster("small-apps", nodes, 10, managed, update),
        "An update, with 3 apps": lambda nodes: cluster("large-apps", nodes, 10 * nodes, managed, update),
        "An instance refresh": lambda nodes: cluster("refresh", nodes, 100, managed, '{ at = 0, do = "start-instance-refresh" }'),
        "Cluster Autoscaler, from twice the nodes": lambda nodes: cluster("autoscaler", nodes, 100, "cluster_autoscaler = {}", "", spare=nodes),
    }
    cluster_table("Kubernetes", "nodes", cases)


def ecs():
    def cluster(name, instances, tasks, provider, actions, strategy="", spare=0):
        """30 tasks an instance, in services of so many tasks, and room for `spare` instances more."""
        each = f"desired_count = {tasks}, cpu = 200, memory = 400, deregistration_delay = 30, ready_after = {{ p50 = 20, p99 = 60 }}, stops_after = 5"
        services = ", ".join(f'{{ name = "app-{n}", {each}, placement_strategy = [{strategy}] }}' for n in range(30 * instances // tasks))
        size = instances + spare
        path = WORK / f"ecs-{name}-{instances}.toml"
        path.write_text(
            f'duration = "60d"\nactions = [{actions}]\nexpect.terminated.min = {spare // 2 or instances}\nexpect.replicas_killed.max = 0\n'
            f'group = {{ min_size = 0, max_size = {size}, desired_capacity = {size}, availability_zones = ["a", "b", "c"], suspended_processes = ["AZRebalance"] }}\n'
            f"[ecs]\nregistered_resources = {{ cpu = 8192, memory = 30720 }}\ncapacity_provider = {{ {provider} }}\nservices = [{services}]\n"
        )
        return run(path)

    refresh = '{ at = 0, do = "start-instance-refresh" }'
    packed = '{ type = "spread", field = "attribute:ecs.availability-zone" }, { type = "binpack", field = "cpu" }'
    cases = {
        "A refresh, with services of 10 tasks": lambda instances: cluster("small", instances, 10, "", refresh),
        "A refresh, with 3 services": lambda instances: cluster("large", instances, 10 * instances, "", refresh),
        "A refresh, with `binpack`": lambda instances: cluster("packed", instances, 100, "", refresh, packed),
        "Managed scaling, from twice the instances": lambda instances: cluster(
            "scaling", instances, 100, 'managed_termination_protection = "ENABLED", managed_scaling = {}', "", packed, spare=instances
        ),
    }
    cluster_table("Amazon ECS", "instances", cases)


def cluster_table(title, nodes, cases):
    rows = []
    for label, command in cases.items():
        small, large = timed([command(1_000), command(10_000)], rounds=3)
        peak = peak_bytes(command(1_000))
        rows.append([label, f"{small.seconds:.2f} s", f"{peak / 1e6:.0f} MB", f"{large.seconds:.1f} s", f"{large.seconds / small.seconds:.1f}"])
    table(title, ["Case", f"1,000 {nodes}", "Peak memory", f"10,000 {nodes}", "Ratio"], rows)


def memory():
    rows = []
    for name, short, long in [("requests", "10m", "100m"), ("churn", "10d", "100d")]:
        for events in ([], ["--events", WORK / "events.jsonl"]):
            peaks = [peak_bytes([*run(HERE / f"{name}.toml", f"duration={length}"), *events]) for length in (short, long)]
            label = f"`{name}.toml`, {short} and {long}" + (", with `--events`" if events else "")
            rows.append([label, *(f"{peak / 1e6:.1f} MB" for peak in peaks), f"{peaks[1] / peaks[0]:.2f}"])
    table("Memory", ["Scenario", "Peak", "Ten times as long", "Ratio"], rows)


def quiet():
    commands = [run(HERE / "quiet.toml", f"duration={length}") for length in ("1h", "365d")]
    steps = [re.search(r"steps=(\d+)", call(*command, "-v").stderr)[1] for command in commands]
    rows = zip(["An hour", "A year"], steps, (f"{result.seconds * 1e3:.1f} ms" for result in timed(commands, rounds=51)))
    table("A quiet group", ["Virtual time", "Engine steps", "Time"], list(rows))


def sweep():
    runs = 20_000
    command = [ASGSIM, "sweep", ROOT / "sim-configs" / "graceful-drain.toml", "--vary", "lifecycle_hooks.drain.heartbeat_timeout=5m,10m"]
    results = timed([[*command, "--runs", runs // 2, "--jobs", jobs] for jobs in (1, 2)], rounds=5)
    assert results[0].out == results[1].out, "the result depends on the number of threads"
    rows = [[jobs, f"{runs / result.seconds:,.0f}", f"{results[0].seconds / result.seconds:.2f}"] for jobs, result in zip((1, 2), results)]
    table("Sweeps", ["Threads", "Runs/s", "Ratio"], rows)


def tune():
    timeout, plan = "lifecycle_hooks.drain.heartbeat_timeout", [ROOT / "docs/examples/plan.json", "--with", ROOT / "docs/examples/overlay.toml"]
    on_demand = "group.mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity"
    target = "scaling_policies.busy.target_value"
    across = ["--set", 'expect={ lost_share = { max = "0.1%", across_runs = true }, wait_p99 = { max = "2m" } }']
    cases = {
        "`ci-fleet.toml`": ([HERE / "ci-fleet.toml"], [f"{target}=40..80:10", f"{timeout}=30m..2h:30m", "group.min_size=4..16:4", f"{on_demand}=0,50,75,100"], 0.9, 400),
        "The same, losing under 0.1% of all builds": ([HERE / "ci-fleet.toml", *across], [f"{target}=40..90:10", f"{timeout}=20m..2h:20m", "group.min_size=2..14:2"], 0.9, 200),
        "The guide's instance refresh": ([*plan, "--rollout"], ["group.desired_capacity=3..12", f"{timeout}=10m..1h:5m", "actions.rollout.preferences.min_healthy_percentage=30,50,90"], 0.99, 1000),
        "The same, with few runs": ([*plan, "--rollout"], ["group.desired_capacity=3..12", f"{timeout}=10m..1h:5m", "actions.rollout.preferences.min_healthy_percentage=30,50,90"], 0.9, 100),
    }
    rows = []
    for label, (source, keys, rate, runs) in cases.items():
        options = [*source, *(word for key in keys for word in ("--vary", key)), "--runs", runs, "--format", "json"]
        searched, swept = timed([[ASGSIM, "tune", *options, "--pass-rate", rate], [ASGSIM, "sweep", *options]], rounds=1)
        found, points = json.loads(searched.out), json.loads(swept.out)["points"]
        cost = lambda point: point["metrics"][found["minimize"]]["mean"]
        passes = lambda point: point["pass_rate"]["low"] >= rate and all(it["standing"] == "held" for it in point.get("across_runs", []))
        excess = cost(next(point for point in points if point["values"] == found["best"])) / min(map(cost, filter(passes, points))) - 1
        share = found["runs_made"] / (len(points) * runs)
        assert excess <= 0.02 and share <= 0.2, f"{label}: {excess:.1%} above the best, with {share:.1%} of the runs"
        rows.append([label, f"{len(points)} × {runs:,}", f"{rate:.0%}", f"{share:.1%}", f"{excess:.1%}", f"{searched.seconds:.1f} s", f"{swept.seconds:.0f} s"])
    table("Tuning several keys", ["Case", "Grid", "Pass rate", "Share of its runs", "Above its best", "`tune`", "`sweep`"], rows)


def compare():
    command = [ASGSIM, "compare", ROOT / "docs/examples/plan.json", "--with", ROOT / "docs/examples/overlay.toml", "--set", "expect.work_lost.max=1000"]
    sized = lambda size: [*command, "--set", f"group.max_size={size}", "--set", f"group.desired_capacity={size}", "--set", f"workloads.builds.rate={2 * size}/h"]
    sizes = [10, 100, 1_000]
    results = timed([sized(size) for size in sizes], rounds=3)
    table("Comparing", ["Instances", "Time"], [[f"{size:,}", f"{result.seconds:.2f} s"] for size, result in zip(sizes, results)])


def check():
    rows = []
    for title, folder in (("The bundled scenarios", ROOT / "sim-configs"), ("Those of these benchmarks", HERE)):
        files = sorted(folder.glob("*.toml"))
        seconds = [result.seconds for result in timed([[ASGSIM, "check", file] for file in files], rounds=3)]
        slowest = files[seconds.index(max(seconds))].name
        rows.append([title, f"{statistics.median(seconds):.2f} s", f"{max(seconds):.2f} s, `{slowest}`"])
    table("Checking", ["Scenarios", "Median", "Slowest"], rows)


def importing():
    fixture = json.loads((ROOT / "crates/asgsim-import/tests/terraform/styles.plan.json").read_text())

    def plan(size):
        """The plan's module `service`, with its target group, under as many keys as there are to be groups."""
        is_copied = lambda entry: '["blue"]' in entry["address"]
        copies = lambda entries: [
            json.loads(json.dumps(entry).replace("blue", f"key-{n}")) for entry in entries if is_copied(entry) for n in range(size)
        ]
        modules = fixture["planned_values"]["root_module"]["child_modules"]
        pools = next(module for module in modules if module["address"] == "module.pools")
        planned = {"root_module": {"child_modules": [pools | {"resources": copies(pools["resources"])}, *copies(modules)]}}
        path = WORK / f"plan-{size}.json"
        path.write_text(json.dumps(fixture | {"planned_values": planned, "resource_changes": copies(fixture["resource_changes"])}))
        return [ASGSIM, "import", path, "--group", 'module.service["key-7"].module.fleet.aws_autoscaling_group.this[0]']

    sizes = [300, 3_000]
    commands = [plan(size) for size in sizes]
    results, peaks = timed(commands, rounds=5), [peak_bytes(command) for command in commands]
    assert all('deregistration_delay = "20s"' in result.out for result in results), "the group lost its target group"
    rows = [
        [f"{size:,}", f"{command[2].stat().st_size / 1e6:.1f} MB", f"{result.seconds:.3f} s", f"{result.seconds / results[0].seconds:.1f}", f"{peak / 1e6:.0f} MB"]
        for size, command, result, peak in zip(sizes, commands, results, peaks)
    ]
    table("Importing", ["Groups", "Plan", "Time", "Ratio", "Peak memory"], rows)


def replay():
    def history(size):
        """A fleet of a fiftieth of `size`, which launches one instance and terminates one every minute."""
        at = lambda seconds: datetime.fromtimestamp(1_790_000_000 + seconds, timezone.utc)
        difference = "in response to a difference between desired and actual capacity"
        pick, fleet, activities = random.Random(1), [], []
        for n in range(size):
            start, before = 30 * n, len(fleet)
            grows = before < size // 50 or n % 2
            instance, zone = (f"i-{n:017x}", "abc"[n % 3]) if grows else fleet.pop(pick.randrange(before))
            fleet += [(instance, zone)] * grows
            sentences = [f"a user request explicitly set group desired capacity changing the desired capacity from {before} to {len(fleet)}"]
            if grows:
                sentences += [f"an instance was started {difference}, increasing the capacity from {before} to {len(fleet)}"]
            else:
                sentences += [f"an instance was taken out of service {difference}, shrinking the capacity from {before} to {len(fleet)}"]
                sentences += [f"instance {instance} was selected for termination"]
            activities.append({
                "ActivityId": f"{n:08x}-0000-4000-8000-000000000000",
                "AutoScalingGroupName": "web",
                "Description": f"{'Launching a new' if grows else 'Terminating'} EC2 instance: {instance}",
                "Cause": "  ".join(f"At {at(start):%FT%TZ} {sentence}." for sentence in sentences),
                "StartTime": at(start + 2.25).isoformat(),
                "EndTime": at(start + (7 if grows else 42)).isoformat(),
                "StatusCode": "Successful",
                "Progress": 100,
                "Details": json.dumps({"Subnet ID": f"subnet-{zone * 17}", "Availability Zone": f"us-east-1{zone}"}),
                "AutoScalingGroupARN": f"arn:aws:autoscaling:us-east-1:123456789012:autoScalingGroup:{'0' * 36}:autoScalingGroupName/web",
            })
        path = WORK / f"activities-{size}.json"
        path.write_text(json.dumps({"Activities": activities[::-1]}, indent=4))
        return path

    small, large = history(10_000), history(100_000)
    ways = {"`replay`": ["replay"], "with `--format json`": ["replay", "--format", "json"]}
    ways |= {"with `--report`": ["replay", "--report", WORK / "history.html"], "`import`": ["import"]}
    rows = []
    for label, words in ways.items():
        few, many = timed([[ASGSIM, *words, path] for path in (small, large)], rounds=3)
        peak = peak_bytes([ASGSIM, *words, large])
        rows.append([label, f"{few.seconds:.2f} s", f"{many.seconds:.2f} s", f"{many.seconds / few.seconds:.1f}", f"{peak / 1e6:.0f} MB"])
    table("Histories", ["Command", "10,000 activities", f"100,000, in {large.stat().st_size / 1e6:.0f} MB", "Ratio", "Peak memory"], rows)


def serve():
    def hosted(size, days):
        path = WORK / f"served-{size}-{days}.toml"
        path.write_text(f"""
            duration = "{days}d"
            timing = {{ notification = "0s" }}
            group = {{ min_size = 0, max_size = {size + 10}, desired_capacity = {size + 10} }}
            lifecycle_hooks = [{{ name = "drain", transition = "terminating", notification_target_arn = "arn:aws:sqs:r:1:drain" }}]
            workloads = [{{ name = "jobs", kind = "jobs", rate = "1/s", service_time = "5s" }}]
            actions = [{{ at = "1h", do = "set-desired-capacity", desired_capacity = 10 }}]
            expect = {{ hook_timeouts = {{ max = 0 }}, terminated = {{ min = {size} }} }}
        """)
        return [ASGSIM, "serve", path, "--port", "0", "--", sys.executable, HERE / "queue_handler.py"]

    cases = {"1,000 instances leave at once": [(1000, 1), (10_000, 1)], "30 days of a job a second are skipped": [(1, 30), (1, 300)]}
    rows = []
    for label, sizes in cases.items():
        few, many = timed([hosted(*size) for size in sizes], rounds=3)
        rows.append([label, f"{few.seconds:.2f} s", f"{many.seconds:.2f} s", f"{many.seconds / few.seconds:.1f}"])
    table("Serving a handler", ["Case", "Time", "Ten times as many", "Ratio"], rows)


BENCHMARKS = {benchmark.__name__: benchmark for benchmark in (requests, drain, growth, fleets, kubernetes, ecs, memory, quiet, sweep, tune, compare, check, importing, replay, serve)}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(BENCHMARKS):
        sys.exit(__doc__)
    WORK.mkdir(parents=True, exist_ok=True)
    call("cargo", "build", "--release", "--package", "asgsim")
    for name in sys.argv[1:] or BENCHMARKS:
        BENCHMARKS[name]()

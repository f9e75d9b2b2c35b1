"""The cases whose size is not a scenario's: the files that are imported, the size of a study, and other programs."""

import shlex
import sys

import exports
from commands import STUDY, Job, explore, has_written, scenario
from features import FEATURES
from features.parts import at_least, group, resize, workload
from harness import ASGSIM, HERE, ROOT, WORK, measure, toml, written

INPUTS = []
SMALL_DRAIN = ROOT / "sim-configs" / "graceful-drain.toml"
TIMEOUT = "lifecycle_hooks.drain.heartbeat_timeout"


def case(name, command, size, unit):
    def add(prepare):
        INPUTS.append((name, command, size, unit, prepare))
        return prepare

    return add


def feature(name):
    return next(it for it in FEATURES if it.document.__name__ == name)


def prints(text, *words):
    return Job([ASGSIM, *words], lambda result: text in result.out)


def writes_page(*words):
    return Job([ASGSIM, *words, "--report", WORK / "page.html"], lambda _: has_written(WORK / "page.html", "</html>"))


@case("The largest fleet, drained at once", "run --format json", 100_000, "instances")
def largest(size):
    command = [ASGSIM, "run", scenario(feature("drain_at_once"), size), "--format", "json"]
    return Job(command, lambda result: result.json["metrics"]["terminated"] == size)


@case("The largest fleet, drained at once", "run", 100_000, "instances")
def largest_as_text(size):
    return prints("Passed", "run", scenario(feature("drain_at_once"), size))


@case("100 instances that crash, for up to a year", "explore", 36, "days")
def long_search(days):
    return explore(feature("crashes"), days)


@case("A sample every second", "run --events --samples", 12, "hours")
def samples(hours):
    words = ["run", HERE / "ci-fleet.toml", "--set", f"duration={hours}h", "--events", "-", "--samples", "1s"]
    return Job([ASGSIM, *words], lambda result: result.out.count('"sample"') >= 3600 * hours, statuses=(0, 1))


@case("A custom policy's program, in 5 steps", "run --policy-command", 2_000, "instances")
def policy_program(size):
    document = {
        "duration": "1h",
        "group": group(size, termination_policies=["Custom"]),
        "actions": [resize(f"{n}m", size - n * size // 10) for n in range(1, 6)],
        "expect": at_least(terminated=size // 2),
    }
    program = shlex.join([sys.executable, "-S", str(HERE / "offer_all.py")])
    return prints("Passed", "run", written(f"policy-{size}.toml", toml(document)), "--policy-command", program)


@case("Seeds", "sweep --rows", 1_000, "runs")
def seeds(runs):
    command = [ASGSIM, "sweep", SMALL_DRAIN, "--runs", runs, "--jobs", 1, "--rows", "-"]
    return Job(command, lambda result: result.out.count("\n") == runs + 1)


@case("A grid", "sweep --report", 100, "points")
def grid(points):
    return writes_page("sweep", SMALL_DRAIN, "--vary", f"{TIMEOUT}=101..{100 + points}:1", "--runs", 5, "--jobs", 1)


@case("Four shards", "merge", 4_000, "runs")
def shards(runs):
    sweep = [ASGSIM, "sweep", SMALL_DRAIN, "--runs", runs]
    files = [written(f"shard-{runs}-{n}", measure([*sweep, "--shard", f"{n}/4"]).out) for n in range(1, 5)]
    return Job([ASGSIM, "merge", *files, "--format", "json"], lambda result: result.json["points"][0]["runs"] == runs)


@case("Two keys", "tune", 100, "points")
def two_keys(points):
    keys = ["--vary", f"{TIMEOUT}=101..{100 + points // 4}:1", "--vary", "group.desired_capacity=3..6"]
    command = [ASGSIM, "tune", SMALL_DRAIN, *keys, "--pass-rate", 0.5, "--runs", 50, *STUDY]
    return Job(command, lambda result: result.json["runs_made"] >= points, statuses=(0, 1))


@case("The guide's plan, with 250 refreshes on each side", "compare", 10, "instances")
def plan_change(size):
    files = [ROOT / "docs/examples/plan.json", "--with", ROOT / "docs/examples/overlay.toml"]
    sizes = ["--set", f"group.max_size={size}", "--set", f"group.desired_capacity={size}"]
    work = ["--set", f"workloads.builds.rate={2 * size}/h", "--set", "expect.work_lost.max=1000"]
    return Job([ASGSIM, "compare", *files, *sizes, *work, *STUDY], lambda result: result.json["after"]["runs"] == 250)


@case("A counterexample that is shrunk", "explore", 30, "instances")
def shrunk(size):
    document = feature("drain_in_steps").document(size) | {"actions": [], "expect": at_least(min_in_service=size // 2)}
    words = ["explore", written(f"shrunk-{size}.toml", toml(document)), "--out", WORK / "counterexample.toml"]
    return Job([ASGSIM, *words, *STUDY], lambda result: result.json["added"] > 0, statuses=(1,))


@case("A Terraform plan", "import", 200, "groups")
def plan(size):
    address = 'module.service["key-7"].module.fleet.aws_autoscaling_group.this[0]'
    return prints('deregistration_delay = "20s"', "import", exports.plan(size), "--group", address)


@case("A CloudFormation template", "import", 600, "groups")
def template(size):
    return prints('name = "drain-7"', "import", exports.template(size), "--group", "Group7")


@case("A described group", "import", 2_000, "instances")
def described(size):
    return prints(exports.instance_id(size - 1), "import", exports.described_group(size))


@case("A described group", "pick", 2_000, "instances")
def picked(size):
    return prints("i-0", "pick", exports.described_group(size))


@case("A described group, with kubectl's pods", "import", 100, "nodes")
def pods(nodes):
    return prints(f"app-{nodes - 1}", "import", exports.described_group(nodes), exports.cluster(nodes))


@case("A history", "import", 4_000, "activities")
def history(size):
    return prints(exports.instance_id(size - 1), "import", exports.history(size))


@case("A history", "replay", 4_000, "activities")
def replayed(size):
    return prints("scale-in", "replay", exports.history(size))


@case("A history", "replay --format json", 4_000, "activities")
def replayed_as_json(size):
    command = [ASGSIM, "replay", exports.history(size), "--format", "json"]
    return Job(command, lambda result: len(result.json["picks"]) > 0.4 * size)


@case("A history", "replay --report", 4_000, "activities")
def replayed_as_page(size):
    return writes_page("replay", exports.history(size))


def hosted(size, days):
    """The handler's own time counts too."""
    queue = {"name": "drain", "transition": "terminating", "notification_target_arn": "arn:aws:sqs:r:1:drain"}
    document = {
        "duration": f"{days}d",
        "timing": {"notification": 0},
        "group": group(size + 10, availability_zones=["a"]),
        "lifecycle_hooks": [queue],
        "workloads": [workload("jobs", "jobs", "1/s", "5s")],
        "actions": [resize("1h", 10)],
        "expect": at_least(terminated=size, work_completed=80_000 * days) | {"hook_timeouts": {"max": 0}},
    }
    path = written(f"served-{size}-{days}.toml", toml(document))
    return prints("Passed", "serve", path, "--port", 0, "--", sys.executable, HERE / "queue_handler.py")


@case("Instances that leave at once, through a real handler", "serve", 300, "instances")
def served_fleet(size):
    return hosted(size, 1)


@case("A job a second, with the idle time skipped", "serve", 15, "days")
def served_days(days):
    return hosted(1, days)

"""The commands that take any scenario. Each takes a feature and a size, and gives a job to measure."""

from dataclasses import dataclass
from typing import Callable

from harness import ASGSIM, WORK, toml, written

# One thread, so that the peak does not depend on how the runs overlap.
STUDY = ["--jobs", 1, "--format", "json"]
# A key that every scenario has, and that changes none of their outcomes.
HARMLESS = "percentile_window"


@dataclass
class Job:
    """A command, and a test of its `harness.Result` which shows that the time was spent on the intended work."""

    command: list
    did_its_work: Callable
    statuses: tuple = (0,)


def scenario(feature, size, judged=True):
    """A feature's file. Its `expect` is met only if the feature was used at that size."""
    document = feature.document(size)
    assert document["expect"], f"{feature.name} expects nothing"
    kept = {key: value for key, value in document.items() if judged or key != "expect"}
    return written(f"{feature.document.__name__}-{size}{'' if judged else '-unjudged'}.toml", toml(kept))


def has_written(path, ending):
    """Whether a file has this near its end. It is then deleted, so that it cannot pass for the next job's."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 1000))
        tail = file.read()
    path.unlink()
    return ending.encode() in tail


def text(feature, size):
    return Job([ASGSIM, "run", scenario(feature, size)], lambda result: "Passed" in result.out)


def as_json(feature, size):
    command = [ASGSIM, "run", scenario(feature, size), "--format", "json"]
    return Job(command, lambda result: all(verdict["passed"] for verdict in result.json["expectations"]))


def writing(option, name, ending):
    def job(feature, size):
        command = [ASGSIM, "run", scenario(feature, size), "--format", "json", option, WORK / name]
        return Job(command, lambda _: has_written(WORK / name, ending))

    return job


def pick(feature, size):
    return Job([ASGSIM, "pick", scenario(feature, size), "--format", "json"], lambda result: "picks" in result.json)


def check(feature, size):
    return Job([ASGSIM, "check", scenario(feature, size), "--format", "json"], lambda result: result.json["runs"] > 0)


def sweep(feature, size):
    command = [ASGSIM, "sweep", scenario(feature, size), "--runs", 2, *STUDY]
    return Job(command, lambda result: result.json["points"][0]["passed"] == 2)


def tune(feature, size):
    """It recommends neither value, since they give the same runs, and so exits with status 1."""
    command = [ASGSIM, "tune", scenario(feature, size), "--vary", f"{HARMLESS}=5m,10m", "--pass-rate", 0.1, "--runs", 1]
    return Job([*command, *STUDY], lambda result: result.json["frontier"][0]["passed"] == 1, statuses=(0, 1))


def compare(feature, size):
    before = scenario(feature, size)
    after = written(f"after-{before.name}", f'{HARMLESS} = "10m"\n{before.read_text()}')
    command = [ASGSIM, "compare", before, after, "--pass-rate", 0.1, "--runs", 1, *STUDY]
    return Job(command, lambda result: result.json["after"]["passed"] == 1)


def explore(feature, size):
    """With nothing expected, the search makes both of its runs. On this seed, the second adds an action."""
    search = ["--runs", 2, "--seed", 3, "--set", "explore.max_actions=1"]

    def did_its_work(result):
        found = result.json
        return found["runs"] == 2 and not found["unfinished"] and sum(found["tried"].values()) + found["refused"] > 0

    return Job([ASGSIM, "explore", scenario(feature, size, judged=False), *search, *STUDY], did_its_work)


COMMANDS = {
    "run": text,
    "run --format json": as_json,
    "run --events": writing("--events", "events.jsonl", '"run"'),
    "run --report": writing("--report", "report.html", "</html>"),
    "run --timeline": writing("--timeline", "timeline.svg", "</svg>"),
    "pick": pick,
    "check": check,
    "sweep": sweep,
    "tune": tune,
    "compare": compare,
    "explore": explore,
}

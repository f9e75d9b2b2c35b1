"""The table of growth: ten times the input may cost at most 15 times the time or the memory."""

from dataclasses import dataclass
from functools import partial
from typing import Callable

from commands import COMMANDS
from features import FEATURES
from harness import measure, table
from inputs import INPUTS

MOST = 15
# Every feature goes through `run`, and through two of these in turn. The other commands make many runs, so they take
# only the features that name them.
IN_TURN = ["run --format json", "run --events", "run --report", "run --timeline", "pick", "sweep", "explore"]


@dataclass
class Case:
    """A row. `prepare` takes a size, writes the input, and gives a `commands.Job`."""

    name: str
    command: str
    size: int
    unit: str
    prepare: Callable


def cases(words, every_pair):
    """The rows that have all of `words`."""
    found = []
    for n, feature in enumerate(FEATURES):
        usual = ["run", *(IN_TURN[(2 * n + turn) % len(IN_TURN)] for turn in (0, 1)), *feature.also]
        for command, job in COMMANDS.items():
            if every_pair or words or command in usual:
                found.append(Case(feature.name, command, feature.size, feature.unit, partial(job, feature)))
    found += [Case(*entry) for entry in INPUTS]
    return [case for case in found if all(word.lower() in f"{case.name} {case.command}".lower() for word in words)]


def once(job):
    result = measure(job.command, job.statuses)
    assert job.did_its_work(result), f"{' '.join(map(str, job.command))} did not do its work"
    return result


def better(job, result):
    """Runs a job again, and keeps the quicker run, since whatever else the machine does can only add to the time."""
    return min(result, once(job), key=lambda result: result.cpu)


def row(case, failures):
    small_job, large_job = (case.prepare(size) for size in (case.size, 10 * case.size))
    small, large = once(small_job), once(large_job)
    if small.cpu < 0.1:
        small = better(small_job, small)
    if MOST < large.cpu / small.cpu < 2 * MOST:
        large = better(large_job, large)

    def ratio(what, value):
        if value <= MOST:
            return f"{value:.1f}"
        failures.append(f"{case.name}, {case.command}: {value:.1f} times the {what}")
        return f"**{value:.1f}** ✗"

    times = [f"{small.cpu:.3f} s", f"{large.cpu:.2f} s", ratio("time", large.cpu / small.cpu)]
    peaks = [f"{small.peak / 1e6:,.0f} MB", f"{large.peak / 1e6:,.0f} MB", ratio("memory", large.peak / small.peak)]
    return [case.name, f"`{case.command}`", f"{case.size:,} and {10 * case.size:,} {case.unit}", *times, *peaks]


def report(cases):
    """Prints the table, and gives a line for each ratio that is too high and each case that did not do its work."""
    failures = []

    def rows():
        for case in cases:
            try:
                yield row(case, failures)
            except AssertionError as error:
                failures.append(f"{case.name}, {case.command}: {error}")
                yield [case.name, f"`{case.command}`", "**failed** ✗", *[""] * 6]

    header = ["Case", "Command", "Sizes", "CPU time", "At 10×", "Ratio", "Peak memory", "At 10×", "Ratio"]
    table("Ten times the size", header, rows())
    return failures

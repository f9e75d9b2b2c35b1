"""Runs a command as a whole process, measures it, and prints tables as Markdown."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WORK = ROOT / "target" / "benchmarks"
ASGSIM = Path(os.environ.get("ASGSIM", ROOT / "target" / "release" / "asgsim")).absolute()


@dataclass
class Result:
    """One run of a command. Times are in seconds, and `peak` is the most resident memory, in bytes."""

    out: str
    err: str
    wall: float
    cpu: float
    peak: int

    @property
    def json(self):
        return json.loads(self.out)


def call(*command):
    """Runs a step that is not measured, such as a build."""
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL, cwd=ROOT)


def measure(command, statuses=(0,)):
    """Runs a command once, and fails unless it exits with one of `statuses`."""
    words = [str(word) for word in command]
    with tempfile.TemporaryDirectory() as folder:
        out, err, peak = (Path(folder, name) for name in ("out", "err", "peak"))
        with out.open("w") as stdout, err.open("w") as stderr:
            began = time.perf_counter()
            # GNU time stands between, since a child of this script would start out with Python's own peak.
            child = subprocess.Popen(["time", "-f", "%M", "-o", peak, *words], stdout=stdout, stderr=stderr, cwd=WORK)
            _, status, usage = os.wait4(child.pid, 0)
            wall = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        kilobytes = int(peak.read_text().split()[-1])
        result = Result(out.read_text(), err.read_text(), wall, usage.ru_utime + usage.ru_stime, 1024 * kilobytes)
    said = f"{result.err[:1000]}{result.out[:1000]}"
    assert child.returncode in statuses, f"{' '.join(words)} exited with status {child.returncode}\n{said}"
    return result


def medians(commands, rounds):
    """Each command's run of median wall time. The commands take turns, so that drift in the machine touches all."""
    turns = [[measure(command) for command in commands] for _ in range(rounds)]
    return [sorted(results, key=lambda result: result.wall)[rounds // 2] for results in zip(*turns)]


def options(name, values):
    """An option repeated for each value, as in `--set a=1 --set b=2`."""
    return [word for value in values for word in (name, value)]


def written(name, text):
    """The path of a new input file."""
    path = WORK / name
    path.write_text(text)
    return path


def toml(document):
    """A dictionary as TOML. A key may be a dotted path."""

    def inline(value):
        if isinstance(value, dict):
            return "{ " + ", ".join(f"{key} = {inline(each)}" for key, each in value.items()) + " }"
        if isinstance(value, list):
            return "[" + ", ".join(map(inline, value)) + "]"
        return json.dumps(value)

    return "".join(f"{key} = {inline(value)}\n" for key, value in document.items())


def table(title, header, rows):
    """Prints each row as soon as it is ready."""
    line = lambda cells: print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    print(f"## {title}\n")
    line(header)
    line(["---"] * len(header))
    for row in rows:
        line(row)
    print()

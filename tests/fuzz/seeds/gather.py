"""Writes a fuzz target's first inputs, and its dictionary, from the project's own examples, tests and source.

Usage, from the root of the repository: gather.py TARGET FOLDER
"""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

NEXT_PART = "\n%%\n"
LITERAL = re.compile(r'''//.*|'\\?.'|r(#*)"((?s:.*?))"\1|"((?s:[^"\\]|\\.)*)"''')
ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "0": "\0"}


def files(*patterns):
    return [path.read_text() for pattern in patterns for path in sorted(Path().glob(pattern))]


def literals(*patterns):
    """The strings in these Rust files."""

    def unescape(match):
        return chr(int(match[1], 16)) if match[1] else ESCAPES.get(match[2], match[2] or "")

    found = (match for text in files(*patterns) for match in LITERAL.findall(text))
    return sorted({raw or re.sub(r"\\(?:u\{(\w+)\}|\n\s*|(.))", unescape, plain) for _, raw, plain in found} - {""})


def parsed(text):
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return None


def notation():
    tests = literals("crates/*/tests/**/*.rs", "tests/e2e/**/*.rs", *SOURCES["notation"])
    values = [value for text in files("sim-configs/*.toml") for value in re.findall(r"= (.+)", text)]
    quoted = [value for text in tests + values for value in re.findall(r"""["']([^"'\n]+)["']""", text)]
    return [text for text in tests + values + quoted if len(text) < 512] + ['{"InstanceIDs": ["i-1"]}']


def scenario():
    whole = files("sim-configs/*.toml", "docs/examples/*.toml", "tests/b*/*.toml", "tests/browser/scenarios/*.toml")
    tests = literals("crates/asgsim-scenario/tests/**/*.rs", "tests/e2e/*.rs")
    group = "group = { min_size = 1, max_size = 4 }"
    return (
        whole
        + [json.dumps(parsed(text), default=str) for text in whole]
        + [text for text in tests if text.lstrip().startswith('{')]
        + [text if "group" in parsed(text) else group + NEXT_PART + text for text in tests if parsed(text)]
        + [f"{whole[0]}{NEXT_PART}--set {text}" for text in tests if re.match(r"\w+\.[\w.]+=", text)]
    )


def trace():
    tests = literals("crates/asgsim-scenario/tests/behaviour/traces/*.rs", *SOURCES["trace"])
    tables = [text for text in tests if "\n" in text or text.startswith(("{", "["))]
    cells = [text for text in tests if len(text) < 50 and text not in tables]
    tables += [f"time,{cell}\n0,1\n60,2\n" for cell in cells]
    for cell in filter(re.compile(r"\d").search, cells):
        tables += [f"time;count\n{cell};1\n{cell.replace('0', '1', 1)};2\n", f"0;{cell}\n60;{cell}\n"]
    return [keys + table for table in tables for keys in ["\0\0", "\1\0", "\0\4"]]


def imports(are_templates):
    """The import tests build their files in code, so they are run, and save what they import."""
    saved = (folder.parent / "imports").resolve()
    if not saved.exists():
        saved.mkdir()
        command = ["cargo", "test", "--quiet", "--package", "asgsim-import", "--test", "import"]
        subprocess.run(command, env={**os.environ, "FUZZ_SEEDS": str(saved)}, stdout=sys.stderr, check=True)
    history = files("docs/examples/history/*.json")
    texts = [path.read_text() for path in sorted(saved.iterdir())] + files("docs/examples/plan.json")
    for wording in literals("crates/asgsim-history/tests/*.rs"):
        activities = json.loads(history[0])
        activities["Activities"][0]["Cause" if wording.startswith("At ") else "Description"] = wording
        texts.append(NEXT_PART.join([json.dumps(activities), *history[1:]]))
    is_template = re.compile(r'\bResources\b|"format_version"').search
    texts = [text for text in texts if bool(is_template(text)) == are_templates]
    return texts + [text + NEXT_PART + option for text in texts[::5] for option in ["--rollout", "--prior-state"]]


def shard():
    formats = [files(f"tests/e2e/shards/format-{number}/*.jsonl") for number in [1, 2]]
    # A shard of format 2 is also given as format 1, so that a change to its newer members passes without a checksum.
    unsealed = [re.sub(r',("checksum":)?"\w{16}"(?=[]}]\n)', "", text) for text in formats[1]]
    formats.append([text.replace('"asgsim_shard":2', '"asgsim_shard":1') for text in unsealed])
    return [text for shards in formats for text in [*shards, "".join(shards)]]


def serve():
    [requests] = files("tests/fuzz/seeds/requests.txt")
    return requests.split("\n\n") + requests.splitlines(keepends=True)


# The code whose strings make each target's dictionary.
SOURCES = {
    "notation": ["crates/asgsim-kernel/src/*.rs", "crates/asgsim-scenario/src/model/**/*.rs",
                 "crates/asgsim-study/src/vary.rs", "crates/asgsim-history/src/wording/*.rs"],
    "scenario": ["crates/asgsim-scenario/src/**/*.rs"],
    "trace": ["crates/asgsim-scenario/src/trace/*.rs"],
    "descriptions": ["crates/asgsim-import/src/**/*.rs", "crates/asgsim-history/src/**/*.rs"],
    "templates": ["crates/asgsim-import/src/cloudformation/*.rs", "crates/asgsim-import/src/terraform/*.rs"],
    "shard": ["crates/asgsim-scenario/src/model/metric.rs"],
    "serve": ["crates/asgsim-live/src/server/**/*.rs"],
}
SEEDS = {
    "notation": notation, "scenario": scenario, "trace": trace, "descriptions": lambda: imports(False),
    "templates": lambda: imports(True), "shard": shard, "serve": serve,
}

target, folder = sys.argv[1], Path(sys.argv[2])
for number, seed in enumerate(sorted(set(SEEDS[target]()))):
    (folder / "seeds" / str(number)).write_bytes(seed.encode())
words = [word for word in literals(*SOURCES[target]) if re.fullmatch(r"[!#-\[\]-~]{2,60}", word)]
(folder / "words").write_text("".join(f'"{word}"\n' for word in words))

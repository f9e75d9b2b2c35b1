#!/usr/bin/env python3
"""Times asgsim and its peers as whole processes, and prints the figures as Markdown.

usage: run.py [--all] [TABLE]... [growth] [WORD]...

  requests   the same requests in asgsim, a bare loop, NeXosim and SimPy
  quiet      a year in which nothing happens
  sweep      runs a second, on one thread and on two
  growth     each feature and each command at two sizes; exits with status 1 if a ratio is over 15
  tune       how near `tune` comes to the best of a full sweep; it is slow, so it runs only when named

  --all      in `growth`, put every feature through every command, in place of a few commands each; it is slow
  WORD       of all those rows, time only the ones that have every such word, as in `run.py ecs report`;
             after `growth`, every argument is such a word, so `run.py growth sweep` gives the rows of `sweep`

With no argument, it prints every table but `tune`. Set ASGSIM to a binary's path to skip the build.
It needs Rust, Python 3.11 with venv, and GNU time. Run it on a machine that is otherwise idle.
"""

import os
import sys
from itertools import takewhile

sys.dont_write_bytecode = True

import growth
import tables
from harness import WORK, call

OWN_TABLES = {table.__name__: table for table in (tables.requests, tables.quiet, tables.sweep, tables.tune)}


def main(arguments):
    named = [word for word in arguments if word != "--all"] or ["requests", "quiet", "sweep", "growth"]
    names = list(takewhile(OWN_TABLES.__contains__, named))
    of_growth = named[len(names) :]
    cases = growth.cases([word for word in of_growth if word != "growth"], every_pair="--all" in arguments)
    if not cases:
        sys.exit(__doc__)
    WORK.mkdir(parents=True, exist_ok=True)
    if "ASGSIM" not in os.environ:
        call("cargo", "build", "--release", "--package", "asgsim")
    for name in names:
        OWN_TABLES[name]()
    if of_growth and (failures := growth.report(cases)):
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main(sys.argv[1:])

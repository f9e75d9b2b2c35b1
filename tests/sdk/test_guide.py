"""The commands of docs/guides/test-your-handler.md, taken from the page and run by a shell in a copy of docs/examples."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import stand_ins

DOCS = Path(__file__).resolve().parents[2] / "docs"
PAGE = (DOCS / "guides" / "test-your-handler.md").read_text()
SET_UP, QUEUE, TERMINATION_HANDLER, LIFECYCLED, NODE_DRAINER, ECS_DRAINER, SERVER, BY_HAND = re.findall(r"```sh\n(.*?)```", PAGE, re.S)
# With this timeout at this speed, a slow machine has twelve real seconds to answer a hook.
PATIENT = "--speed 600 --set lifecycle_hooks.drain.heartbeat_timeout=2h"


class Guide(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(DOCS.parent / SET_UP.split("cd ")[1].strip(), self.folder, dirs_exist_ok=True)
        shutil.copy(self.folder / "busy-workers.toml", self.folder / "group.toml")
        for module in ("handler.py", "index.py"):
            shutil.copy(stand_ins.__file__, self.folder / module)
        for name in stand_ins.PROGRAMS:
            (self.folder / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" "{stand_ins.__file__}" {name} "$@"\n')
            (self.folder / name).chmod(0o755)
        (self.folder / "env").symlink_to("/usr/bin/env")
        self.place = {"cwd": self.folder, "env": os.environ | {"PATH": f"{self.folder}:{os.environ['PATH']}"}, "text": True}

    def shell(self, script):
        return subprocess.run(["/bin/sh", "-ec", script], capture_output=True, timeout=120, **self.place)

    def serve(self, command, options):
        """The exit status and the output of a command that starts a handler, with further options and on free ports."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            command = command.replace("9000", str(free.getsockname()[1]))
        ran = self.shell(command.replace(" --speed 60", "").replace(" -- ", f" --port 0 --startup-timeout 1m {PATIENT} {options} -- "))
        return ran.returncode, ran.stdout + ran.stderr

    def test_the_scenario_has_the_hook_that_the_page_shows(self):
        scenario = (self.folder / "busy-workers.toml").read_text().splitlines()
        self.assertLessEqual(set(re.search(r"```toml\n(.*?)```", PAGE, re.S)[1].splitlines()), set(scenario))

    def test_the_handler_passes_in_every_case_but_the_one_that_the_page_says_it_fails(self):
        cases = [("", ""), *re.findall(r"^\|.*\| `(--.*)` \|(.*)\|$", PAGE, re.M)]
        self.assertEqual(len(cases), 6)
        with ThreadPoolExecutor(3) as pool:
            results = pool.map(lambda case: self.serve(QUEUE, case[0]), cases)
        for (options, remark), (status, summary) in zip(cases, results):
            with self.subTest(options):
                fails = "and fails" in remark
                self.assertEqual(status, int(fails), summary)
                self.assertIn("timed out" if fails else "drain ended by a call", summary)

    def test_the_command_for_each_well_known_handler_brings_it_the_notice(self):
        for command in (TERMINATION_HANDLER, LIFECYCLED, NODE_DRAINER, ECS_DRAINER):
            with self.subTest(command):
                # The stand-ins do not wait for jobs.
                status, summary = self.serve(command, "--set expect.work_lost.max=99")
                self.assertEqual(status, 0, summary)
                self.assertIn("drain ended by a call", summary)

    def test_a_function_that_does_not_wait_loses_jobs_and_one_that_a_duplicate_trips_dies(self):
        for trouble, verdict in [("duplicate=0", "not met: work_lost"), ("duplicate=1", "the handler exited with status 1")]:
            # At this speed the jobs are still running when the function is called.
            status, summary = self.serve(ECS_DRAINER, f"--trouble {trouble} --set workloads.builds.service_time=20h")
            self.assertEqual(status, 1, summary)
            self.assertIn(verdict, summary)

    def test_driving_the_group_by_hand_shows_the_states_in_the_comments_and_loses_a_job(self):
        with subprocess.Popen(["/bin/sh", "-c", f"exec {SERVER.strip()} --port 0"], stdout=subprocess.PIPE, **self.place) as server:
            try:
                url = server.stdout.readline().split()[-1]
                ran = self.shell(BY_HAND.replace("http://127.0.0.1:4577", url))
            finally:
                server.terminate()
            summary = server.stdout.read()
        self.assertEqual(ran.returncode, 0, ran.stderr)
        states = [comment.split() for comment in re.findall(r"^states +#(.*)", BY_HAND, re.M)]
        self.assertEqual([line.split() for line in ran.stdout.splitlines()], states)
        self.assertIn("not met: work_lost", summary)

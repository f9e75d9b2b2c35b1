"""The guide's handlers, each started by `asgsim serve FILE -- COMMAND`."""

import os
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import TOPIC_ARN

EXAMPLES = Path(__file__).resolve().parents[2] / "docs" / "examples"
FUNCTION = """
import json, boto3

def complete(event, context):
    notice = json.loads(event["Records"][0]["Sns"]["Message"])
    if "LifecycleActionToken" in notice:
        wait = {key: notice[key] for key in ("AutoScalingGroupName", "LifecycleHookName", "LifecycleActionToken")}
        boto3.client("autoscaling").complete_lifecycle_action(**wait, LifecycleActionResult="CONTINUE")
"""


class Guide(unittest.TestCase):
    def serve(self, *words, folder=None):
        """The exit status and the summary. The hook's timeout leaves a slow machine twelve real seconds."""
        command = ["asgsim", "serve", EXAMPLES / "busy-workers.toml", "--port", "0", "--speed", "600"]
        command += ["--set", "lifecycle_hooks.drain.heartbeat_timeout=2h", "--startup-timeout", "1m", *words]
        ran = subprocess.run(command, capture_output=True, text=True, timeout=120, cwd=folder, env=os.environ | {"CHECK_SECONDS": "1"})
        return ran.returncode, ran.stdout + ran.stderr

    def test_the_handler_sees_a_busy_instance_out_whatever_the_trouble(self):
        status, summary = self.serve("--trouble", "duplicate=1,late=50%,throttled=10%", "--", "python", EXAMPLES / "drain_handler.py")
        self.assertEqual(status, 0, summary)
        self.assertIn("drain ended by a call", summary)

    def test_a_function_that_does_not_wait_loses_jobs_and_one_that_a_duplicate_trips_dies(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        Path(folder, "function.py").write_text(FUNCTION)
        for trouble, verdict in [("duplicate=0", "not met: work_lost"), ("duplicate=1", "the handler exited with status 1")]:
            with socket.create_server(("127.0.0.1", 0)) as free:
                port = str(free.getsockname()[1])
            options = ["--set", f"lifecycle_hooks.drain.notification_target_arn={TOPIC_ARN}", "--trouble", trouble]
            options += ["--notify", f"http://127.0.0.1:{port}", "--notify-as", "sns"]
            # At this speed the jobs are still running when the function is called.
            options += ["--set", "workloads.builds.service_time=20h"]
            status, summary = self.serve(*options, "--", "python", EXAMPLES / "lambda_runner.py", "function.complete", port, folder=folder)
            self.assertEqual(status, 1, summary)
            self.assertIn(verdict, summary)

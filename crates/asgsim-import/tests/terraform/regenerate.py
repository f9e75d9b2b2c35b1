#!/usr/bin/env python3
"""Plans each configuration in this folder, and saves `tofu show -json` beside it as NAME.plan.json.

usage: regenerate.py [--plugin-dir DIR] [NAME...]

It needs OpenTofu. With --plugin-dir it takes the AWS provider from that folder, and downloads nothing. Nothing is sent
to AWS: every resource is new, and the provider gets dummy credentials and a loopback endpoint.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
OFFLINE = {
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_REGION": "eu-west-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
}
PROVIDER = {"skip_credentials_validation": True, "skip_metadata_api_check": True, "skip_requesting_account_id": True}
# The first two name a registry, and the third would change with every run.
STRIPPED = {"provider_name", "full_name", "timestamp"}


def plan(folder, plugin_dir):
    def tofu(*arguments):
        return subprocess.check_output(["tofu", *arguments], cwd=folder, env=os.environ | OFFLINE)

    (folder / "provider.tf.json").write_text(json.dumps({"provider": {"aws": PROVIDER}}))
    tofu("init", *([f"-plugin-dir={plugin_dir}"] if plugin_dir else []))
    tofu("plan", "-out=plan.bin")
    strip = lambda members: {key: value for key, value in members.items() if key not in STRIPPED}
    return json.loads(tofu("show", "-json", "plan.bin"), object_hook=strip)


def use_provider_in(plugin_dir, tree):
    """A plugin folder files the provider under some host, and every module has to name that host."""
    source = next(plugin_dir.glob("*/hashicorp/aws")).relative_to(plugin_dir).as_posix()
    required = {"terraform": {"required_providers": {"aws": {"source": source}}}}
    for module in tree.rglob("main.tf"):
        module.with_name("required.tf.json").write_text(json.dumps(required))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--plugin-dir", type=lambda text: Path(text).resolve())
    parser.add_argument("names", nargs="*", default=[path.parent.name for path in HERE.glob("*/main.tf")])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tree = shutil.copytree(HERE, Path(scratch) / "tree")
        if arguments.plugin_dir:
            use_provider_in(arguments.plugin_dir, tree)
        for name in arguments.names:
            shown = plan(tree / name, arguments.plugin_dir)
            (HERE / f"{name}.plan.json").write_text(json.dumps(shown, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()

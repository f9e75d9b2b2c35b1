"""The wheel and the archive, each used with nothing else on the PATH. A release runs these on every platform."""

import os
import re
import shutil
import tomllib
import venv
import zipfile

from harness import ARCHIVE, PASSED, WHEEL, Case, blocks, read

VERSION = tomllib.loads(read("Cargo.toml"))["workspace"]["package"]["version"]
LICENCES = ["LICENSE-APACHE", "LICENSE-MIT"]


class Release(Case):
    def run_first_example(self, programs):
        folder = self.folder()
        shell = {"shell": True, "cwd": folder, "env": os.environ | {"PATH": str(programs)}}
        self.assertEqual(self.output("asgsim --version", **shell), f"asgsim {VERSION}\n")
        example = re.search(r"asgsim example \S+ \| asgsim run -", read("README.md"))[0]
        self.assertIn(PASSED, self.output(f"{example} --report report.html", **shell))
        self.assertIn(b"<script", (folder / "report.html").read_bytes())

    def test_the_wheel_installs_in_a_fresh_environment_and_runs_the_first_example_and_the_python_guide(self):
        environment = self.folder()
        venv.create(environment, with_pip=True, symlinks=os.name != "nt")
        programs = environment / ("Scripts" if os.name == "nt" else "bin")
        self.output([programs / "python", "-m", "pip", "install", "--no-index", WHEEL])
        self.run_first_example(programs)

        guide = read("docs/guides/use-from-python.md")
        script = [programs / "python", "-c", "\n".join(blocks(guide, "python"))]
        printed = self.output(script, cwd=self.folder(), env=os.environ | {"PATH": str(programs)})
        self.assertEqual(printed, "".join(blocks(guide, "text")))

    def test_the_wheel_holds_the_licences_and_the_readme(self):
        with zipfile.ZipFile(WHEEL) as wheel:
            info = zipfile.Path(wheel, f"asgsim-{VERSION}.dist-info/")
            for licence in LICENCES:
                self.assertEqual((info / "licenses" / licence).read_text(encoding="utf-8"), read(licence))
            self.assertIn(read("README.md").strip(), (info / "METADATA").read_text(encoding="utf-8"))

    def test_the_archive_holds_the_licences_and_runs_the_first_example(self):
        unpacked = self.folder()
        shutil.unpack_archive(ARCHIVE, unpacked)
        (folder,) = unpacked.iterdir()
        for licence in LICENCES:
            self.assertEqual((folder / licence).read_text(encoding="utf-8"), read(licence))
        self.run_first_example(folder)

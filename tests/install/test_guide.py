"""The commands of the guide to installing, run by a shell as a reader would. pipx and uv must be beside this Python."""

import hashlib
import os
import shutil
import sys
from pathlib import Path

from harness import ARCHIVE, PASSED, WHEEL, Case, blocks, read

SECTIONS = dict(section.split("\n", 1) for section in read("docs/guides/install.md").split("\n## ")[1:])


class Guide(Case):
    def setUp(self):
        """Makes a home folder that holds a release's files, and has no asgsim or Rust on its PATH."""
        self.home = self.folder()
        with open(self.home / "SHA256SUMS", "w") as checksums:
            for file in [WHEEL, ARCHIVE]:
                shutil.copy(file, self.home)
                print(f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}", file=checksums)
            print(f"{'0' * 64}  asgsim-for-another-platform.zip", file=checksums)
        # These variables would send the installers to the real home folder.
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "PIPX_", "UV_"))}
        path = [self.home / ".local/bin", Path(sys.executable).parent, "/usr/bin", "/bin", "/sbin"]
        self.environment = kept | {"HOME": str(self.home), "PATH": ":".join(map(str, path))}

    def follow(self, heading):
        script = "".join(blocks(SECTIONS[heading], "sh"))
        return self.output(["bash", "-e", "-o", "pipefail", "-c", script], cwd=self.home, env=self.environment)

    def test_the_checksums_of_the_downloaded_files_are_checked(self):
        self.assertEqual(self.follow("Download a release"), f"{WHEEL.name}: OK\n{ARCHIVE.name}: OK\n")

    def test_each_way_to_install_runs_the_first_example(self):
        for heading in ["Install with pipx", "Run with uvx", "Install with pip", "Install from an archive"]:
            with self.subTest(heading):
                self.setUp()
                self.assertIn(PASSED, self.follow(heading))

    def test_completions_are_written_for_each_shell(self):
        self.follow("Install from an archive")
        self.follow("Set up shell completions")
        for script in [".local/share/bash-completion/completions/asgsim", ".zfunc/_asgsim", ".config/fish/completions/asgsim.fish"]:
            self.assertIn("sweep", (self.home / script).read_text())

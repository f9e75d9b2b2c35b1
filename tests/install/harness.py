"""What the tests of installing share. ASGSIM_DIST names a folder with one wheel and one archive."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DIST = Path(os.environ["ASGSIM_DIST"]).resolve()
(WHEEL,) = DIST.glob("*.whl")
(ARCHIVE,) = [*DIST.glob("*.tar.gz"), *DIST.glob("*.zip")]
PASSED = "✓ Passed"


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(text, language):
    """The page's blocks of code in this language."""
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


class Case(unittest.TestCase):
    def folder(self):
        """An empty folder, away from the checkout."""
        return Path(self.enterContext(tempfile.TemporaryDirectory()))

    def output(self, command, **options):
        """What a command prints. It must succeed."""
        ran = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", timeout=300, **options)
        self.assertEqual(ran.returncode, 0, f"{command}\n{ran.stdout}{ran.stderr}")
        return ran.stdout

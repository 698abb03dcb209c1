"""A job template's steps, run by openjd with each step's tasks at once."""

import os
import subprocess
import sys

import pytest


def _loads():
    try:
        import pydantic_core  # noqa: F401
    except ImportError:
        return False
    return True


needs_openjd = pytest.mark.skipif(os.name == "nt" and not _loads(), reason="Wine lacks a DLL that openjd needs")


class Job:
    def __init__(self, template, project, engine, shards):
        self.template, self.shards = template, shards
        parameters = {"Project": project, "Engine": engine, "OutputDir": template.parent / "out"}
        self._parameters = [word for name, value in parameters.items() for word in ("-p", f"{name}={value}")]

    def start(self, step, shard=None):
        words = ["run", self.template, "--step", step, *self._parameters, *["-tp", f"Shard={shard}"] * bool(shard)]
        with open(self.template.parent / f"{step}{shard}.log", "wb") as log:
            return subprocess.Popen([sys.executable, "-m", "openjd", *map(str, words)], stdout=log, stderr=log)

    def run(self, step):
        """Returns each task's exit code."""
        shards = range(1, self.shards + 1) if step == "Warm" else [None]
        return [process.wait() for process in [self.start(step, shard) for shard in shards]]

    def logs(self):
        return "\n".join(
            file.read_text(errors="replace")[-3000:] for file in sorted(self.template.parent.glob("*.log"))
        )

"""Runs pytest as a user does, in a project of its own, with an invented tool."""

import os
import subprocess
import sys
import textwrap

import pytest

PRELUDE = """\
import os, subprocess, pytest

def sh(script):
    return subprocess.run(script, shell=True, stdout=subprocess.PIPE, text=True).stdout
"""


class Project:
    def __init__(self, root):
        self.root = root / "project"
        self.tools = root / "tools"
        self.evidence = root / "ran"
        self.root.mkdir()
        self.tools.mkdir()
        (self.root / "pytest.ini").write_text("")
        self.tool('echo "real $*"')

    def tool(self, script, folder=None):
        path = (folder or self.tools) / "ship"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def disarm(self):
        """From now on, the real tool fails the test."""
        self.tool(f"touch '{self.evidence}'; exit 99")

    def write(self, source):
        (self.root / "test_it.py").write_text(PRELUDE + textwrap.dedent(source))

    def run(self, *flags, says=(), code=0, sessions_left=0, **variables):
        path = f"{self.tools}:/usr/bin:/bin"
        done = subprocess.run(
            [sys.executable, "-B", "-m", "pytest", "-q", *flags],
            check=False,
            cwd=self.root,
            env={**os.environ, "PATH": path, "TOOLS": str(self.tools), **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == code, done.stdout
        for text in says:
            assert text in done.stdout, done.stdout
        assert not self.evidence.exists(), "the real tool ran"
        assert len(list(self.root.glob(".cli-replay/*-*-*"))) == sessions_left
        return done.stdout

    def record(self, source):
        self.write(source)
        self.run("--cli-record=missing")
        self.disarm()

    def scenarios(self):
        return sorted(path.name for path in self.root.glob("scenarios/test_it/*.yaml"))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)

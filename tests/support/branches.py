"""A studio whose project is a Git repository."""

import shutil
import subprocess

import pytest

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="Git is not at hand")


class Repository:
    def __init__(self, studio):
        self.studio = studio
        studio.write(".gitignore", "Saved\n")
        studio.write(".gitattributes", "*.uasset binary\n")
        self.git("init", "-b", "main")

    def git(self, *words, check=True):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "core.autocrlf=false"]
        done = subprocess.run(["git", *who, *words], cwd=self.studio.root, capture_output=True, text=True, check=check)
        return done.stdout

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", "work")

    def merge(self, ours, theirs, side_of):
        """Do two pieces of work on two branches. `side_of` gives "ours" or "theirs" for a conflict, or else None."""
        self.commit()
        for words, work in ((["-B", "other"], theirs), (["main"], ours)):
            self.git("checkout", *words)
            self.studio.editor.restart()
            work()
            self.commit()
        self.git("merge", "other", check=False)
        conflicts = self.git("diff", "--name-only", "--diff-filter=U").splitlines()
        for name in conflicts:
            if side := side_of(name):
                self.git("checkout", f"--{side}", name, check=False)
        self.commit()
        self.studio.editor.restart()
        return conflicts

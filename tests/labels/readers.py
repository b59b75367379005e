"""Other people's readers of what we write."""

import subprocess

from tests.support.programs import require


def output(program, package, *arguments):
    done = subprocess.run([require(program, package), *map(str, arguments)], capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def cue_boundaries(path):
    """The starts that cuetools finds, other than one at zero."""
    clocks = (
        line.replace(".", ":").split(":") for line in output("cuebreakpoints", "cuetools", "--split-gaps", path).split()
    )
    return [time for m, s, frames in clocks if (time := int(m) * 60 + int(s) + int(frames) / 75)]


def cue_titles(path):
    return output("cueprint", "cuetools", "-d", "", "-t", r"%t\n", path).splitlines()

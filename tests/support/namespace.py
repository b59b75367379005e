"""A network with only loopback in it, for programs that listen or multicast on every interface."""

import os
import subprocess
import sys

from tests.support.programs import require, unavailable

_INSIDE = "STREAM_SEG_TEST_NAMESPACE"


def is_in_private_network():
    return bool(os.environ.get(_INSIDE))


def in_private_network(call):
    """The call that runs this one there."""
    unshare = [require("unshare", "util-linux"), "--net", *(["--map-root-user"] if os.getuid() else [])]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        unavailable("needs permission to make a network namespace")
    script = f'"$0" link set lo up multicast on && export {_INSIDE}=1 && exec "$@"'
    return [*unshare, "sh", "-c", script, require("ip", "iproute2"), *call]


def rerun_in_private_network(request):
    """Run this very test again where loopback is the only interface. False if that is where we are."""
    if is_in_private_network():
        return False
    done = subprocess.run(
        in_private_network([sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", request.node.nodeid]),
        cwd=request.config.rootpath,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    if "1 passed" not in done.stdout:
        unavailable(next(line for line in done.stdout.splitlines() if line.startswith("SKIPPED")))
    return True

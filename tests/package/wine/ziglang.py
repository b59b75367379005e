"""Stands in for the `ziglang` package while setup.py runs under Wine.

Zig for Windows needs file locks that Wine 8 lacks. Zig for Linux gets the same arguments, and so the same target.
"""

import os
import sys

import relay

sys.argv[1:] = [relay.linux_paths(argument).replace("\\", "/") for argument in sys.argv[1:]]
relay.main(os.environ["STREAM_SEG_LINUX_PYTHON"], "-m", "ziglang")

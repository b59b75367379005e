"""Peak memory and CPU time of `analyze` on a long recording: offline_memory.py CORPUS [--hours 6] [-- FLAGS ...].

The recording is the corpus's first mix, over and over. It is piped in, so that it needs no room on the disk.
"""

import argparse
import json
import os
import struct
import subprocess
import sys
from pathlib import Path

import soundfile

# A length of 0xFFFFFFFF says that the samples go on until the pipe ends.
UNKNOWN_BYTES = 2**32 - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--hours", type=float, default=6)
    parser.add_argument("flags", nargs="*", default=["--method", "ward"])
    arguments = parser.parse_intermixed_args()
    call = [sys.executable, "-m", "stream_seg", "analyze", "/dev/stdin", "--json", *arguments.flags]
    # It starts before the audio is read, since a child's peak memory begins at its parent's.
    with subprocess.Popen(call, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        samples, rate = soundfile.read(arguments.corpus / "mix" / "mix-1.flac", dtype="int16")
        layout = (b"RIFF", UNKNOWN_BYTES, b"WAVEfmt ", 16, 1, 1, rate, 2 * rate, 2, 16, b"data", UNKNOWN_BYTES)
        process.stdin.write(struct.pack("<4sI8sIHHIIHH4sI", *layout))
        for left in range(round(arguments.hours * 3600 * rate), 0, -len(samples)):
            process.stdin.write(samples[:left].data)
        process.stdin.close()
        found = json.loads(process.stdout.read())
        usage = os.wait4(process.pid, 0)[2]
    print(
        f"{found['duration'] / 3600:.1f} h by {found['method']}: {len(found['labels'])} segments, "
        f"{usage.ru_maxrss / 1024:.0f} MB, {usage.ru_utime + usage.ru_stime:.0f} s of CPU"
    )


if __name__ == "__main__":
    main()

"""What the capturing process tells its parent: messages of one type byte, a length, and a body."""

import struct

HEADER = struct.Struct("<cI")

OPENED = b"o"  # JSON: the device's lasting name, its rate and its channels
AUDIO = b"a"  # interleaved float32 frames
LOST = b"l"  # JSON: seconds and cause
FAILED = b"f"  # the cause, as text; the process then ends

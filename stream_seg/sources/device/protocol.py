"""What passes between the capturing process and its parent.

The parent asks for frames. The child's messages have one type byte, a length, and a body.
"""

import struct

REQUEST = struct.Struct("<I")  # the least number of frames in the next audio message
HEADER = struct.Struct("<cI")

OPENED = b"o"  # JSON: the device's lasting name, its rate and its channels
AUDIO = b"a"  # interleaved float32 frames
LOST = b"l"  # JSON: seconds and cause
FAILED = b"f"  # the cause, as text; the process then ends

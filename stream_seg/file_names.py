"""Names of files: what Windows and FAT disks forbid in them, and paths that were written for Windows."""

import re
import unicodedata
from pathlib import PurePath, PureWindowsPath

from stream_seg.errors import OutputError

_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]')
# Whatever follows the first dot, these open a port or the console.
_DEVICE = re.compile(r"(aux|con|conin\$|conout\$|nul|prn|(com|lpt)[0-9¹²³])(?= *(\.|$))", re.IGNORECASE)
WINDOWS_ROOT = re.compile(r"[A-Za-z]:[\\/]|\\\\")  # a drive or a share


def safe_name(text: str, most_bytes: int = 200) -> str:
    """Any text as the name of one file, without its suffix, on any system. It is never hidden, and may be empty."""
    name = _FORBIDDEN.sub("-", unicodedata.normalize("NFC", text)).lstrip(". ")
    name = name.encode()[: most_bytes - 1].decode(errors="ignore").rstrip(". ")
    return f"{device[0]}_{name[device.end() :]}" if (device := _DEVICE.match(name)) else name


def refuse_unfit(path: PurePath) -> None:
    """Raise `OutputError` if writing to this path would put the data somewhere else than the user means."""
    if not isinstance(path, PureWindowsPath):
        if WINDOWS_ROOT.match(str(path)):
            raise OutputError(f"{path} is a path for Windows; give one that this machine has")
        return
    for name in path.parts[bool(path.anchor) :]:
        # NTFS takes a colon without complaint, and hides the data in a stream of an empty file.
        if forbidden := _FORBIDDEN.search(name):
            raise OutputError(f"cannot write {path}: Windows allows no {forbidden[0]!r} in a name")
        if (device := _DEVICE.match(name)) and name.upper() != "NUL":
            raise OutputError(f"cannot write {path}: Windows keeps the name {device[0]} for a device")

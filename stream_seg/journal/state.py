"""Where a process keeps what must outlast a restart."""

from pathlib import Path

from stream_seg.config.settings import Settings
from stream_seg.file_names import safe_name
from stream_seg.journal.format import default_folder


def state_file(settings: Settings, name: str) -> Path:
    """Beside the journal, since that may be the only place where a service can write."""
    path = settings.journal.path
    folder = Path(path).expanduser() if path and path != "none" else default_folder()
    return folder / f".{safe_name(settings.node)}.{name}"

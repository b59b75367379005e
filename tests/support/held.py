"""Files that another program has open."""

import errno
import os
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from tests.support.systems import WINDOWS

_WRITING = set("wax+")


@contextmanager
def held(path, *, readable=True):
    """As a player or Excel holds it on Windows: nobody may write, rename or delete it. Elsewhere that is mimicked."""
    if WINDOWS:
        import _winapi

        handle = _winapi.CreateFile(str(path), _winapi.GENERIC_READ, int(readable), 0, _winapi.OPEN_EXISTING, 0, 0)
        try:
            yield
        finally:
            _winapi.CloseHandle(handle)
        return

    def guarded(name):
        real = getattr(Path, name)

        def method(self, *arguments, **options):
            is_shared = name == "open" and readable and not _WRITING & set(options.get("mode", "".join(arguments[:1])))
            if path in (self, *arguments) and not is_shared:
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
            return real(self, *arguments, **options)

        return method

    with mock.patch.multiple(Path, **{name: guarded(name) for name in ("open", "replace", "rename", "unlink")}):
        yield

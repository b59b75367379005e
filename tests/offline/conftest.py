import pytest

from tests.support import music


@pytest.fixture(scope="package")
def piece():
    """Samples and boundaries of a piece whose sections are A B C A B."""
    return music.song(music.GROOVE, music.BREAK, music.DROP, music.GROOVE, music.BREAK)


@pytest.fixture(scope="package")
def piece_file(piece, tmp_path_factory):
    return music.write(tmp_path_factory.mktemp("piece") / "piece.flac", piece[0])

"""Tracklists as DJs have them."""

import pytest

from stream_seg.errors import InputError
from stream_seg.labels import Labels, write_labels
from stream_seg.labels.setlist import ListedTrack, read_tracklist
from stream_seg.labels.track_starts import named_sections

TRACKS = [("50 Cent", "In da Club"), ("Röyksopp, Robyn", "Monument - Edit"), ("808 State", "Pacific 202")]
NAMES = [" - ".join(track) for track in TRACKS]
TIMES = [0, 332, 3725]


def lines(form, *columns):
    return "".join(form.format(*row) + "\n" for row in zip(NAMES, *zip(*TRACKS, strict=True), *columns, strict=True))


def nml(*playlists):
    """Each playlist has (track, heard) pairs. The collection is in another order, and the last track has no tags."""
    tags = [f'TITLE="{title}" ARTIST="{artist}"' for artist, title in TRACKS[:2]] + [""]
    tracks = [
        f'<ENTRY {tag}><LOCATION DIR="/:Music/:" FILE="{name}.mp3" VOLUME="C:"></LOCATION></ENTRY>'
        for tag, name in zip(tags, NAMES, strict=True)
    ]
    entry = '<ENTRY><PRIMARYKEY KEY="C:/:Music/:{}.mp3"/><EXTENDEDDATA PLAYEDPUBLIC="{}"/></ENTRY>'
    lists = ["".join(entry.format(NAMES[track], heard) for track, heard in each) for each in playlists]
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<NML VERSION="19"><COLLECTION>{"".join(tracks[::-1])}</COLLECTION>'
        f"<PLAYLISTS>{''.join(f'<NODE><PLAYLIST>{each}</PLAYLIST></NODE>' for each in lists)}</PLAYLISTS></NML>"
    )


CLOCKS, NUMBERS = ["0:00", "5:32", "1:02:05"], [1, 2, 3]
UNTIMED = {
    "plain.txt": lines("{0}"),
    "heading.txt": "Friday at Tresor\n\n" + lines("{1} – {2}") + "\nThanks for listening!\n",
    "numbered.txt": "DJ Unit - Friday\nTracklist:\n" + lines("{3:02}. {0}\nw/ Some - Acapella", NUMBERS),
    "bare.txt": lines("{3} {0}", NUMBERS),
    "bullets.md": "# Friday\n" + lines("- {0}"),
    "lengths.txt": lines("{3}) {0} ({4})", NUMBERS, ["3:13", "4:46", "5:43"]),
    "clock.txt": lines("{3} {0}", ["23:50", "23:56", "00:03"]),
    "cells.csv": lines("{3};{1};{2}", NUMBERS),
    "rekordbox.txt": "#\tArtwork\tTrack Title\tArtist\tBPM\tTime\tLabel\n"
    + lines("{3}\t\t{2}\t{1}\t124.00\t0{3}:30\tZTT", NUMBERS),
    "serato.csv": '"name","artist","start time","end time","playtime","deck"\n"Friday","","5/1/26, 0:00:05","","",""\n'
    + lines('"{2}","{1}","0:0{3}:05","","00:03:00","{3}"', NUMBERS),
    "serato.txt": f"{'name':20}{'artist':20}start time     deck\n{'-' * 59}\n{'5/1/26':40}9:00:00 PM\n{'-' * 59}\n"
    + lines("{2:20}{1:20}9:0{3}:00 PM     {3}", NUMBERS),
    "traktor.csv": "Num.;Title;Artist;Time;Start Time\n" + lines("{3};{2};{1};05:00;2026/5/1 21:0{3}:00", NUMBERS),
    "history.nml": nml([(0, 1), (2, 0), (1, 1), (2, 1)]),
    "unheard.nml": nml([(0, 0), (1, 0), (2, 0)]),
    "traktor.html": "<html><h1>Track List</h1><table>\n<tr><th>Num.</th><th>Title</th><th>Artist</th></tr>"
    + lines('<tr>\n<td>{3}</td><td class="a"><b>{2}</b></td>\n<td>{1}</td></tr>', NUMBERS).replace("ö", "&ouml;")
    + f"</table><p>{'Traktor ' * 600}</p></html>",
    "japanese.txt": "#\tトラックタイトル\tアーティスト\tBPM\n" + lines("{3}\t{2}\t{1}\t124.00", NUMBERS),
    "minutes.txt": lines("[{3}] {0}", ["00", "0?", "??"]),
    "info.m3u8": "#EXTM3U\n" + lines("#EXTINF:300,{0}\nmusic/{3}.mp3", NUMBERS),
    "paths.m3u": lines("C:\\Music\\0{3} {0}.mp3", NUMBERS),
    "files.cue": lines('FILE "{3}.wav" WAVE\nTRACK 0{3} AUDIO\nTITLE "{0}"\nINDEX 01 00:00:00', NUMBERS),
}
TIMED = {
    "times.txt": "Friday\n" + lines("{3} {0}", CLOCKS),
    "brackets.txt": lines("{4}. [{3}] {0}", CLOCKS, NUMBERS),
    "then-numbers.txt": lines("{3} - {4:02} {0}", CLOCKS, NUMBERS),
    "after.txt": lines("{0} - {3}", CLOCKS),
    "audacity.txt": lines("{3:.6f}\t{3:.6f}\t{0}", TIMES),
    "sheet.csv": "My set\n\nTime,Artist,Title\n" + lines('{3},"{1}",{2}', CLOCKS) + ",,Total\n",
    "labels.csv": "start,end,label\n" + lines('{3},{3},"{0}"', TIMES),
    "sheet.cue": 'PERFORMER "DJ"\nFILE "a.wav" WAVE\n'
    + lines('TRACK 0{4} AUDIO\nTITLE "{2}"\nPERFORMER "{1}"\nINDEX 01 {3}', ["0:0:0", "05:32:00", "62:05:00"], NUMBERS),
    "rekordbox.cue": 'REM RECORDED_BY "rekordbox-dj"\nFILE "a.wav" WAVE\n'
    + lines(
        '\tTRACK 0{4} AUDIO\n\t\tTITLE "{2}"\n\t\tPERFORMER "{1}"\n\t\tFILE "C:/{4}.mp3" WAVE\n\t\tINDEX 01 {3}',
        ["00:00:00", "00:05:32", "01:02:05"],
        NUMBERS,
    ),
}


@pytest.fixture
def read(tmp_path):
    def read(text, name="list.txt", **options):
        (tmp_path / name).write_text(text, **{"encoding": "utf-8"} | options)
        return read_tracklist(tmp_path / name)

    return read


@pytest.mark.parametrize("name", UNTIMED | TIMED)
@pytest.mark.parametrize("saved", [{}, {"encoding": "utf-16", "newline": "\r\n"}])
def test_each_form_gives_the_same_tracks(read, name, saved):
    tracks = read((UNTIMED | TIMED)[name], name, **saved)
    assert [track[:2] for track in tracks] == TRACKS
    assert [track.start for track in tracks] == (TIMES if name in TIMED else [None] * 3)


def test_titles_need_no_artist_and_keep_their_numbers_and_quotes(read):
    titles = ["Intro", "1999", "99 Luftballons", '"Heroes"']
    assert [track.name for track in read("\n".join(titles))] == titles
    assert [track.name for track in read("Intro\nA - B\nC - D\nOutro\n")] == ["Intro", "A - B", "C - D", "Outro"]
    assert read('Title\tArtist\n"Heroes" (Live)\tBowie\n')[0].title == '"Heroes" (Live)'


@pytest.mark.parametrize(
    ("starts", "artists"),
    [
        (["1. A", "2. B", "3) C", "04 808 State", "5 50 Cent"], ["A", "B", "C", "808 State", "50 Cent"]),
        (["01 A", "2. B", "3. C"], ["A", "B", "C"]),
        (["1. A", "2. B", "50 Cent", "808 State"], ["A", "B", "50 Cent", "808 State"]),
        (["1. A", "2 Unlimited", "2. 3 Doors Down"], ["A", "2 Unlimited", "3 Doors Down"]),
        (["1 A", "2 B", "3 C", "4. 5 Seconds", "7 D", "50 Cent"], ["A", "B", "C", "5 Seconds", "D", "50 Cent"]),
        (["A", "2 Unlimited", "3 Doors Down", "B"], ["A", "2 Unlimited", "3 Doors Down", "B"]),
        (["50 Cent"], ["50 Cent"]),
    ],
)
def test_a_bare_number_is_the_line_s_only_if_it_goes_on_with_the_count(read, starts, artists):
    assert [track.artist for track in read("".join(f"{start} - Title\n" for start in starts))] == artists


def test_a_playlist_leads_to_its_files(read, tmp_path):
    tracks = read("crate\\a.mp3\nfile://localhost/music/b%20c.mp3\n", "set.m3u")
    assert [track.file for track in tracks] == [tmp_path / "crate" / "a.mp3", tmp_path / "/music/b c.mp3"]


def test_our_own_sheet_is_read_past_99_tracks(tmp_path):
    labels = Labels.from_edges(range(121), [f"A - {number}" for number in range(120)])
    write_labels(tmp_path / "set.cue", labels, audio=tmp_path / "set.flac")
    assert named_sections(read_tracklist(tmp_path / "set.cue"), Labels.from_edges([0, 120])) == labels


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n", "lists 0 tracks"),
        ("A - B\n" * 1001, "1 to 1,000"),
        ("a" * 5000, "4,000 characters in a line"),
        ("0:00 A\n58:00 B\n1:02 C\n", "line 3: .* H:MM:SS"),
        ("Start;Title\n0:00;A\nsoon;B\n", "line 3: expected a time"),
        ('<?xml version="1.0"?>\n<DJ_PLAYLISTS/>', "plain text, CSV or M3U"),
        ('<!DOCTYPE NML [<!ENTITY a "b">]><NML>&a;</NML>', "plain text, CSV or M3U"),
        (nml([(0, 1)], [(1, 1)]), "2 playlists"),
        (nml([(0, 1)])[:-20], "damaged"),
        ("#\t제목\t아티스트\tBPM\n1\tA\tB\t120\n", "call two of them Title and Artist"),
        ("#;Artist;Stück\n1;A;B\n", "no column has the heading Title"),
    ],
    ids=range(11),
)
def test_a_refusal_names_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_given_times_count_and_found_boundaries_fill_the_gaps(read):
    tracks = read("0:20 A\n??:?? B\n10:00 C\n??:?? D\n")
    found = Labels.from_edges([0, 290, 595, 610, 900, 1200])
    assert named_sections(tracks, found) == Labels((0, 290, 600, 900), ("A", "B", "C", "D"), 1200)
    with pytest.raises(InputError, match="no start was found for line 4"):
        named_sections(tracks, Labels.from_edges([0, 290, 1200]))
    with pytest.raises(InputError, match=r"line 3 .* after the recording has ended"):
        named_sections(tracks, Labels.from_edges([0, 290, 500]))
    with pytest.raises(InputError, match="2 tracks, and there are 5 sections"):
        named_sections([ListedTrack("", "A"), ListedTrack("", "B")], found)

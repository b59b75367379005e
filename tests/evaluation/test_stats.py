import json
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.image import imread
from scipy import stats

from stream_seg.errors import InputError
from stream_seg.evaluation.statistics import analyze_scores, anova, connecting_letters
from stream_seg.evaluation.table import read_sheet
from tests.support.programs import refusal, stream_seg

RNG = np.random.default_rng(3)
GENRES = np.array(["jazz", "pop", "$\\rock$"] * 8)
TEMPI = RNG.uniform(80, 160, 24).round(1)
HITS = (RNG.normal(0, 0.05, 24) + np.tile([0.3, 0.32, 0.6], 8) + TEMPI / 1000).round(5)
CLEAN = "song,genre,metre,tempo,hit3_f\n" + "".join(
    f"{n},{GENRES[n]},{3 + n % 2},{TEMPI[n] if n else ''},{HITS[n]}\n" for n in range(24)
)


@pytest.fixture
def sheet(tmp_path):
    def sheet(content):
        (tmp_path / "scores.csv").write_bytes(content.encode())
        return read_sheet(tmp_path / "scores.csv")

    return sheet


def test_the_command_agrees_with_scipy_and_draws_each_factor(sheet, tmp_path):
    path = sheet(CLEAN).path
    printed = json.loads(stream_seg("stats", path, "--json", "--plot", tmp_path / "plots").stdout)
    genre, metre = printed["anovas"]
    (tempo,) = printed["correlations"]
    assert (genre["f"], genre["p"]) == pytest.approx(stats.f_oneway(*(HITS[name == GENRES] for name in set(GENRES))))
    fitted = np.array([HITS[name == GENRES].mean() for name in GENRES])
    assert genre["adjusted_r_squared"] == pytest.approx(1 - ((HITS - fitted) ** 2).sum() / 21 / HITS.var(ddof=1))
    assert [group["letters"] for group in genre["groups"]] == ["A", "B", "B"]
    assert metre["pairs"][0]["p"] == pytest.approx(stats.ttest_ind(HITS[::2], HITS[1::2]).pvalue)
    assert (tempo["n"], tempo["r"], tempo["p"]) == pytest.approx((23, *stats.pearsonr(TEMPI[1:], HITS[1:])))
    for factor in ("genre", "metre", "tempo"):
        assert imread(tmp_path / f"plots/{factor}.png").std() > 0.01
    assert "--force" in refusal("stats", path, "--plot", tmp_path / "plots")


def test_the_table_shows_groups_that_differ(sheet):
    printed = stream_seg("stats", sheet(CLEAN).path).stdout
    assert "hit3_f by genre" in printed
    assert "hit3_f by metre" not in printed
    assert f"{HITS[GENRES == 'jazz'].mean():.4f}" in printed


def test_intervals_use_the_pooled_variance():
    low, high = anova("m", "f", {"a": [1, 2, 3], "b": [10]}).groups[::-1]
    t = 4.302653  # 97.5 % at two degrees of freedom, from tables
    assert (low.low, high.high) == pytest.approx((2 - t / 3**0.5, 10 + t))


@given(st.sets(st.sampled_from(list(combinations("abcdefg", 2)))))
def test_names_share_a_letter_exactly_if_they_do_not_differ(different):
    letters = {name: set(text.split()) for name, text in connecting_letters("abcdefg", list(different)).items()}
    assert all(letters.values())
    assert {(a, b) for a, b in combinations("abcdefg", 2) if not letters[a] & letters[b]} == different


SAVED_AS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "title and empty rows": "\ufeffMy scores,,,,\n,,,,\n" + CLEAN.replace("\n", "\r\n\r\n"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "letter case": CLEAN.replace("22,pop", "22, POP "),
    "a stray full stop": CLEAN.replace("22,pop", "22,pop."),
    "missing as words": CLEAN.replace(",,", ",N/A,"),
    "a last row of means": CLEAN + "Average,,,120,0.5\n",
    "mean and SD": CLEAN + "\nSummary\nMean,,,120,0.5\nSD,,,20,0.1\nExported on Monday\n",
    "more statistics": CLEAN + ",Mittelwert:,,120,0.5\n,Std. Dev.,,20,0.1\nMax,-,-,160,0.9\nN (songs),,24,23,24\n",
    "statistics of all": CLEAN + "Mean,all,,120,0.5\nStDev.S,all,,20,0.1\nM ± SD,,,120 ± 20,0.5 ± 0.1\n",
    "a song that begins with #": CLEAN.replace("\n9,", "\n#9,").replace("\n23,", "\n# 23,"),
    "a song called Mean": CLEAN.replace("\n23,", "\nMean,"),
    "a header as a comment": "# " + CLEAN,
    "two files joined": CLEAN.replace("\n12,", "\nsong,genre,metre,tempo,hit3_f\n12,"),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_users_save_it_gives_the_same_result(sheet, content):
    assert analyze_scores(sheet(content)) == analyze_scores(sheet(CLEAN))


def test_numbers_in_other_spellings(sheet):
    assert sheet('a,b\n"1,234",4:36\n0.5,50 %').numbers("a") == [1234, 0.5]
    assert sheet("a;b\n1.234;4:36\n0,5;50 %").numbers("a") == [1234, 0.5]
    assert sheet("a;b\n1 200;x\n1'300;y\n1.000.000;z").numbers("a") == [1200, 1300, 1e6]
    assert sheet("a;b\n1;4:36\n2;50 %").numbers("b") == [276, 0.5]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_table_as_excel_saves_it(tmp_path, encoding):
    (tmp_path / "songs.csv").write_text("Stück;Größe\r\nJóga;1\r\n", encoding)
    assert read_sheet(tmp_path / "songs.csv").cells("Stück") == ["Jóga"]


def test_an_accent_is_the_same_however_it_is_saved(sheet):
    table = sheet("song,de\u0301cor\n1,caf\u00e9\n2,cafe\u0301")
    assert table.texts(table.require("décor")) == ["café", "café"]


def test_columns_and_their_kinds_can_be_chosen(sheet):
    analysis = analyze_scores(sheet(CLEAN), ["Tempo"], ["HIT3 F"], numbers=["metre"])
    assert [(test.metric, test.factor) for test in analysis.correlations] == [("tempo", "hit3_f"), ("tempo", "metre")]
    assert not analysis.anovas


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no table"),
        ("song,hit3_f\n", "no rows"),
        ("song,a\n1,2", "no column of scores"),
        ("song,hit3_f,Hit3_F\n1,2,3", "2 columns are named"),
        ("song,hit3_f\n1,0.5\n2,0,5", "line 3 has 3 cells"),
        ("song,hit3_f,label\n1,0.5,x\n2,0.6,y", "label: it has too few songs"),
        ('hit3_f,plays\n1,"1,234"\n2,5\n3,6', "line 2, plays: '1,234' may have a decimal comma or thousands"),
        (CLEAN + f"Keskiarvo,,,{TEMPI[1:].mean():.1f},{HITS.mean():.3f}\nHajonta,,,9,0.1", "line 26 holds the means"),
        (CLEAN + f"Mean,,,,{HITS.mean():.3f}\nSkewness,,,,0.1", "line 26 holds the means"),
        (CLEAN.replace(",,", ",fast,"), "line 2, tempo: 'fast' is not a number"),
    ],
    ids=lambda value: value[:25],
)
def test_a_bad_file_is_refused_with_the_cause(sheet, content, cause):
    with pytest.raises(InputError, match=cause):
        analyze_scores(sheet(content))

import subprocess

import pytest

from lipcue.core.errors import LipcueError
from lipcue.data.ctm import Segment
from lipcue.data.textgrid import read_textgrid, write_textgrid

TIERS = {"phones": [Segment("ɔ̃", 0.1, 0.3), Segment('say "a"', 0.5, 0.75)], "words": []}


def test_the_file_is_in_praats_long_form_with_gaps_filled(tmp_path):
    write_textgrid(tmp_path / "a.TextGrid", TIERS, end=1.0)
    lines = [line.strip() for line in (tmp_path / "a.TextGrid").read_text("utf-8").splitlines()]
    assert lines[:2] == ['File type = "ooTextFile"', 'Object class = "TextGrid"']
    labels = [line.removeprefix("text = ") for line in lines if line.startswith("text")]
    assert labels == ['""', '"ɔ̃"', '""', '"say ""a"""', '""', '""']


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_it_reads_back_however_it_was_saved(tmp_path, encoding, newline):
    path = tmp_path / "a.TextGrid"
    write_textgrid(path, TIERS)
    path.write_text(path.read_text("utf-8"), encoding, newline=newline)
    assert read_textgrid(path) == TIERS


def test_overlaps_and_negative_times_are_cut(tmp_path):
    segments = [Segment("a", -0.2, -0.1), Segment("b", -0.1, 0.2), Segment("c", 0.1, 0.4)]
    write_textgrid(tmp_path / "a", {"hand": segments})
    assert read_textgrid(tmp_path / "a") == {"hand": [Segment("b", 0, 0.2), Segment("c", 0.2, 0.4)]}


@pytest.mark.parametrize("content", [b"", b"hello\n", b"\xff\x00\x01", b"[1]"])
def test_another_kind_of_file_is_named(tmp_path, content):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(LipcueError, match=r"not a readable TextGrid|NUL bytes"):
        read_textgrid(tmp_path / "a")


def short_form(*intervals, tier="IntervalTier"):
    head = f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n-1\n2\n<exists>\n1\n"{tier}"\n'
    return head + f'"phones"\n-1 ! 7 "a comment"\n2\n{len(intervals)}\n' + "\n".join(intervals)


ODD_GRIDS = {
    "no last newline": short_form('-1 1 "a"', '1 2 "é"'),
    "exponents": short_form('-1 5e-05 "a"', '5e-05 2E+0 "é"'),
    "negative times": short_form('-1 -0.2 "a"', '-0.2 2 "é"'),
    "an overlap": short_form('-1 1.0000001 "a"', '1 2 "é"'),
    "an interval of no length": short_form('-1 1 "a"', '1 1 ""', '1 2 "é"'),
    "points": short_form('0.5 "a"', '1 "é"', tier="TextTier"),
}


@pytest.mark.parametrize("form", ODD_GRIDS)
@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_it_reads_what_praat_reads(tmp_path, form, encoding):
    (tmp_path / "a").write_text(ODD_GRIDS[form], encoding)
    assert [segment.label for segment in read_textgrid(tmp_path / "a")["phones"]] == ["a", "é"]


@pytest.mark.requires_program("praat")
@pytest.mark.parametrize("form", ["text", "short text"])
def test_it_reads_what_praat_writes(tmp_path, form):
    (tmp_path / "script").write_text(
        'Create TextGrid: -1, 2, "words bell", "bell"\nInsert boundary: 1, 0.00005\n'
        'Set interval text: 1, 2, "ɔ̃ ""a"" ! 3" + newline$ + "b"\nInsert point: 2, 1, "x"\n'
        f'Save as {form} file: "a"\n',
        "utf-8",
    )
    subprocess.run(["praat", "--no-pref-files", "--run", tmp_path / "script"], check=True)
    words, bell = [Segment('ɔ̃ "a" ! 3\nb', 0.00005, 2)], [Segment("x", 1, 1)]
    assert read_textgrid(tmp_path / "a") == {"words": words, "bell": bell}

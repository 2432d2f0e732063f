import re
import subprocess

import pytest

from lipcue.core.files import read_json
from lipcue.data.tables import read_text


def letters(sentence):
    return " ".join(re.findall(r"\w+", sentence.lower().replace("œ", "oe")))


@pytest.mark.slow
def test_french_words_from_real_cueing(corpora, root, tmp_path):
    """Of test, it reads only the sentences that must be gone from the text."""
    recipe = [root / "egs/french/run.sh", "--corpora", corpora, "--work-dir", tmp_path / "my work"]
    subprocess.run([*recipe, "--stop-stage", "2"], check=True)
    subprocess.run([*recipe, "--stage", "4", "--stop-stage", "4", "--sets", "dev"], check=True)
    data = tmp_path / "my work/data"
    score = read_json(tmp_path / "my work/exp/tri_resync/decode_dev/score.json")
    assert score["acc"] > 60
    assert score["oov"] < 2

    def text_of(files):
        return " " + letters(" ".join(file.read_text() for file in files)) + " "

    def found_in(lines, name):
        sentences = (letters(" ".join(said)) for said in read_text(data / name / "text").values())
        return [each for each in sentences if f" {each} " in lines and each.count(" ") > 1]

    source = text_of((corpora / "french/CommonVoice-Data").rglob("*.txt"))
    assert len(found_in(source, "test_words")) > 40
    lines = (
        line for file in data.glob("text/sentences.*") for line in file.read_text().split("\n")
    )
    kept = "".join(f" {letters(line)} \n" for line in lines)
    assert found_in(kept, "test_words") == found_in(kept, "dev_words") == []

"""Whatever a file holds, a reader gives a result or a LipcueError. Seeded, so failures repeat."""

import gzip
import io
import random
import re
import struct

import kaldiio
import numpy as np
import openpyxl
import pytest

from lipcue.cli._parser import parse
from lipcue.cli.training import train_mono
from lipcue.core.errors import LipcueError
from lipcue.corpus.options import CorpusOptions
from lipcue.corpus.transcripts import listed_entries, own_text
from lipcue.data.archive import ArchiveError, read_integers, read_matrix
from lipcue.data.ctm import read_ctm
from lipcue.data.datadir import DataDir
from lipcue.data.htk import read_parameters, read_script
from lipcue.data.landmarks import read_landmarks
from lipcue.data.mlf import read_mlf
from lipcue.data.positions import read_positions
from lipcue.data.textgrid import read_textgrid
from lipcue.data.validate import find_faults, fix, require_readable
from lipcue.jobs.audit import Audit
from lipcue.jobs.slurm_conf import SlurmConf
from lipcue.lang.alphabet import Alphabet
from lipcue.lang.arpa import read_arpa
from lipcue.lang.chart import FRENCH, CueChart
from lipcue.lang.grammar import read_grammar
from lipcue.lang.lang import Lang, LangOptions
from lipcue.lang.language import language_named
from lipcue.lang.user_lexicon import read_lexicon
from lipcue.visemes.table import read_viseme_table

PIECES = [
    *(bytes([byte]) for byte in b"\0\n\r\t \"'\\,;|.-#%*/:[]{}()<>$=!\x1c\x85\xa0\xff"),
    *b"nan inf -1 1e999 0 1.2.3 \\351 \\000 /// \xef\xbb\xbf \xff\xfe \xc2\xb2 \xd9\xa3".split(),
    b"\xc2\xa0", b"\xe2\x80\xa8", b"9" * 5000, b"\xff\xff\xff\x7f", b"null", b"[]",
]  # fmt: skip
ARPA = (
    b"\\data\\\nngram 1=3\n\\1-grams:\n-1 <s> -0.3\n-1 </s>\n-1 a\n\\2-grams:\n-1 <s> a\n\\end\\\n"
)
LANDMARKS = b"time,width,height,lip_x0,lip_y0,lip_z0\n0,9,9,.1,.2,0\n0.04,9,9,,,\n0.08,9,9,1,1,1\n"
TEXTGRID = b'"ooTextFile"\n"TextGrid"\n0\n2\n<exists>\n1\n"IntervalTier"\n"words"\n0 2 1\n0 2 "a"\n'
RECORD = (
    b'{"tool": "t", "command": ["/", "a"], "written_at": "/a/b", "finished": true, "settings": {},'
    b' "outputs": {"text": [1, 2, 3, "d"]}, "inputs": {"/c": {"": [1]}}, "verdicts": {"/a": true},'
    b' "code": {"py.typed": []}, "libraries": {"numpy": "1"}, "before_moves": {"text": ["d"]}}'
)
DATA = {
    "utt2spk": b"a s\nb s\n", "text": b"a x y\nb\n", "segments": b"a r 0 1\nb r 1 -1\n",
    "video.scp": b"r /a/b\n", "utt2offset": b"a 0\nb 1\n", "feats.scp": b"a x:2[0:1]\nb x\n",
    "streams": b"lips 2\n", "frame_shift": b"0.02\n", "skipped_text": b"c x\n",
    ".lipcue/record.json": RECORD,
}  # fmt: skip


def matrix(**options):
    kaldiio.save_mat(content := io.BytesIO(), np.eye(9, 2, dtype=np.float32), **options)
    return content.getvalue()


def workbook():
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["s1", "a"])
    book.save(content)
    return content.getvalue()


def listed(path):
    return listed_entries(path, {"s1", "s2"}, CorpusOptions())


def data_directory(path):
    folder = path.parents[path.suffix == ".json"]
    Audit().outdated(str(folder / "text"))
    find_faults(folder)
    require_readable(folder)
    DataDir(folder).references()
    fix(folder)


READERS = {
    "a.csv": (LANDMARKS, read_landmarks),
    "tips.csv": (b"frame,x,y\n1,,\n2,212.5,340\n", read_positions),
    "a.ctm": (b"u 1 0.1 0.2 a 0.9\n;; b\n", read_ctm),
    "a.mlf": (b'#!MLF!#\n"*/u.lab"\n0 100 \\303\\251 -3.5 w\n"a b"\n///\nc\n.\n', read_mlf),
    "a.TextGrid": (TEXTGRID, read_textgrid),
    "a.list": (b'u=a.list[0,9]\n"a.list"\n', read_script),
    "a.htk": (struct.pack(">iihH4f", 2, 400000, 8, 9, 1, 2, 3, 4), read_parameters),
    "plain.ark": (matrix(), lambda path: read_matrix(str(path))),
    "packed.ark": (matrix(compression_method=2), lambda path: read_matrix(str(path))),
    "text.ark": (b" [ 0 0.5\n 1.5 2 ]\n", lambda path: read_matrix(f"{path}[0:1,0:0]")),
    "ali.ark": (b"\0B\4\1\0\0\0\4\7\0\0\0", lambda path: read_integers(str(path))),
    "a.arpa": (ARPA, read_arpa),
    "a.arpa.gz": (gzip.compress(ARPA, mtime=0), read_arpa),
    "a.gram": (b"/* c */ $v = a | b%B;\n( [ $v ] < a > { b } )", lambda p: read_grammar(p, "ab")),
    "chart.txt": (FRENCH.read_bytes(), CueChart.read),
    "ipa.txt": (b"e^ a\nx;e;o\n", lambda path: Alphabet.read(path, None)),
    "a.dict": (
        b"mot;phon\na(1);0.5 a b\n",
        lambda p: read_lexicon(p, Alphabet.read(None, None), language_named("fr")),
    ),
    "lexiconp.txt": (b"a 0.5 a b\nb 1 b\n", lambda p: Lang.read_dict(p.parent, LangOptions())),
    "visemes.txt": (b"a V1 # c\nb C1\n", lambda p: read_viseme_table(p, Lang.of_phones("ab"))),
    "list.csv": (b'A title\nfile,cuer,set,text\ns1,x,dev,"a, b"\ns2,y,,a, b\n', listed),
    "text": (b"s1 a b\ns2\tc\n", listed),
    "a.xlsx": (workbook(), listed),
    "s1.lab": (b"0 100 a -3.5\n100 200 b\n", lambda path: own_text(path, CorpusOptions())),
    "s1.csv": (b"start,text\n0,a\n", lambda path: own_text(path, CorpusOptions())),
    "slurm.conf": (b"command sbatch\ndefault a=0\noption a=* -x $0\n", SlurmConf.read),
    "a.conf": (
        b"passes=3 # c\n--stream-weights='a=1,b=2'\n",
        lambda path: parse("t", train_mono, ["--config", str(path), "a", "b", "c"]),
    ),
    **{f"data/{name}": (content, data_directory) for name, content in DATA.items()},
}


def damaged(content, chance):
    if chance.random() < 0.05:
        return chance.randbytes(chance.randrange(80))
    for _ in range(chance.choice([1, 1, 2, 5])):
        start, stop = sorted(chance.choices(range(len(content) + 1), k=2))
        tokens = list(re.finditer(rb"[\w.]+", content))
        if tokens and chance.random() < 0.4:
            start, stop = chance.choice(tokens).span()
        elif chance.random() < 0.7:
            stop = start + chance.randrange(2)
        middle = chance.choice([b"", content[start:stop] * 2, chance.randbytes(1), *PIECES])
        content = content[:start] + middle + content[stop:]
    return content


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", READERS)
def test_any_bytes_give_a_result_or_a_clear_error(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data/.lipcue").mkdir(parents=True)
    (content, read), chance, outcomes = READERS[name], random.Random(name), set()
    for _ in range(150):
        for table, clean in DATA.items() if name.startswith("data/") else ():
            (tmp_path / "data" / table).write_bytes(clean)
        (tmp_path / name).write_bytes(damaged(content, chance))
        try:
            read(tmp_path / name)
            outcomes.add("result")
        except LipcueError, ArchiveError:  # the caller of the second knows the line of the scp
            outcomes.add("error")
    assert "result" in outcomes

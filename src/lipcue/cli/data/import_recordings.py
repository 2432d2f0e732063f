"""Make one data directory of videos, from a folder of them and an MLF of their phones.

The folder is read as utils/import_corpus.sh reads it, but nothing is tracked or divided into sets,
and a recording or an entry that lacks the other is only listed. Writes OUT/all, the dict directory
OUT/dict, unused.txt and, if the MLF has times, OUT/times/phones.ctm.
"""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import SkipBad
from lipcue.corpus.corpus import Corpus
from lipcue.corpus.importing import import_videos
from lipcue.corpus.options import CorpusOptions
from lipcue.jobs.stage import Stage


def run(
    video_dir: Annotated[Path, "folder of videos, or of folders of images, at any depth"],
    mlf: Annotated[Path, "phone labels, with or without times"],
    stage: Annotated[Stage, "OUT", "directory to write"],
    *,
    options: CorpusOptions,
    skip_bad: SkipBad = False,
) -> None:
    corpus = Corpus(video_dir, options, mlf)
    corpus.require_sound(skip_bad, skip_unpaired=True)
    import_videos(stage.work, corpus)

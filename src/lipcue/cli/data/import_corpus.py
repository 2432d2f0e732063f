"""Check a folder of recordings and transcripts, and make its sets and its dict directory.

Every fault is listed at once. Writes LOCAL/{train,dev,test,dict}, and in unused.txt each file that
was not used, and why. Videos are listed in LOCAL/videos, and the sets expect their landmarks from
`steps/make_landmarks.sh LOCAL/videos LOCAL/tracked`. With `--chart none` the sets list the videos
themselves, for lipreading. If every video has a voice, wav.scp lists them too.
"""

from pathlib import Path
from typing import Annotated

from lipcue.corpus.importing import import_corpus
from lipcue.corpus.options import CorpusOptions, ImportOptions
from lipcue.data.recordings import RecordingOptions
from lipcue.jobs.stage import Stage


def run(
    folder: Annotated[Path, "videos or landmark files, and their transcripts, at any depth"],
    stage: Annotated[Stage, "LOCAL", "directory to write"],
    *,
    options: CorpusOptions,
    importing: ImportOptions,
    recording_options: RecordingOptions,
) -> None:
    import_corpus(stage, folder, options, importing, recording_options)

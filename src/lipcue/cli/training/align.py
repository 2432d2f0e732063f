"""Align transcripts with features: HMM states in ali.scp, and times in phones.ctm and words.ctm."""

from typing import Annotated

from lipcue.cli._arguments import Data, LangDir, ModelDir
from lipcue.core.options import POSITIVE
from lipcue.hmm.scorer import ALIGNMENT_BEAM
from lipcue.jobs.stage import Stage
from lipcue.system.aligning import Aligner, write_alignments


def run(
    data: Data,
    lang: LangDir,
    model: ModelDir,
    stage: Annotated[Stage, "ALI", "alignment directory to write"],
    *,
    beam: Annotated[float, "pruning beam; it widens if no path ends", POSITIVE] = ALIGNMENT_BEAM,
) -> None:
    write_alignments(stage, Aligner.of(data, lang, model, beam))

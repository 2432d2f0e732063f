"""Export a GMM-HMM for Kaldi's programs: `tree`, a .mdl for each stream, and a lexicon.

`streams` gives each stream's columns for select-feats and its weight, and `delta_opts` the options
for add-deltas. The .mdl files share one transition model. An adapted model also has `resync_opts`,
for a further steps/resync.sh that its features need.
"""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import LangDir, ModelDir
from lipcue.interop.kaldi_dirs import export_kaldi
from lipcue.jobs.stage import Stage
from lipcue.lang.lang import Lang


def run(
    lang: LangDir,
    model: ModelDir,
    stage: Annotated[Stage, "OUT", "directory to write"],
    *,
    ali: Annotated[Path | None, "alignments to write in the model's transition ids"] = None,
) -> None:
    export_kaldi(stage, Lang.read(lang), model, ali)

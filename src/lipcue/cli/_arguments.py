"""Arguments that many tools take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from lipcue.core.options import OR_SHIPPED
from lipcue.jobs.stage import Stage

if TYPE_CHECKING:
    from lipcue.system.gmm_training import Engine

Data = Annotated[Path, "data directory"]
LangDir = Annotated[Path, "lang directory"]
ModelDir = Annotated[Path, "model directory, or french for the shipped model", OR_SHIPPED]
GraphDir = Annotated[Path, "graph directory"]
RunCommands = Annotated[bool, "run the commands in wav.scp; read them first if they are not yours"]
UnitsChoice = Annotated[
    Literal["words", "phones"] | None, "phones are IPA (default: what the model's graph has)"
]
MisfitChoice = Annotated[Literal["refuse", "keep"], "for a recording that the model does not fit"]
CueReaderDir = Annotated[
    Path | None, "from steps/train_cue_reader.sh (default: the one that comes with lipcue)"
]
SkipBad = Annotated[bool, "leave out the recordings at fault, and go on"]
EngineName = Annotated[
    Literal["lipcue", "kaldi"], "whose code trains the model; utils/setup_kaldi.sh sets up Kaldi's"
]
NewData = Annotated[Stage, "OUT_DATA", "data directory to write"]
NewModel = Annotated[Stage, "EXP", "model directory to write"]
NewTransform = Annotated[Stage, "TRANSFORM", "transform directory to write"]


def engine_named(name: EngineName) -> Engine:
    if name == "kaldi":
        from lipcue.interop.kaldi_engine import train_with_kaldi

        return train_with_kaldi
    from lipcue.system.gmm_training import baum_welch

    return baum_welch

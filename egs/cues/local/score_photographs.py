"""Score the hand shapes of photographs named shapeN_*, into photographs.json."""

from pathlib import Path
from typing import Annotated

from lipcue import Annotator, UtteranceError
from lipcue.cli import run_script
from lipcue.core.files import write_json
from lipcue.jobs.stage import Stage


def run(
    reader: Annotated[Path, "from steps/train_cue_reader.sh"],
    folder: Annotated[Path, "of the photographs"],
    stage: Annotated[Stage, "OUT", "directory to write"],
) -> None:
    annotator, wrong, confidences = Annotator(reader=reader), {}, []
    files = sorted(folder.glob("shape[1-8]_*"))
    for file in files:
        try:
            prediction = annotator.pose_in(file)
            shape = prediction.shape
            confidences.append(prediction.confidence)
        except UtteranceError:
            shape = "no hand"
        if not file.name.startswith(f"shape{shape}"):
            wrong[file.stem] = shape
    confidence = round(100 * sum(confidences) / max(len(confidences), 1), 1)
    metrics = {"count": len(files), "wrong": wrong, "confidence": confidence}
    write_json(stage.work / "photographs.json", metrics)


if __name__ == "__main__":
    run_script()

"""What the reader of a page of scores must be told before the scores."""

from collections.abc import Iterator

from lipcue.core.files import read_json, whole_text
from lipcue.data.datadir import read_list
from lipcue.data.tables import read_text
from lipcue.evaluate.selection import EXPLANATION_FILE
from lipcue.evaluate.significance import FEWEST_SENTENCES
from lipcue.jobs.pages import Sources
from lipcue.jobs.record import records_above


def caveats(sources: Sources) -> Iterator[tuple[str, str]]:
    """Yields titles and texts. Ask once the page has taken all that it shows."""
    train = _sentences(sources, "train")
    for name in ("dev", "test"):
        sentences, known = _sentences(sources, name), set(train)
        if shared := sum(sentence in known for sentence in sentences):
            yield (
                "Shared sentences",
                f"{shared} of the {len(sentences)} sentences of {name} are also in train, and so "
                "in any language model. These scores say nothing of new sentences.",
            )
    if small_sets := _list_small_sets(sources):
        yield (
            "Few sentences",
            f"Scores on {', '.join(small_sets)} have no interval, which takes {FEWEST_SENTENCES} "
            "sentences. Differences between systems there may be luck.",
        )
    for line in sources.left_out():
        yield "Out of date", f"Left out: {line}."
    if names := sources.unchecked():
        yield (
            "Unchecked",
            f"No step has a record of {', '.join(names)}, which may be out of date.",
        )


def _list_small_sets(sources: Sources) -> list[str]:
    """Return the name and size of each scored set that is too small for an interval."""
    labels = set()
    for file in sources.list_included_scores():
        utterance_count = read_json(file).get("utterances", FEWEST_SENTENCES)
        if utterance_count < FEWEST_SENTENCES:
            labels.add(f"{file.parent.name.removeprefix('decode_')} ({utterance_count})")
    return sorted(labels)


def read_selection_explanation(sources: Sources) -> str:
    """Return how `exp/best` was chosen, or nothing if no current step chose it."""
    path = sources.work_dir / "exp/best" / EXPLANATION_FILE
    return whole_text(path).strip() if sources.has(path) else ""


def _sentences(sources: Sources, name: str) -> list[tuple[str, ...]]:
    path = sources.work_dir / "data" / name / "text"
    return list(map(tuple, read_text(path).values())) if sources.has(path) else []


def is_simulated(sources: Sources) -> bool:
    """Whether the recordings of dev lie in a folder that one of the simulator's steps wrote."""
    data = sources.work_dir / "data/dev"
    lists = [data / "video.scp", data / "landmarks.scp"]
    sources.consulted(data / "utt2spk")
    firsts = [row.value for scp in lists if scp.exists() for row in [*read_list(scp).values()][:1]]
    return any("simulate" in record.tool for file in firsts for record in records_above(file))

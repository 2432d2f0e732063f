"""A score in the forms that people and scripts read."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from lipcue.core.files import StrPath, write_json, write_lines
from lipcue.data.tables import read_text, write_text
from lipcue.data.transcripts import Transcripts, TranscriptsLike, as_transcripts
from lipcue.evaluate.normalisation import normalise_words
from lipcue.evaluate.scoring import GAP, HYPOTHESIS, REFERENCE, Costs, Score, operation
from lipcue.evaluate.significance import percentage_interval
from lipcue.evaluate.units import TokenProfile, Units, validate_same_units

_GAP_MARK = "***"
_WIDEST_MATRIX = 200  # symbols; `ops.txt` lists the confusions of any vocabulary


def score(
    references: TranscriptsLike,
    hypotheses: StrPath | Transcripts,
    *,
    costs: Costs = "kaldi",
    ignore: Collection[str] = (),
    units: Units | Literal["auto"] = "auto",
) -> Score:
    """Score `hypotheses` against `references`, without the tokens in `ignore`.

    Each is a mapping from ids to tokens, a Kaldi `text` or an MLF; `references` may be a dataset.
    An utterance without a hypothesis counts as all deletions.

    Words are compared after `normalise_words`, and phones exactly. With `units="auto"` the
    references decide which applies, and hypotheses in other units raise `LipcueError`.
    """
    sides = [_drop_tokens(as_transcripts(side), ignore) for side in (references, hypotheses)]
    if units == "auto":
        first, second = (TokenProfile.from_transcripts(side.values()) for side in sides)
        name = "the hypotheses" if isinstance(hypotheses, Mapping) else str(hypotheses)
        hint = "give both in the same symbols, or state the units to score them as they are"
        validate_same_units(first, second, "the references", name, hint)
        units = first.units
    if units == "words":
        ignored_words = {token.casefold() for token in ignore}
        sides = [_drop_tokens(_normalise_transcripts(side), ignored_words) for side in sides]
    return Score.of(sides[REFERENCE], sides[HYPOTHESIS], costs)


def _normalise_transcripts(transcripts: Transcripts) -> Transcripts:
    return {key: normalise_words(tokens) for key, tokens in transcripts.items()}


def _drop_tokens(transcripts: Transcripts, ignore: Collection[str]) -> Transcripts:
    return {
        key: [token for token in tokens if token not in ignore]
        for key, tokens in transcripts.items()
    }


def write_scored(directory: Path, score: Score, **more_figures: Any) -> dict[str, Any]:
    """Writes all that a decode directory holds, and returns its `score.json`."""
    numbers = figures(score) | more_figures
    write_text(directory / "ref.txt", score.side(REFERENCE))
    write_text(directory / "hyp.txt", score.side(HYPOTHESIS))
    write_json(directory / "score.json", numbers)
    write_lines(directory / "wer", summary_lines(score, numbers))
    write_lines(directory / "per_utt.txt", _aligned_lines(score))
    write_lines(directory / "ops.txt", _operation_lines(score))
    if len({symbol for pair in score.confusions for symbol in pair}) <= _WIDEST_MATRIX:
        write_lines(directory / "confusion.txt", _matrix_lines(score))
    return numbers


def read_scored(directory: Path) -> Score:
    return Score.of(read_text(directory / "ref.txt"), read_text(directory / "hyp.txt"))


def read_comparable_scores(directories: Sequence[Path]) -> list[Score]:
    """Read decode directories of one set, normalising their words if their references differ.

    Two lexicons may split the same transcript differently, as when one has a compound name.
    """
    scores = list(map(read_scored, directories))
    if all(other.side(REFERENCE) == scores[0].side(REFERENCE) for other in scores[1:]):
        return scores
    return [score(directory / "ref.txt", directory / "hyp.txt") for directory in directories]


def figures(score: Score) -> dict[str, Any]:
    total, sizes = score.total, score.column("size")
    rights = {"corr": score.column("hits"), "acc": sizes - score.column("errors")}
    intervals = {name: percentage_interval(right, sizes) for name, right in rights.items()}
    return {
        "N": total.size,
        "H": total.hits,
        "S": total.substitutions,
        "D": total.deletions,
        "I": total.insertions,
        "corr": round(total.correctness, 4),
        "acc": round(total.accuracy, 4),
        **{
            f"{name}_interval": ends and [round(end, 2) for end in ends]
            for name, ends in intervals.items()
        },
        "utterances": len(sizes),
        "missing": len(score.missing),
        "costs": score.costs,
    }


def with_interval(numbers: Mapping[str, Any], measure: str, style: str = ".1f") -> str:
    value, ends = f"{numbers[measure]:{style}}", numbers[f"{measure}_interval"]
    return f"{value} ({ends[0]:{style}} to {ends[1]:{style}})" if ends else value


def p_text(p_value: float) -> str:
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def headline(numbers: dict[str, Any]) -> str:
    line = f"Corr {numbers['corr']:.2f}, Acc {numbers['acc']:.2f}"
    if ends := numbers["acc_interval"]:
        line += " (95%: {:.1f} to {:.1f})".format(*ends)
    if "oov" in numbers:
        line += f", {numbers['acc_with_homophones']:.2f} with homophones, OOV {numbers['oov']:.2f}"
    if "confidence" in numbers:
        line += f", confidence {numbers['confidence']:.1f} with {numbers['right']:.1f} right"
    return line


def summary_lines(score: Score, numbers: dict[str, Any]) -> list[str]:
    """HResults' lines, then compute-wer's, from one alignment."""
    total, count = score.total, len(score.alignments)
    wrong = int((score.column("errors") > 0).sum())
    return [
        f"SENT: %Correct={100 - 100 * wrong / count:.2f} [H={count - wrong}, S={wrong}, N={count}]",
        f"WORD: %Corr={total.correctness:.2f}, Acc={total.accuracy:.2f} [H={total.hits}, "
        f"D={total.deletions}, S={total.substitutions}, I={total.insertions}, N={total.size}]",
        f"%WER {100 * total.errors / total.size:.2f} [ {total.errors} / {total.size}, "
        f"{total.insertions} ins, {total.deletions} del, {total.substitutions} sub ]"
        + (" [PARTIAL]" if score.missing else ""),
        f"%SER {100 * wrong / count:.2f} [ {wrong} / {count} ]",
        f"Scored {count} sentences, {len(score.missing)} not present in hyp.",
        f"{headline(numbers)}, with {score.costs} costs",
    ]


def _aligned_lines(score: Score) -> Iterator[str]:
    for key, pairs in score.alignments.items():
        columns = [(pair[0] or _GAP_MARK, pair[1] or _GAP_MARK, operation(pair)) for pair in pairs]
        for row, title in enumerate(("ref", "hyp", "op ")):
            cells = (column[row].ljust(max(map(len, column))) for column in columns)
            yield " ".join([key, title, *cells]).rstrip()
        yield " ".join([key, "#csid", *map(str, _csid(score, key))])


def _csid(score: Score, key: str) -> tuple[int, ...]:
    counts = score.by_utterance[key]
    return counts.hits, counts.substitutions, counts.insertions, counts.deletions


def _operation_lines(score: Score) -> Iterator[str]:
    for (said, heard), count in score.confusions.most_common():
        yield f"{operation((said, heard))} {said or _GAP_MARK} {heard or _GAP_MARK} {count}"


def _matrix_lines(score: Score) -> Iterator[str]:
    """A row for each reference symbol, and a column for each recognised one."""
    names = [*sorted({symbol for pair in score.confusions for symbol in pair} - {GAP}), GAP]
    rows = [["ref\\hyp", *names[:-1], "<del>"]]
    rows += [[said or "<ins>", *(str(score.confusions[said, h]) for h in names)] for said in names]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield " ".join(map(str.rjust, row, widths, strict=True))

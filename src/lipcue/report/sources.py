"""The files that a report is made from. A finished recipe asks this, so it imports nothing slow."""

from pathlib import Path

SCORES = "exp/*/decode*/score.json"
TRUE_POSITIONS = "true_positions"  # a work directory inside, for the second half of Fig. 6
SPLITS = "exp/*/splits.json"
SHIFTS = "exp/*/shifts.json"
LEADS = "data/*/leads.json"
CUES = "exp/*/cues.json"
VISEMES = "exp/*/visemes.json"
CURVES = ("exp/*/curve.json", "exp/*/[!.]*/curve.json")


def find(work_dir: Path, *patterns: str) -> list[Path]:
    return sorted(file for pattern in patterns for file in work_dir.glob(pattern))


def all_sources(work_dir: Path) -> list[Path]:
    scores = (SCORES, f"{TRUE_POSITIONS}/{SCORES}")
    return find(work_dir, *scores, SPLITS, SHIFTS, LEADS, CUES, VISEMES, *CURVES)

"""The report's figures."""

import base64
import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from lipcue.report.sentences import Shifted

BEFORE, AFTER, ACCENT = "#98a2ad", "#1f66b3", "#d1600f"
_WIDTH = 9.6  # inches, which is the page's width
_LONGEST_DRAWN = 12.0  # seconds of a sentence
_CURVES_ACROSS = 4
_LETTERS_ACROSS = 90
STYLE: Any = {
    "axes.prop_cycle": f"cycler(color={[AFTER, ACCENT, '#2e8b57', '#8a4fa3']})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "legend.frameon": False,
    "svg.hashsalt": "lipcue",  # so that the same results give the same page
    "text.parse_math": False,  # a phone may be spelt with $
}
Numbers = Mapping[str, Any]


def styled() -> Any:
    """The context in which figures are made and saved."""
    return matplotlib.rc_context(STYLE)


def as_url(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Type"]))
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def resync_bars(scores: Mapping[str, Numbers], pairs: Sequence[tuple[str, str]]) -> Figure:
    figure = Figure((_WIDTH, 3.2))
    panels = figure.subplots(1, 2, sharey=True)
    for axes, measure, title in zip(panels, ("corr", "acc"), ("Corr", "Acc"), strict=True):
        for side, (label, colour) in enumerate([("raw", BEFORE), ("resynchronised", AFTER)]):
            rows = [scores[pair[side]] for pair in pairs]
            values = np.array([row[measure] for row in rows])
            ends = [row[f"{measure}_interval"] for row in rows]
            reach = np.abs(np.array(ends).T - values) if all(ends) else None
            places = np.arange(len(pairs)) + 0.38 * (side - 0.5)
            bars = axes.bar(places, values, 0.36, yerr=reach, color=colour, label=label, capsize=2)
            axes.bar_label(bars, fmt="%.1f", padding=2)
        names = [f"{raw}\n{twin}" for raw, twin in pairs]
        axes.set_xticks(range(len(pairs)), names, size=min(9, 32 / len(pairs)))
        axes.set(title=f"{title} (%)", ymargin=0.1)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def shift_curves(measured: Mapping[str, Mapping[str, Numbers]]) -> Figure:
    """A panel for each stream, with a curve for each cuer or experiment."""
    names = sorted({stream for curves in measured.values() for stream in curves})
    figure = Figure((_WIDTH, 2.8 + 0.2 * len(measured)))
    for axes, stream in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        for source, curves in measured.items():
            curve = curves[stream]
            interval = " (95%: {} to {})".format(*curve["interval"]) if "interval" in curve else ""
            label = f"{source}: {curve['peak']} ms{interval}"
            [line] = axes.plot(curve["leads"], curve["scores"], ".-", label=label)
            axes.axvline(curve["peak"], color=line.get_color(), linestyle="--", linewidth=1)
        axes.set(title=stream, xlabel="Assumed lead (ms)", ylabel="Held-out frames right (%)")
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.22))
    return figure


def confidence_curves(decodes: Mapping[str, Numbers]) -> Figure:
    """A panel for each decode. Each point is a tenth of the scale, as large as it has words."""
    rows = math.ceil(len(decodes) / _CURVES_ACROSS)
    figure = Figure((_WIDTH, 2.5 * rows))
    for place, (name, numbers) in enumerate(decodes.items(), 1):
        axes = figure.add_subplot(rows, _CURVES_ACROSS, place)
        confidences, rights, counts = np.array(numbers["confidence_curve"]).T
        axes.plot([0, 100], [0, 100], "--", color=BEFORE, linewidth=1)
        axes.plot(confidences, rights, linewidth=1)
        axes.scatter(confidences, rights, 6 + 150 * counts / counts.sum(), clip_on=False)
        means = f"confidence {numbers['confidence']:.0f}, right {numbers['right']:.0f}"
        axes.set(title=f"{name}\n{means}", xlim=(0, 100), ylim=(0, 100), xlabel="Confidence (%)")
        axes.set_ylabel("" if (place - 1) % _CURVES_ACROSS else "Right (%)")
    return figure


def training_curves(curves: Mapping[str, Sequence[Numbers]]) -> Figure:
    rows = math.ceil(len(curves) / _CURVES_ACROSS)
    figure = Figure((_WIDTH, 1.9 * rows))
    for place, (name, curve) in enumerate(curves.items(), 1):
        axes, epochs = figure.add_subplot(rows, _CURVES_ACROSS, place), [p["epoch"] for p in curve]
        axes.plot(epochs, [point["loss"] for point in curve], marker="" if curve[1:] else ".")
        axes.locator_params(nbins=4)
        axes.locator_params("x", integer=True)
        axes.set_title(name)
        if tested := [point for point in curve if "dev_accuracy" in point]:
            right = axes.twinx()
            right.plot([p["epoch"] for p in tested], [p["dev_accuracy"] for p in tested], ACCENT)
            right.locator_params("y", nbins=4)
            right.tick_params(colors=ACCENT)
    return figure


def streams(sentence: Shifted) -> Figure:
    """The first dimension of each stream: after PCA, the one that moves most."""
    before, after = sentence.before, sentence.after
    start = sentence.phones[0].start
    phones = [phone for phone in sentence.phones if phone.start < start + _LONGEST_DRAWN]
    figure = Figure((_WIDTH, 0.8 + 0.9 * len(after.streams)))
    panels = figure.subplots(len(after.streams), sharex=True, squeeze=False)[:, 0]
    for axes, (name, stream) in zip(panels, after.streams.items(), strict=True):
        for phone in phones[::2]:
            axes.axvspan(phone.start, phone.end, color="#eef1f5", linewidth=0)
        raw = before.streams[name][:, 0]
        axes.plot(before.times, raw, "--", color=BEFORE, label="as recorded")
        axes.plot(after.times, stream[:, 0], color=AFTER, label="resynchronised")
        # Raising and lowering the hand would dwarf its cues.
        cueing = after.between(phones[0].end, phones[-1].start).streams[name][:, 0]
        if len(cueing) and (margin := 0.15 * np.ptp(cueing)):
            axes.set_ylim(cueing.min() - margin, cueing.max() + margin)
        axes.set(ylabel=name, yticks=[], xlim=(start - 0.25, phones[-1].end + 0.1))
    above = panels[0].get_xaxis_transform()
    letter, free = (phones[-1].end - start) / _LETTERS_ACROSS, -math.inf
    for phone in phones:  # a label with no room goes on a line above
        middle, half = (phone.start + phone.end) / 2, letter * (len(phone.label) + 0.4) / 2
        height, free = (1.06, middle + half) if middle - half > free else (1.26, free)
        panels[0].text(middle, height, phone.label, transform=above, ha="center", size=10)
    panels[-1].set_xlabel("Time in the recording (s)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="lower right", ncols=2, borderpad=0)
    return figure

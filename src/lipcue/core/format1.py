"""The migration from format 1. No other code knows what that format held.

Format 1 named each class by its module, wrapped one scorer in another, and left its constants in
the code. The values here are that release's, and must never follow today's defaults.
"""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

Description = dict[str, Any]  # a dataclass as `core.storage` describes it

_NAMES = {
    "data.landmarks.UntimedFiles": "untimed_files",
    "data.streams.Layout": "layout",
    "features.audio.SoundFrontEnd": "mfcc",
    "features.audio.SoundtrackFrontEnd": "soundtrack_mfcc",
    "features.chain.Chain": "chain",
    "features.cue_front_end.CueFrontEnd": "cues",
    "features.cues.CueOptions": "cue_options",
    "features.mouth.MouthFrontEnd": "mouth",
    "features.mouth.MouthOptions": "mouth_options",
    "features.projection.Affine": "affine",
    "features.projection.Projection": "projection",
    "features.regions.RegionFrontEnd": "regions",
    "features.regions.RegionOptions": "region_options",
    "features.resync.Resync": "resync",
    "features.selection.Selection": "selection",
    "hmm.decoder.DecodingGraph": "decoding_graph",
    "hmm.gmm.GmmHmm": "gmm_hmm",
    "hmm.graph.Graph": "graph",
    "hmm.mixtures.Mixtures": "mixtures",
    "hmm.topology.Topology": "topology",
    "hmm.topology.Tree": "tree",
    "lang.chart.CueChart": "cue_chart",
    "lang.lang.Lang": "lang",
    "lang.lang.LangOptions": "lang_options",
    "nnet.mouth.MouthScorer": "mouth_network",
    "nnet.mouth_options.MouthNetworkOptions": "mouth_network_options",
    "nnet.mouth_options.VisemeNetworkOptions": "viseme_network_options",
    "nnet.options.Architecture": "conv",
    "nnet.sequence_scorer.SequenceScorer": "sequence_ensemble",
    "nnet.tandem.Tandem": "tandem",
    "nnet.viseme_network.VisemeNetwork": "viseme_network",
}
_DELAYED, _HYBRID = "system.adaptation.Delayed", "nnet.viseme_hybrid.VisemeHybrid"
_SCORERS = ("gmm_hmm", "mouth_network", "sequence_ensemble", "viseme_network")
_RENAMED_FIELDS = {
    "mixtures": {"spread": "data_variance"},
    "sequence_ensemble": {"members": "ensemble"},
    "tree": {"members": "questions"},
    "viseme_network": {"spread": "deviation"},
}
_RENAMED_LAYERS = {
    "mouth_network": ("parameters", "upsample"),
    "sequence_ensemble": ("ensemble", "deviation"),
    "tandem": ("weights", "deviation"),
}  # the field that holds the weights, and the new name of the layer `spread`
_SMALLEST_PICTURE = 16  # pixels a side


def _described(name: str, /, **fields: Any) -> Description:
    return {"name": name, "version": 1, "fields": fields}


_MFCC = _described(
    "mfcc_settings", cepstra=13, mel_bins=23, frame_length=25.0, frame_shift=10.0, dither=1.0
)
_LANDMARK_TRACKING = _described(
    "landmark_tracking", face_threshold=0.5, palm_threshold=0.3, hand_presence=0.5, face_square=1.5,
    found_palm_square=2.6, followed_palm_square=2.0, searched=5.0, cueing_reach=1.6, closer_by=0.5,
    past_the_middle=0.5, memory=0.13, watch=0.05, second_look=0.2,
)  # fmt: skip
_HEAD_TRACKING = _described(
    "head_tracking", darkest_skin=[30, 135, 70], lightest_skin=[255, 185, 130], smallest_face=0.06,
    brow_height=0.55, brow_width=0.75, patch=32, margin=6, same_face=0.5,
)  # fmt: skip
_BACKGROUND_TRACKING = _described(
    "background_tracking", view_depth=0.5, view_width=4.0, view_pixels=128, cheek_height=0.35,
    cheek_width=0.6, skin_tolerance=[0.16, 0.07], memory=1.0, threshold=0.16, smallest_hand=0.1,
    fingertip_length=0.05,
)  # fmt: skip
_CONSTANTS: dict[str, dict[str, Description]] = {
    "cues": {
        "geometry": _described(
            "cue_geometry",
            outer_lip=[61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146],  # noqa: E501
            inner_lip=[78, 81, 82, 13, 312, 311, 308, 324, 317, 14, 87, 95],
            face_sides=[234, 454],
            finger_out=1.45,
        ),
        "tracking": _LANDMARK_TRACKING,
    },
    "regions": {
        "geometry": _described(
            "region_geometry", lip_region=0.6, hand_region=1.3, tip_to_hand=0.5, flat=4.0
        ),
        "tracking": _described(
            "region_tracking", mesh=_LANDMARK_TRACKING, head=_HEAD_TRACKING, hand=_BACKGROUND_TRACKING  # noqa: E501
        ),
    },
    "mouth": {
        "geometry": _described("mouth_geometry", region=0.62, steadying=0.08, flat=4.0),
        "tracking": _LANDMARK_TRACKING,
    },
    "mfcc": {"settings": _MFCC},
    "soundtrack_mfcc": {"settings": _MFCC},
    "tandem": {"windows": _described("tandem_windows", spacing=40, joint_context=320)},
}  # fmt: skip


def upgraded(description: Description) -> Any:
    """The value of a file of any version, described as today."""
    value = description["value"]
    if description["version"] != 1:
        return value
    kind = value.get("class") if isinstance(value, dict) else None
    if kind in (_DELAYED, _HYBRID) or _NAMES.get(str(kind)) in _SCORERS:
        return {"mapping": [list(pair) for pair in _model_parts(value).items()]}
    return _upgraded(value)


def pictures(last_link: Description, names: Sequence[str], widths: Sequence[int]) -> list[str]:
    """The picture streams of a data directory that declares none, given its last chain file."""
    return _square_streams(names, widths) if last_link.get("version") == 1 else []


def upgraded_record(stored: dict[str, Any], directory: str) -> dict[str, Any]:
    """A step's record. Its files are still its tool's. It lists no code, so the step runs again."""
    command = list(stored["command"])
    last = os.path.normpath(Path(command[0], command[-1])) if command else directory
    is_output = Path(last).name == Path(directory).name  # an option may come last
    return {
        "tool": stored["settings"].get("tool", "lipcue report"),
        "command": command,
        "written_at": last if is_output else directory,
        "outputs": {name: state or [] for name, state in stored["outputs"].items()},
        "finished": stored["finished"],
    }


def _model_parts(scorer: Description) -> dict[str, Any]:
    """What a wrapper added to its scorer is now a part of the model, beside the scorer."""
    fields = scorer["fields"]
    if scorer["class"] == _DELAYED:
        return _model_parts(fields["inner"]) | {"adaptation": _upgraded(fields["extra"])}
    if scorer["class"] == _HYBRID:
        own = {name: _upgraded(fields[name]) for name in ("network", "choices")}
        return _model_parts(fields["hmm"]) | {"relabeller": _described("viseme_relabeller", **own)}
    return {"scorer": _upgraded(scorer)}


def _upgraded(value: Any) -> Any:
    match value:
        case list():
            return [_upgraded(item) for item in value]
        case {"mapping": pairs}:
            return {"mapping": _upgraded(pairs)}
        case {"class": old_name, "fields": fields}:
            return _upgraded_class(_NAMES[old_name], fields)
    return value


def _upgraded_class(name: str, stored: dict[str, Any]) -> Description:
    renamed = _RENAMED_FIELDS.get(name, {})
    fields = {renamed.get(field, field): _upgraded(item) for field, item in stored.items()}
    fields |= _CONSTANTS.get(name, {})
    if name == "layout":
        fields["pictures"] = _square_streams(fields["names"], fields["widths"])
    if name == "regions":  # a folder of the machine that it was trained on
        fields["true_positions"] = fields["options"]["fields"].pop("positions") is not None
    if name in _RENAMED_LAYERS:
        field, layer = _RENAMED_LAYERS[name]
        for weights in fields[field] if isinstance(fields[field], list) else [fields[field]]:
            for pair in weights["mapping"]:
                pair[0] = pair[0].replace("spread", layer)
    return _described(name, **fields)


def _square_streams(names: Sequence[str], widths: Sequence[int]) -> list[str]:
    """Format 1 took any wide stream of a square width for a picture."""
    return [
        name
        for name, width in zip(names, widths, strict=True)
        if math.isqrt(width) ** 2 == width >= _SMALLEST_PICTURE**2
    ]

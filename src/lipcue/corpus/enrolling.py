"""Enrols a speaker from a directory of recordings, after checking them against the transcripts."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import StrPath, symbols
from lipcue.corpus.corpus import Corpus
from lipcue.corpus.options import CorpusOptions
from lipcue.data.landmarks import UntimedFiles
from lipcue.data.recordings import RecordingOptions
from lipcue.features.making import extract_features
from lipcue.features.people import People
from lipcue.jobs.workers import Workers
from lipcue.lang.lang import prepare_lang
from lipcue.lang.language import language_named
from lipcue.lang.lexicon import Phones
from lipcue.lang.writing import as_in_lexicon
from lipcue.system.adaptation import Adapting
from lipcue.system.decoding import with_a_graph
from lipcue.system.enrolment import Enrolment, EnrolmentOutcome, enrol_speaker
from lipcue.system.model import ModelLike
from lipcue.system.transcript_check import (
    Mismatch,
    MismatchReason,
    find_mismatches,
    report_mismatches,
)


def enrol(
    model: ModelLike,
    folder: StrPath,
    options: CorpusOptions = CorpusOptions(),
    recordings: RecordingOptions | None = None,
    *,
    untimed: UntimedFiles | None = None,
    skip_bad: bool = False,
    check_transcripts: bool = True,
    check_speaker: bool = True,
    workers: Workers | None = None,
) -> Enrolment:
    """Adapt `model` to the speaker in `folder`, a directory with the layout of a corpus.

    `check_transcripts` excludes recordings that do not match their transcripts, and `check_speaker`
    those of other speakers. If over a third are excluded, it raises `LipcueError`, unless
    `skip_bad`. The result has the weights and calibration of `model` unless held-out sentences
    show a gain.
    """
    parent, workers = with_a_graph(model, None), workers or Workers()
    corpus = Corpus(Path(folder), options, model_lang=parent.vocabulary)
    if not corpus.folder.recordings:
        hint = "it should hold videos, or landmark files with columns such as lip_x0"
        raise LipcueError(fault(corpus.folder.root, None, "no recordings", hint))
    if not corpus.has_transcripts:
        return Enrolment(parent, EnrolmentOutcome.NO_TRANSCRIPTS)

    # Speakers record only part of a list of sentences, and transcribe only some recordings.
    corpus.require_sound(skip_bad, skip_unpaired=True)
    paired_ids = corpus.utterances.keys() - corpus.failures().keys()
    corpus.finish(workers.scratch, paired_ids)
    paths = {utterance_id: corpus.utterances[utterance_id].path for utterance_id in paired_ids}

    recording_options = (recordings or RecordingOptions()).with_default_image_fps(paths.values())
    if untimed:
        merged = untimed.with_defaults(recording_options.untimed)
        recording_options = replace(recording_options, untimed=merged)
    front_end = parent.chain.front_end.with_recording_options(recording_options)
    parent = replace(parent, chain=parent.chain.reading_as(front_end))
    data = extract_features(corpus.dataset(paired_ids), parent.chain, recording_options)

    # A CTC network learns the speaker's leads through its weights.
    lang = prepare_lang(workers.scratch / "dict")
    adapting = Adapting.of(data, lang, parent, leads=not parent.scorer.topology.is_ctc)
    reasons = _check_recordings(adapting, corpus, paths, skip_bad, check_transcripts, check_speaker)
    training_ids = [name for name in adapting.usable_ids if name not in reasons]
    reasons |= data.reasons_skipped() | adapting.unusable_reasons
    excluded = {
        str(paths[name]): reason.removeprefix(f"{paths[name]}: ")
        for name, reason in sorted(reasons.items())
    }
    return replace(enrol_speaker(parent, adapting, training_ids, workers), excluded=excluded)


def _check_recordings(
    adapting: Adapting,
    corpus: Corpus,
    paths: Mapping[str, Path],
    skip_bad: bool,
    check_transcripts: bool,
    check_speaker: bool,
) -> dict[str, str]:
    """Report the usable recordings that fail a check, and return the reasons by utterance id."""
    model, data, usable_ids = adapting.model, adapting.data, adapting.usable_ids
    mismatches: dict[str, Mismatch] = {}
    if check_speaker and not (model.people and model.people.are_centred):
        normaliser = People.of(data, usable_ids)
        outliers = normaliser.detect_other_speakers(list(map(data.features, usable_ids)))
        mismatches = {
            utterance_id: Mismatch(MismatchReason.OTHER_SPEAKER)
            for utterance_id, is_outlier in zip(usable_ids, outliers, strict=True)
            if is_outlier
        }
    speaker_ids = [name for name in usable_ids if name not in mismatches]
    unpaired_phones = _collect_unpaired_phones(adapting, corpus, speaker_ids)
    mismatches |= find_mismatches(
        model,
        adapting.lang,
        data,
        speaker_ids,
        unpaired_phones,
        check_transcripts=check_transcripts,
    )

    def get_name(utterance_id: str) -> str:
        return corpus.utterances[utterance_id].name if utterance_id in paths else utterance_id

    reasons = {name: mismatches[name].format_reason(get_name) for name in sorted(mismatches)}
    report_mismatches(
        {str(paths[name]): reason for name, reason in reasons.items()},
        len(usable_ids),
        "to enrol on the others, pass --skip-bad true (if the transcripts are correct, "
        "--check-transcripts false)",
        allow_many=skip_bad,
    )
    return reasons


def _collect_unpaired_phones(
    adapting: Adapting, corpus: Corpus, checked_ids: list[str]
) -> dict[str, Phones]:
    """Return the phones of the transcripts that have no recording among `checked_ids`, by name.

    They only identify a misnamed recording, so words without a pronunciation are omitted.
    """
    transcripts, vocabulary = adapting.data.references(), adapting.model.vocabulary
    lang = vocabulary if adapting.lang.language and vocabulary.language else adapting.lang
    unpaired = {
        name: as_in_lexicon(transcripts[name], lang)
        for name in sorted(transcripts.keys() - set(checked_ids))
    }
    language = language_named(lang.language) if lang.language else None
    for entry in corpus.unpaired_entries:
        text = entry.text or ""
        unpaired[entry.name] = language.divided(text, lang.lexicon) if language else symbols(text)
    return {
        name: lang.phones_of([word for word in words if lang.can_say([word])])
        for name, words in unpaired.items()
    }

"""Subtitle segmentation and output, as FFmpeg reads it."""

import html
import io
import random
from itertools import pairwise

import av
import pytest

from lipcue.data.ctm import Segment
from lipcue.data.plain_text import read_plain_text
from lipcue.data.subtitles import SubtitleWriter

WORDS = "le la de un et jardin tomates aujourd'hui l' qu' mûres a anticonstitutionnellement été"


def format_file(subtitle_format, *sentences):
    writer = SubtitleWriter(subtitle_format)
    lines = writer.header_lines + [line for s in sentences for line in writer.format_words(s)]
    return "".join(f"{line}\n" for line in lines)


def demux_subtitles(content):
    """Return `(start_seconds, end_seconds, lines)` for each subtitle."""
    with av.open(io.BytesIO(content.encode())) as container:
        return [
            (p.pts * p.time_base, (p.pts + p.duration) * p.time_base, bytes(p).decode().split("\n"))
            for p in container.demux()
            if p.size
        ]


def make_words(text, start=0.0, word_seconds=0.3):
    return [
        Segment(label, start + index * word_seconds, start + (index + 1) * word_seconds)
        for index, label in enumerate(text.split())
    ]


def make_random_sentences(rng):
    sentences, time = [], rng.uniform(0, 4000)
    for _ in range(rng.randint(1, 4)):
        sentences.append([])
        for label in [*rng.choices(WORDS.split(), k=rng.randint(0, 40)), "fin"]:
            duration = rng.uniform(0.05, 0.9)
            sentences[-1].append(Segment(label, time, time + duration))
            time += duration + rng.choice([0, 0, 0, 0, rng.uniform(0, 1)])
        time += rng.uniform(1.6, 5)
    return sentences


@pytest.mark.parametrize("subtitle_format", ["srt", "vtt"])
def test_random_words_give_subtitles_within_the_limits(subtitle_format):
    rng = random.Random(0)
    for _ in range(60):
        sentences = make_random_sentences(rng)
        words = [word for sentence in sentences for word in sentence]
        content = format_file(subtitle_format, words)
        assert format_file(subtitle_format, *sentences) == content
        subtitles = demux_subtitles(content)
        assert all(first[1] <= second[0] for first, second in pairwise(subtitles))
        remaining_words = iter(words)
        for start, end, lines in subtitles:
            assert 5 / 6 <= end - start <= 7
            assert len(lines) == 1 + (len(" ".join(lines)) > 42)
            assert all(len(line) <= 42 and not line.endswith("'") for line in lines)
            subtitle_words = [next(remaining_words) for _ in " ".join(lines).split()]
            assert [word.label for word in subtitle_words] == " ".join(lines).split()
            assert start == pytest.approx(subtitle_words[0].start, abs=1e-3)
            assert end >= subtitle_words[-1].end - 1e-3
            assert len(subtitle_words) > 1 or subtitle_words in sentences
        assert next(remaining_words, None) is None


def test_sentence_over_one_line_is_balanced_and_keeps_articles_with_their_nouns():
    words = make_words("nous allons regarder le jardin de notre voisine")
    [(_, _, lines)] = demux_subtitles(format_file("srt", words))
    assert lines == ["nous allons regarder", "le jardin de notre voisine"]


def test_short_sentences_that_arrive_separately_do_not_overlap():
    content = format_file("srt", make_words("oui", -0.1), make_words("non", 0.4))
    times = [(float(start), float(end)) for start, end, _ in demux_subtitles(content)]
    assert times == [(0, 0.834), (0.834, 1.668)]
    assert [block.split()[0] for block in content.strip().split("\n\n")] == ["1", "2"]


def test_long_unrecognised_span_is_marked_throughout():
    subtitles = demux_subtitles(format_file("vtt", [Segment("[?]", 2, 20)]))
    assert subtitles == [(2, 8, ["[?]"]), (8, 14, ["[?]"]), (14, 20, ["[?]"])]


def test_markup_in_words_stays_text():
    words = make_words(r"<i> R&D {\an8} --> a\Nb")
    [(_, _, srt_lines)] = demux_subtitles(format_file("srt", words))
    assert srt_lines == [r"‹i› R&D (\an8) --› a⧵Nb"]
    [(_, _, [vtt_line])] = demux_subtitles(format_file("vtt", words))
    assert not {"<", ">"} & set(vtt_line)
    assert html.unescape(vtt_line) == r"<i> R&D {\an8} --> a⧵Nb"


@pytest.mark.parametrize("subtitle_format", ["srt", "vtt"])
def test_written_subtitles_are_read_back_as_their_sentences(tmp_path, subtitle_format):
    sentences = ["Émilie arrose " + "les tomates du jardin " * 6 + "aujourd'hui", "R&D"]
    path = tmp_path / f"a.{subtitle_format}"
    path.write_text(format_file(subtitle_format, *map(make_words, sentences, (0, 20), strict=True)))
    assert read_plain_text(path) == [f"{sentence}\n" for sentence in sentences]

"""What each sound does to the lips and to the spectrum, roughly and in any language."""

import numpy as np

from lipcue.core.arrays import Floats
from lipcue.lang.phonetics import plain_ipa

# Opening and width of the lips; loudness, voicing and hiss. In deviations from a sentence's mean.
_ALIKE = {
    "a æ ʌ aɪ": (1.2, 0.4, 1.0, 0.6, -0.5),
    "ɑ aʊ": (0.9, 0.1, 1.0, 0.6, -0.6),
    "ɛ ɛ̃ œ̃": (0.9, 0.6, 0.9, 0.6, -0.5),
    "e eɪ ɪ": (0.5, 0.8, 0.8, 0.7, -0.3),
    "i": (0.3, 0.9, 0.4, 0.7, 0.0),
    "ɔ œ ɑ̃ ɒ ɔɪ": (0.5, -0.6, 0.8, 0.7, -0.8),
    "ə ɝ ɚ ɜ ʊ": (0.0, -0.7, 0.7, 0.7, -0.7),
    "o ɔ̃ u oʊ": (-0.4, -1.3, 0.6, 0.8, -0.9),
    "y ø": (-0.4, -1.3, 0.6, 0.8, -0.4),
    "w ɥ ɹ hw": (-0.6, -1.2, 0.2, 0.6, -0.8),
    "j": (0.3, 0.6, 0.2, 0.5, 0.1),
    "l": (0.4, 0.2, 0.2, 0.6, -0.4),
    "n ɲ ŋ": (0.1, 0.3, 0.1, 0.8, -0.8),
    "m": (-1.5, 0.0, 0.1, 0.8, -0.9),
    "b": (-1.5, 0.0, -0.7, 0.5, -0.6),
    "p": (-1.5, 0.0, -1.5, -1.0, 0.1),
    "v": (-0.9, 0.2, -0.6, 0.3, 0.2),
    "f": (-0.9, 0.2, -1.2, -1.4, 1.2),
    "d ð": (0.0, 0.3, -0.5, 0.4, -0.1),
    "t θ": (0.0, 0.3, -1.1, -1.2, 1.0),
    "z": (-0.1, 0.4, -0.3, 0.0, 1.1),
    "s": (-0.1, 0.4, -0.4, -1.5, 2.0),
    "ʒ dʒ": (0.3, -0.6, 0.0, -0.2, 1.2),
    "ʃ tʃ": (0.3, -0.6, 0.0, -1.5, 1.8),
    "g": (0.3, 0.2, -0.5, 0.4, -0.3),
    "k h": (0.3, 0.2, -1.2, -1.1, 0.5),
    "ʁ": (0.4, 0.1, -0.5, -0.6, 0.1),
}
_OF_SOUND = {sound: row for sounds, row in _ALIKE.items() for sound in sounds.split()}


def articulation_of(sound: str, is_vowel: bool) -> Floats:
    """A sound that is not listed counts as a plain vowel or consonant."""
    return np.array(_OF_SOUND.get(plain_ipa(sound), _OF_SOUND["ɛ" if is_vowel else "d"]))

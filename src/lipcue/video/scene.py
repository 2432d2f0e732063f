"""Everyone in view, and which of them is cueing or talking."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lipcue.core.arrays import Floats, plane
from lipcue.data.frames import Frame
from lipcue.data.landmarks import FINGERTIPS
from lipcue.data.recordings import Side
from lipcue.video.detectors import detect_faces, get_face_search_rois, upright_turn
from lipcue.video.face import face_of, read_detected, read_mesh, square_to_read
from lipcue.video.hand_selection import HandObservation
from lipcue.video.hand_tracker import HandTracker
from lipcue.video.settings import LandmarkTracking
from lipcue.video.square import Square

_UPPER_LIP, _LOWER_LIP = 13, 14
_WRIST, _POINTING_TIPS = 0, [8, 12]
_LEANING = 0.4  # face widths by which a cueing hand's wrist is further out than its fingertip
_SILENT = 0.4  # what cueing counts for while the lips are still
_CUEING_RANGE = 1.2  # face widths from the mouth, within which a fingertip counts as cueing
_HAND_JITTER = 0.3  # face widths a second
_SYLLABLE, _TALKING, _LIP_JITTER = 0.2, 0.02, 0.003  # seconds; face widths of the mouth's opening
_RIVAL_FACTOR, _RIVAL_MARGIN = 1.5, 0.02  # how much more activity takes the attention away
_SAME_FACE, _SAME_PLACE = 0.5, 1.5  # face widths: two readings of one face; a face that returns
_TILE_SEARCH_INTERVAL_SECONDS = 2.0  # while a face is in view, but nobody is active
_MIN_ACTIVITY_SECONDS = 0.05
_SMALL_FACE_IMAGE_FRACTION = 1 / 16  # the whole-image detection misses narrower faces
_REDETECTION_ROI_FACE_WIDTHS = 6.0


class Points(NamedTuple):
    """One person in one frame, in pixels."""

    mesh: Floats | None = None
    hand: Floats | None = None  # the cueing hand, according to the frames so far
    hand_observations: Sequence[HandObservation] = ()


@dataclass(eq=False)
class Person:
    to_read: Square  # where the mesh looks next
    face: Square
    follow_hand: HandTracker | None  # none in lipreading
    seen: float = 0.0
    points: Points = Points()
    activity: float = 0.0  # recent seconds of cueing, or of talking
    _usual_opening: float | None = None

    def apart_from(self, place: complex) -> float:
        return abs(self.face.offset_of(place))

    def note_activity(self, before: Points, elapsed: float, memory: float) -> None:
        share = self._talking(elapsed)
        if self.follow_hand:
            share = self._cueing(before, elapsed) * (_SILENT + (1 - _SILENT) * share)
        self.activity = self.activity * math.exp(-elapsed / memory) + share * elapsed

    def _cueing(self, before: Points, elapsed: float) -> float:
        """Fingers that move near the mouth, and point in towards it.

        So a hand that props up a chin does not count, nor one that passes before a neighbour.
        """
        mesh, hand, _ = self.points
        if mesh is None or hand is None or before.hand is None:
            return 0.0
        now, earlier = (
            plane(each - mesh[_UPPER_LIP]) / self.face.across for each in (hand, before.hand)
        )
        tip = max(now[_POINTING_TIPS], key=lambda tip: abs(tip - now[_WRIST]))
        inward = (abs(now[_WRIST].real) - abs(tip.real)) / _LEANING
        speed = np.abs(now - earlier)[list(FINGERTIPS)].max() / elapsed
        return _share(_CUEING_RANGE - abs(tip)) * _share(inward) * _share(speed - _HAND_JITTER)

    def _talking(self, elapsed: float) -> float:
        if (mesh := self.points.mesh) is None:
            return 0.0
        opening = abs(complex(plane(mesh[_UPPER_LIP] - mesh[_LOWER_LIP])) / self.face.across)
        usual = opening if self._usual_opening is None else self._usual_opening
        self._usual_opening = usual + (opening - usual) * min(elapsed / _SYLLABLE, 1)
        return _share((abs(opening - usual) - _LIP_JITTER) / _TALKING)


class Scene:
    """Reads each face where it last was. The detector runs if one is lost, and now and then."""

    def __init__(self, hand_side: Side | None, settings: LandmarkTracking) -> None:
        """With no `hand_side`, it looks for no hands."""
        self._hand_side, self._settings = hand_side, settings
        self._people: list[Person] = []
        self._turn = complex(1)  # from the picture's rightward to the faces'
        self._time, self._looked = -np.inf, -np.inf
        self._last_tile_search_time = -np.inf

    def __call__(self, frame: Frame) -> dict[Person, Points]:
        """Those who are in view, or were a moment ago."""
        before = {person: person.points for person in self._people}
        self._read_faces(frame)
        is_due = frame.time - self._looked >= self._settings.look_around
        if is_due or not self._people or self._busiest().points.mesh is None:
            self._look_around(frame, is_due)
        self._forget(frame.time)
        self._read_hands(frame)
        for person in before.keys() & self._people:
            person.note_activity(before[person], frame.time - self._time, self._settings.attention)
        self._time = frame.time
        return {person: person.points for person in self._people}

    def _busiest(self) -> Person:
        return max(self._people, key=lambda person: person.activity)

    def _in_view(self) -> list[Person]:
        return [person for person in self._people if person.points.mesh is not None]

    def _is_taken(self, place: complex) -> bool:
        return any(person.apart_from(place) < _SAME_FACE for person in self._in_view())

    def _read_faces(self, frame: Frame) -> None:
        readings = []
        for person in self._people:
            person.points = Points()
            if (mesh := read_mesh(frame.image, person.to_read)) is not None:
                readings.append((person.apart_from(face_of(mesh).centre), person, mesh))
        # Where a face is hidden, its mesh may slide onto a neighbour's, which moved less.
        for _, person, mesh in sorted(readings, key=lambda reading: reading[0]):
            if not self._is_taken(face_of(mesh).centre):
                self._place(person, mesh, frame.time)

    def _look_around(self, frame: Frame, is_due: bool) -> None:
        settings = self._settings
        squares = detect_faces(frame.image, settings, self._turn)
        if (squares or is_due) and not self._in_view():
            turn, self._turn = self._turn, upright_turn(frame.image, settings, self._turn)
            if turn != self._turn:
                squares = detect_faces(frame.image, settings, self._turn)
        if is_due:
            self._looked = frame.time
        self._add_detections(frame, squares)
        for roi in self._select_small_face_rois(frame, is_due):
            self._add_detections(frame, detect_faces(frame.image, settings, self._turn, roi))

    def _select_small_face_rois(self, frame: Frame, is_due: bool) -> list[Square]:
        """Return the regions to search for faces too small for detection in the whole image.

        These are tiles of the image, periodically and only while no visible person is active, and
        otherwise the surroundings of each small face that has just been lost.
        """
        visible_people = self._in_view()
        interval = _TILE_SEARCH_INTERVAL_SECONDS if visible_people else 0
        if (
            is_due
            and frame.time - self._last_tile_search_time >= interval
            and all(person.activity < _MIN_ACTIVITY_SECONDS for person in visible_people)
        ):
            self._last_tile_search_time = frame.time
            return get_face_search_rois(frame.size)
        return [
            Square(person.face.centre, _REDETECTION_ROI_FACE_WIDTHS * abs(person.face.across))
            for person in self._people
            if person.points.mesh is None
            and abs(person.face.across) < _SMALL_FACE_IMAGE_FRACTION * max(frame.size)
        ]

    def _add_detections(self, frame: Frame, face_rois: list[Square]) -> None:
        """Assign each face in `face_rois` that is not yet tracked to a lost or new person."""
        for roi in face_rois:
            if not self._is_taken(roi.centre):
                mesh = read_detected(frame.image, roi, self._settings)
                if mesh is not None and not self._is_taken(face_of(mesh).centre):
                    self._place(self._owner_of(face_of(mesh)), mesh, frame.time)

    def _owner_of(self, face: Square) -> Person:
        """Someone who was lost near there, or anywhere if they were alone; or else a newcomer."""
        lost = [person for person in self._people if person.points.mesh is None]
        nearest = min(lost, key=lambda person: person.apart_from(face.centre), default=None)
        if nearest and (len(self._people) == 1 or nearest.apart_from(face.centre) < _SAME_PLACE):
            return nearest
        follow_hand = HandTracker(self._hand_side, self._settings) if self._hand_side else None
        self._people.append(Person(face, face, follow_hand))
        return self._people[-1]

    def _place(self, person: Person, mesh: Floats, time: float) -> None:
        person.to_read, person.face = square_to_read(mesh, self._settings), face_of(mesh)
        person.points, person.seen = Points(mesh), time

    def _forget(self, time: float) -> None:
        recent = [each for each in self._people if time - each.seen <= self._settings.longest_loss]
        self._people = recent if recent or not self._people else [self._busiest()]

    def _read_hands(self, frame: Frame) -> None:
        for person in self._people:
            if person.follow_hand:
                others = [other.face for other in self._people if other is not person]
                is_bystander = _outdoes(self._busiest(), person)
                observations, selected = person.follow_hand.track_frame(
                    frame, person.face, others, is_bystander
                )
                hand = selected.points if selected else None
                person.points = Points(person.points.mesh, hand, observations)


def attended(people: list[Person], whose: Side, so_far: Person | None) -> Person:
    """Whom to read among these. It stays with `so_far` until another is clearly busier."""
    if whose != "auto":
        side = min if whose == "left" else max
        return side(people, key=lambda person: (person.face.centre / people[0].face.across).real)
    busiest = max(people, key=lambda person: (person.activity, abs(person.face.across)))
    return so_far if so_far in people and not _outdoes(busiest, so_far) else busiest


def _outdoes(rival: Person, person: Person) -> bool:
    return rival.activity > _RIVAL_FACTOR * person.activity + _RIVAL_MARGIN


def _share(value: float) -> float:
    return min(max(float(value), 0.0), 1.0)

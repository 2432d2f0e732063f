"""Clips of real pixels with a known hand path: photographs of hands moved over GRID's talker.

The talker gets a drawn chest and sleeve, because Holistic finds a hand by way of the body's pose.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from lipcue.core.arrays import plane
from lipcue.data.frames import Frame
from lipcue.data.landmarks import FACE_SIDES, OUTER_LIP
from lipcue.video.overlay import draw_line
from lipcue.video.reader import read_frames
from lipcue.video.square import Square
from lipcue.video.tracker import TrackerOptions, track_frames
from lipcue.video.writer import write_video

PEOPLE = 4
WIDTH, HEIGHT, ZOOM = 1280, 720, 1.5
# In face widths from the mouth: side, cheekbone, the mouth's corner, chin, throat.
PLACES = np.array([-0.95 - 0.2j, -0.3 - 0.42j, -0.2, 0.28j, 0.7j])
REST, SHOULDER = -1.0 + 3.2j, -1.0 + 1.0j
PHOTO_LENGTH = 1.7  # face widths, from the cut forearm to the fingertip
SECONDS, CUE_SECONDS, MOVING_SHARE = 3.0, 0.24, 0.5
SHUTTER = np.linspace(-0.25, 0.25, 7)  # open for half of each frame


@dataclass(frozen=True)
class Clip:
    path: Path
    fps: int
    fingertips: np.ndarray  # x + iy in pixels
    shapes: np.ndarray  # 0 to 7
    in_view: np.ndarray  # the whole hand is in the picture
    out_of_view: np.ndarray  # none of it is
    face_width: float


def build_clips(corpora, folder, per_hand):
    """Each person's clips in turn. Half are at 25 fps and half at 50, and a third are mirrored."""
    folder.mkdir(parents=True, exist_ok=True)
    talkers = sorted(corpora.glob("grid/s1/l*.mp4"))[::3]
    return [
        build_clip(
            folder / f"clip{index:02}.mp4",
            talkers[index],
            sorted(corpora.glob(f"hands/hand{index // per_hand + 1}_*.png")),
            fps=(25, 50)[index % 2],
            seed=index,
            mirrored=index % 3 == 2,
        )
        for index in range(PEOPLE * per_hand)
    ]


def build_clip(path, talker, photos, fps, seed, mirrored=False):
    """`photos` are one person's eight shapes."""
    rng = np.random.default_rng(seed)
    backdrops = [_widen(frame.image) for frame in read_frames(talker)]
    head = head_in(backdrops[0])
    width = abs(head.across)
    hands = [_load(photo) for photo in photos]
    cues = round(SECONDS / CUE_SECONDS) + 1
    targets = head.centre + width * np.array([REST, *rng.choice(PLACES, cues - 3), REST, REST])
    turns = np.radians(rng.uniform(-60, -30, cues))
    shapes = np.concatenate([rng.permutation(8), rng.permutation(8)])

    def pose(time):
        cue, phase = divmod(max(time, 0) / CUE_SECONDS, 1)
        share = np.clip((phase - 1 + MOVING_SHARE) / MOVING_SHARE, 0, 1)
        at = cue + share * share * (3 - 2 * share)
        tip, turn = (np.interp(at, np.arange(cues), values) for values in (targets, turns))
        return tip, np.exp(1j * turn), shapes[round(at)]

    def frames():
        for time in times:
            image = backdrops[min(int(time * 25), len(backdrops) - 1)].copy()
            tip, direction, shape = pose(time)
            cuff = tip - PHOTO_LENGTH * width * direction + 0.1j * width * direction
            elbow = cuff - 0.9 * width * direction + 0.3j * width
            arm = np.array([head.centre + SHOULDER * width, elbow, cuff])
            draw_line(image, arm, (62, 92, 112), 0.45 * width)
            exposures = [pose(time + moment / fps)[:2] for moment in SHUTTER]
            _paste(image, *hands[shape], exposures, width)
            yield Frame(time, np.ascontiguousarray(image[:, ::-1]) if mirrored else image)

    times = np.arange(round(SECONDS * fps)) / fps
    write_video(path, frames())
    tips, _, shown = map(np.array, zip(*map(pose, times), strict=True))
    if mirrored:
        tips = WIDTH - tips.conj()
    return Clip(path, fps, tips, shown, tips.imag < HEIGHT - 1.2 * width, tips.imag > HEIGHT, width)


def head_in(image):
    """A level square on the mouth, as wide as the face."""
    [found] = track_frames([Frame(0, image)], TrackerOptions(face_only=True))
    left, right, *lips = plane(found.face_points(FACE_SIDES + OUTER_LIP)[0, :, :2] * found.size)
    return Square(np.mean(lips), abs(right - left))


def _widen(image):
    image = cv2.resize(image, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_CUBIC)[6:-4, 6:-6]
    side, below = (WIDTH - image.shape[1]) // 2, HEIGHT - len(image)
    image = cv2.copyMakeBorder(image, 0, 0, side, side, cv2.BORDER_REPLICATE)
    chest = np.repeat(cv2.blur(image[-1:], (31, 1)), below, axis=0)
    chest[:, side + 30 : -side - 30] = 70, 100, 118
    return np.vstack([image, chest])


def _load(photo):
    """The picture with its colours times their opacity, and the pointing fingertip in it."""
    image = cv2.cvtColor(cv2.imread(str(photo), cv2.IMREAD_UNCHANGED), cv2.COLOR_BGRA2RGBA)
    rows, columns = np.nonzero(image[..., 3] > 127)
    if photo.stem.endswith("8"):  # two fingers apart, and the lower one points
        lower = rows > rows[columns > 0.85 * columns.max()].mean()
        rows, columns = rows[lower], columns[lower]
    end = columns >= columns.max() - 2
    image = image.astype(np.float32)
    image[..., :3] *= image[..., 3:] / 255
    return image, complex(columns.max(), rows[end].mean())


def _paste(image, photo, photo_tip, exposures, face_width):
    scale = PHOTO_LENGTH * face_width / photo.shape[1]
    middle = exposures[len(exposures) // 2][0]
    left, top = int(middle.real - 2 * face_width), max(0, int(middle.imag - face_width))
    window = image[top : top + int(3.2 * face_width), left : left + int(2.8 * face_width)]
    if not window.size:
        return
    blurred = np.zeros((*window.shape[:2], 4), np.float32)
    for tip, direction in exposures:
        step = scale * direction
        shift = tip - complex(left, top) - step * photo_tip
        matrix = np.array([[step.real, -step.imag, shift.real], [step.imag, step.real, shift.imag]])
        blurred += cv2.warpAffine(photo, matrix, window.shape[1::-1]) / len(exposures)
    window[:] = (window * (1 - blurred[..., 3:] / 255) + blurred[..., :3]).clip(0, 255)

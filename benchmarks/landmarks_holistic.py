"""MediaPipe Holistic on clips. It runs in an environment of its own: see landmarks.py."""

import sys

import cv2
import mediapipe
import numpy as np


def points(found, count):
    return np.array([(p.x, p.y) for p in found.landmark]) if found else np.full((count, 2), np.nan)


for clip in sys.argv[1:]:
    video, faces, hands = cv2.VideoCapture(clip), [], []
    with mediapipe.solutions.holistic.Holistic() as holistic:
        while (image := video.read()[1]) is not None:
            result = holistic.process(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))
            faces.append(points(result.face_landmarks, 468))
            hands.append(points(result.right_hand_landmarks or result.left_hand_landmarks, 21))
    np.savez(f"{clip}.holistic.npz", face=faces, hand=hands)

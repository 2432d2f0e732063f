"""Check MediaPipe's models, and print their directory.

They are installed with lipcue, so nothing is downloaded. If $LIPCUE_MODELS names another directory,
they are copied there.
"""

from lipcue.video.models import fetch_models


def run() -> None:
    print(fetch_models())

"""Print French sentences to record for `lipcue enrol`, as a table of transcripts.

Save it in the folder as text.tsv, and name each video as it says: s01.mp4, s02.mp4 and so on. The
first ten cover every hand shape and position, and the first twenty every phone.
"""

from lipcue.lang.french import enrolment_sentences


def run() -> None:
    print("name\ttext")
    for number, sentence in enumerate(enrolment_sentences(), 1):
        print(f"s{number:02}\t{sentence}")

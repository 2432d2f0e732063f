import numpy as np
import toys

from lipcue.evaluate.tuning import tune
from lipcue.hmm.decoder import DecodingGraph, SearchOptions

MODEL = toys.random_model(np.random.default_rng(0))
GRAPH = DecodingGraph(None, toys.LANG, MODEL.topology)


def counter(errors):
    return lambda _, candidates: np.array([errors(options) for options in candidates])


def test_tuning_finds_the_valley_and_not_a_lone_lucky_point():
    def errors(options):
        lucky = options.insertion_penalty == -2 and options.lm_weight == round(MODEL.lm_weight, 3)
        return [19 if lucky else 20 + 4 * abs(options.insertion_penalty - 1)]

    assert tune(MODEL, GRAPH, SearchOptions(), counter(errors), False).insertion_penalty == 1


def test_stream_weights_change_only_for_a_gain_beyond_chance():
    def weights_for(gains):
        errors = counter(
            lambda o: 9 - np.array(gains) * ((o.stream_weights or {}).get("left", 1) < 0.6)
        )
        return tune(MODEL, GRAPH, SearchOptions(), errors, True).stream_weights

    assert weights_for([3, -2, 0, 0]) is None
    assert weights_for([1, 1, 1, 1])["left"] < 0.6

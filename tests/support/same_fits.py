import numpy as np


def assert_same(left, right):
    assert left.draws.keys() == right.draws.keys()
    for name, values in left.draws.items():
        assert np.array_equal(values, right.draws[name]), name
    assert left.annotations.mentions.equals(right.annotations.mentions)
    assert left.annotations.themed.equals(right.annotations.themed)
    assert left.record.topics == right.record.topics

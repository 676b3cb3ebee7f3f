import numpy as np
import pytest

from support.encoders import cosines, plain_vectors, random_texts, rounded_to_bytes, write_tiny_encoder
from whystars.engine.meaning import products
from whystars.engine.meaning.encoder import open_encoder
from whystars.engine.meaning.source import DEFAULT_ENCODER, published_files

TEXTS = ["", *random_texts(200, longest=36)]
REAL_TEXTS = [
    "The room was dirty.",
    "Das Zimmer war schmutzig.",
    "部屋が汚かった。",
    "We could not have asked for kinder staff, and the breakfast by the pool was the best part of the whole week :)",
]


@pytest.mark.parametrize("config", [{}, {"model_type": "xlm-roberta", "pad_token_id": 1}, {"num_attention_heads": 1}])
def test_vectors_are_those_of_a_plain_forward_pass(tmp_path, cache, config):
    folder = write_tiny_encoder(tmp_path / "tiny", **config)
    vectors, expected = open_encoder(folder).encode(TEXTS), plain_vectors(folder, TEXTS)
    assert vectors.dtype == np.float32
    assert np.abs(vectors - expected).max() < 0.08
    # In a network this narrow, rounding alone brings the cosine below 0.999, so the reference is rounded too.
    rounded = plain_vectors(folder, TEXTS, rounded_to_bytes)
    assert cosines(vectors - rounded.mean(0), rounded - rounded.mean(0)).min() > 0.999


def test_the_default_encoder_matches_floating_point_and_crosses_languages():
    encoder = open_encoder()
    vectors = encoder.encode(REAL_TEXTS)
    folder = published_files(DEFAULT_ENCODER, lambda done, stage: None)
    assert cosines(vectors, plain_vectors(folder, REAL_TEXTS)).min() > 0.999
    german, japanese, other = cosines(vectors[:1], vectors[1:])
    assert min(german, japanese) > 0.9 > 0.4 > other
    assert np.array_equal(encoder.encode([*TEXTS[:30], *REAL_TEXTS[::-1]], threads=2)[:-5:-1], vectors)


def test_a_vector_is_the_same_alone_in_any_batch_and_on_any_threads(tiny):
    alone = np.concatenate([tiny.encode([text]) for text in TEXTS])
    order = np.random.default_rng(0).integers(len(TEXTS), size=500)
    for threads in (1, 3):
        assert np.array_equal(tiny.encode([TEXTS[at] for at in order], threads), alone[order])


def test_the_largest_products_are_exact():
    matrix, _ = products.to_bytes(np.random.default_rng(0).choice([-1.0, 0.0, 0.99, 1.0], (96, 48)))
    rows, found = np.full((7, 96), 255, np.uint8), np.empty((7, 48), np.int32)
    products.ByteMatrix(products.product_model(matrix)).multiply(rows, found)
    assert np.array_equal(found, rows.astype(int) @ matrix)


def test_a_long_text_is_cut_and_repeats_are_encoded_once(tiny):
    assert np.array_equal(tiny.encode(["room " * 1_000_000]), tiny.encode(["room " * 38]))
    assert tiny.encode([]).shape == (0, 32)
    batches_done = []
    tiny.encode(["the room"] * 5000, progress=lambda done, stage: batches_done.append(done))
    assert batches_done == [1]

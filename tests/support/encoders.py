"""A tiny BERT with random weights, and a plain NumPy forward pass to check any encoder against."""

import json

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

WORDS = "the room staff bed pool breakfast was very not clean dirty kind rude cold warm and das zimmer war sauber"


def write_tiny_encoder(folder, seed=0, **config):
    random, width = np.random.default_rng(seed), 32
    vocabulary = {token: number for number, token in enumerate(["[UNK]", "[CLS]", "[SEP]", *WORDS.split()])}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing([{"ids": [1]}, {"seq": "A"}, {"ids": [2]}])
    tables = {"word": len(vocabulary), "position": 40, "token_type": 2}
    weights = {f"embeddings.{name}_embeddings.weight": random.normal(size=(n, width)) for name, n in tables.items()}
    matrices = {
        f"attention.{name}": (width, width) for name in ("self.query", "self.key", "self.value", "output.dense")
    }
    matrices |= {"intermediate.dense": (2 * width, width), "output.dense": (width, 2 * width)}
    norms = ["embeddings"]
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        for name, shape in matrices.items():
            weights[f"{layer}.{name}.weight"] = random.normal(0, 0.15, shape)
            weights[f"{layer}.{name}.bias"] = random.normal(0, 0.2, shape[0])
    for name in norms:
        weights[f"{name}.LayerNorm.weight"] = random.normal(1, 0.2, width)
        weights[f"{name}.LayerNorm.bias"] = random.normal(0, 0.2, width)
    usual = {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12, "pad_token_id": 0}
    usual |= {"num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 40}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(usual | config))
    tokenizer.save(str(folder / "tokenizer.json"))
    save_file({name: value.astype(np.float32) for name, value in weights.items()}, folder / "model.safetensors")
    return folder


def rounded_to_bytes(inputs, matrix):
    """Each token's inputs rounded to 256 levels over their range, and each output's weights to 255 around zero.

    The weights' range also holds the sum of each pair of neighbours.
    """
    low, step = inputs.min(1, keepdims=True), np.ptp(inputs, axis=1, keepdims=True) / 255
    unit = np.abs(np.hstack([matrix, matrix[:, ::2] + matrix[:, 1::2]])).max(1, keepdims=True) / 127
    return low + step * np.rint((inputs - low) / step), unit * np.rint(matrix / unit)


def plain_vectors(folder, texts, rounding=lambda inputs, matrix: (inputs, matrix)):
    """Devlin et al. (2019), in floating point and one text at a time."""
    config, weights = json.loads((folder / "config.json").read_text()), load_file(folder / "model.safetensors")
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    heads = config["num_attention_heads"]
    first = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1

    def dense(x, name):
        x, matrix = rounding(x, weights[f"{name}.weight"])
        return x @ matrix.T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + config["layer_norm_eps"])
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    def vector(ids):
        rows = {"word": ids, "position": first + np.arange(len(ids)), "token_type": 0}
        x = norm(sum(weights[f"embeddings.{name}_embeddings.weight"][at] for name, at in rows.items()), "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])):
            query, key, value = (
                dense(x, f"{layer}.attention.self.{part}").reshape(len(x), heads, -1).swapaxes(0, 1)
                for part in ("query", "key", "value")
            )
            attended = (softmax(query @ key.mT / key.shape[2] ** 0.5, axis=2) @ value).swapaxes(0, 1).reshape(x.shape)
            x = norm(x + dense(attended, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
            wide = dense(x, f"{layer}.intermediate.dense")
            x = norm(x + dense(wide * (1 + erf(wide / 2**0.5)) / 2, f"{layer}.output.dense"), f"{layer}.output")
        return x.mean(0)

    return np.array([vector(tokenizer.encode(text, padding=None).ids) for text in texts])


def random_texts(count, longest=8, seed=0):
    """Of the tiny encoder's English words."""
    random, words = np.random.default_rng(seed), WORDS.partition(" das ")[0].split()
    return [" ".join(random.choice(words, length)) for length in random.integers(1, longest + 1, count)]


def cosines(first, second):
    return (first * second).sum(1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)

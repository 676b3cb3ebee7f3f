"""A fitted topic model as a labeller."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.arrays import Arrays
from ..text.corpus import Corpus, encode
from ..text.labelling import Labels, SplitTexts, TopicLabels
from ..text.tokens import Tokens
from ..text.vocabulary import Vocabulary
from .base import Inference, Model


@dataclass(frozen=True)
class TopicLabeller:
    model: type[Model]
    vocabulary: Vocabulary
    parameters: Arrays

    @cached_property
    def _tables(self) -> Arrays:
        return self.model.inference_tables(self.parameters) | {"seed_topic": self.vocabulary.seed_topic}

    def infer(self, tokens: Tokens) -> tuple[Corpus, Inference]:
        corpus = encode(tokens, self.vocabulary, self.model.unit)
        return corpus, self.model.infer(corpus, self.parameters, self._tables)

    def label(self, texts: SplitTexts, so_far: Labels) -> Labels:
        corpus, inference = self.infer(texts.tokens)
        predicted = so_far.predicted if inference.predicted is None else inference.predicted.astype(np.float32)
        topics = TopicLabels(corpus, inference.mention, np.asarray(inference.share, np.float32))
        return replace(so_far, topics=topics, predicted=predicted)

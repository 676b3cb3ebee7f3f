"""Times sentence-transformers and BERTopic, at their defaults, on a JSON list of sentences from standard input.

They need other versions of some libraries than whystars does, so this runs in an environment of its own. Importing them
and loading the model are not counted.
"""

import json
import sys
import time

from bertopic import BERTopic
from sentence_transformers import SentenceTransformer

sentences, model = json.load(sys.stdin), SentenceTransformer(sys.argv[1], device="cpu")
began = time.perf_counter()
vectors = model.encode(sentences)
encoded = time.perf_counter()
BERTopic(embedding_model=model, language="multilingual").fit(sentences, vectors)
print(json.dumps({"sentence-transformers": encoded - began, "BERTopic": time.perf_counter() - began}))

"""Texts as vectors of their meaning: a pretrained sentence encoder, and a fast student of it."""

import os

# onnxruntime reports its use to Microsoft unless this is set before it is imported. The hub's client reads the other.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

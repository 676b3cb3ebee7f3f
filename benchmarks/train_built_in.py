"""Works out the default encoder's shipped models again, after a change to the examples or to how they are fitted.

Name `polarity`, `themes` or `watch` to work out only that one.
"""

import shutil
import sys

from whystars.engine.core.machine import usable_cores
from whystars.engine.meaning.built_in import SHIPPED
from whystars.engine.meaning.encoder import open_encoder
from whystars.engine.meaning.polarity import polarity_model
from whystars.engine.meaning.search.watch import watch_model
from whystars.engine.meaning.theme_space import theme_space

MODELS = {"polarity": polarity_model, "themes": theme_space, "watch": lambda encoder, _: watch_model(encoder)}

if __name__ == "__main__":
    encoder = open_encoder()
    for name in sys.argv[1:] or MODELS:
        for old in [*SHIPPED.glob(f"{name}-*"), *encoder.folder.glob(f"{name}-*")]:
            old.unlink()
        MODELS[name](encoder, usable_cores())
        for new in encoder.folder.glob(f"{name}-*"):
            print(shutil.move(new, SHIPPED))

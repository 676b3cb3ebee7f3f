"""Works out the default encoder's polarity model again, after a change to the examples or to how it is fitted."""

import shutil

from whystars.engine.core.machine import usable_cores
from whystars.engine.meaning.built_in import SHIPPED
from whystars.engine.meaning.encoder import open_encoder
from whystars.engine.meaning.polarity import polarity_model

if __name__ == "__main__":
    encoder = open_encoder()
    for old in [*SHIPPED.glob("polarity-*"), *encoder.folder.glob("polarity-*")]:
        old.unlink()
    polarity_model(encoder, usable_cores())
    for new in encoder.folder.glob("polarity-*"):
        print(shutil.move(new, SHIPPED))

"""Writes a backup, a saved model of synthetic reviews and some of its scores into a new folder, for later commits.

Those are of a fit from words alone. The subfolder `encoder` gets a saved model that reads for meaning, and its scores.

Run `PYTHONPATH=tests python tests/service/earlier/write.py tests/service/earlier/NAME` before a release.
"""

import io
import json
import lzma
import sys
import tempfile
from pathlib import Path

from sqlalchemy import delete

import whystars
from support.scenes import demo_csv
from support.servers import Service, configured, fit, upload
from whystars.engine.core.settings import DEFAULT_ENCODER
from whystars.service.fits import reports
from whystars.service.kit import backups, schema
from whystars.service.kit.database import transaction
from whystars.service.tables.keys import Key

REVIEWS = 200
TEXTS = ["Lovely staff and awful breakfast", "The bed was not comfortable, but the pool was great :( We left early."]


def write_scores(target):
    scores = dict(zip(TEXTS, whystars.load(target).score(TEXTS), strict=True))
    (target / "scores.json").write_text(json.dumps(scores) + "\n")


def write(target):
    target.mkdir()
    with tempfile.TemporaryDirectory() as folder, configured(data_dir=folder, database_url="", broker_url=""):
        schema.migrate()
        service = Service()
        fit_id = fit(service, upload(service, demo_csv(REVIEWS), "synthetic.csv"), aspects="hotels", encoder="none")
        with transaction() as session:
            whystars.Fit.of(reports.open_fit(session, fit_id)).save(target)
            session.execute(delete(Key))
        backups.back_up(backup := Path(folder) / "backup")
        (target / "backup.xz").write_bytes(lzma.compress(backup.read_bytes()))
    write_scores(target)
    whystars.fit(io.BytesIO(demo_csv(REVIEWS)), aspects="hotels", encoder=DEFAULT_ENCODER).save(target / "encoder")
    write_scores(target / "encoder")


if __name__ == "__main__":
    write(Path(sys.argv[1]))

"""What earlier commits wrote must still open. `earlier/write.py` adds a folder; none is rewritten after a release."""

import lzma
from pathlib import Path

import pytest

import whystars
from support.scenes import check_main_job
from support.servers import Service, configured, fit
from whystars.service import backups

EARLIER = Path(__file__).parent / "earlier"
FOLDERS = sorted(path.parent.name for path in EARLIER.glob("*/backup.xz"))


@pytest.mark.parametrize("name", FOLDERS)
def test_an_earlier_database_is_migrated_read_and_fitted_again(name, tmp_path):
    (tmp_path / "backup").write_bytes(lzma.decompress((EARLIER / name / "backup.xz").read_bytes()))
    with configured(data_dir=tmp_path, database_url="", broker_url="", threads=1):
        backups.restore(tmp_path / "backup")
        service = Service()
        [dataset] = service.api.get("/datasets").json()
        check_main_job(service, dataset["id"], dataset["current_fit"], 200)
        assert service.api.get(f"/fits/{dataset['current_fit']}/sentences").json()["sentences"]
        check_main_job(service, dataset["id"], fit(service, dataset["id"]), 200)


@pytest.mark.parametrize("name", FOLDERS)
def test_an_earlier_saved_model_reports_and_scores(name):
    saved = whystars.load(EARLIER / name)
    assert saved.reviews.height == 200
    assert saved.summary().drivers
    good, bad = saved.score(["The staff were friendly and helpful.", "The staff were rude and unhelpful."])
    assert good["predicted_rating"] > bad["predicted_rating"]

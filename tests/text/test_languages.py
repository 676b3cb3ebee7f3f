import polars as pl

from whystars.engine.text import languages
from whystars.engine.text.languages import LANGUAGE_NAMES, detect_languages

EXAMPLES = {
    "The room was clean and the staff were kind.": "en",
    "Das Zimmer war sauber, aber\x00 das Frühstück\x85 war kalt.\uffff": "de",
    "La habitación estaba muy sucia.": "es",
    "部屋はとてもきれいでした。": "ja",
    "這間飯店的房間很乾淨，服務人員也很親切，我們還會再來。": "zh",
    "החדר היה נקי והצוות היה אדיב מאוד": "he",
    "ok": None,
    "10/10 👍": None,
    "": None,
    None: None,
}


def test_each_text_gets_an_iso_code_or_none(monkeypatch):
    monkeypatch.setattr(languages, "BATCH_TEXTS", 3)
    assert detect_languages(pl.Series(list(EXAMPLES))).to_list() == list(EXAMPLES.values())
    assert detect_languages(pl.Series([])).dtype == pl.String
    assert [LANGUAGE_NAMES[code] for code in ("de", "he", "zh")] == ["German", "Hebrew", "Chinese"]

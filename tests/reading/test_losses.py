"""Files that are easy to misread without any error."""

import io
import json

import pytest

from whystars.engine.reading import read_reviews
from whystars.engine.reading.files import plain_text


def texts(content, encoding="utf-8"):
    return read_reviews(io.BytesIO(content.encode(encoding))).table["text"].to_list()


@pytest.mark.parametrize("sizes", [(5250, 5250), (200, 3)])
def test_joined_files_that_each_number_their_rows_lose_nothing(sizes):
    rows = [f"{row + 1},Stay {row} of file {file},4\n" for file, size in enumerate(sizes) for row in range(size)]
    assert len(texts("id,text,rating\n" + "".join(rows))) == sum(sizes)


@pytest.mark.parametrize("first", ["No rating,", "Not rated,unknown"])
def test_an_unrated_first_row_is_no_header(first):
    assert texts(f"Review,Rating,Date\nLovely pool,{first}\n" + "Cold soup,2,2026-01-02\n" * 4)[0] == "Lovely pool"


def test_a_backslash_that_escapes_nothing_stays():
    content = 'text,rating\n"She said \\"hi\\" to us",5\n"Tea\\coffee, in\\\\out",3\n'
    assert texts(content) == ['She said "hi" to us', "Tea\\coffee, in\\out"]


def test_pages_of_reviews_are_not_merged():
    pages = [{"page": page, "results": [{"text": f"Pool {page}"}, {"text": f"Soup {page}"}]} for page in (1, 2)]
    expected = ["Pool 1", "Soup 1", "Pool 2", "Soup 2"]
    assert texts(json.dumps(pages)) == texts("\n".join(map(json.dumps, pages))) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_encoding_holds_in_a_file_too_long_to_detect_whole(encoding, monkeypatch):
    text = "The café wasn’t open and parking cost " + ("£5" if encoding == "cp1252" else "€9 😊😊")
    signs = "½ … €9 très “ok” £5"
    assert texts(f"text,rating\n{signs},4\nFine,3\n", encoding) == [signs, "Fine"]
    expected = ["A plain room"] * 90 + [text] * 40
    for size in range(500, 508):
        monkeypatch.setattr(plain_text, "_DETECTED_BYTES", size)
        assert texts("text,rating\n" + "".join(f"{one},4\n" for one in expected), encoding) == expected

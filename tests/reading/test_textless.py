"""Reviews with only a rating: which rows are one review, in a file and from upload to upload."""

import pytest

from support.uploading import Dataset, counts
from whystars.engine.reading import read_reviews

HEADER = "text,rating,date,author\n"
WRITTEN = "The pool was warm and the towels were soft.,5,2025-03-01,Ann Lee\n"
OTHER = "The lift broke down twice during our stay.,2,2025-03-02,Bob Ray\n"
BARE = ",5,2025-03-02,\n"


@pytest.fixture
def dataset(service_on_both):
    return Dataset(service_on_both)


def read(tmp_path, content):
    (tmp_path / "a.csv").write_text(content)
    return read_reviews(tmp_path / "a.csv")


def test_they_are_imported_and_counted_and_a_row_with_neither_is_skipped(tmp_path):
    reviews = read(tmp_path, HEADER + WRITTEN + 3 * BARE + ",5,2025-03-02,A Google User\n" * 2 + ",,2025-03-02,Cy\n")
    report = reviews.report
    assert (report.imported, report.textless, report.repeats, report.skipped) == (6, 5, 0, {"no text": 1})
    assert reviews.table["id"].n_unique() == 6


def test_those_on_a_repeated_page_are_repeats(tmp_path):
    page = BARE + WRITTEN + BARE + ",3,2025-03-02,\n"
    reviews = read(tmp_path, HEADER + page + page + OTHER + BARE)
    assert (reviews.report.repeats, reviews.table["rating"].to_list()) == (4, [5, 5, 5, 3, 2, 5])


def test_of_two_rows_with_one_id_the_one_with_text_stays(tmp_path):
    reviews = read(tmp_path, "id,text,rating\na,Lovely pool.,5\nb,,2\na,,5\nb,,3\n")
    assert reviews.table.select("id", "text", "rating").rows() == [("a", "Lovely pool.", 5), ("b", "", 3)]


@pytest.mark.parametrize("bare", [BARE, ",5,,\n"])
def test_a_later_export_adds_only_the_further_copies(dataset, bare):
    assert counts(dataset.upload(HEADER + WRITTEN + 2 * bare)) == (3, 0, 0)
    assert counts(dataset.upload(HEADER + WRITTEN + 2 * bare)) == (0, 0, 3)
    assert counts(dataset.upload(HEADER + OTHER + 3 * bare + WRITTEN)) == (2, 0, 3)


def test_another_sites_ratings_of_the_same_day_are_other_reviews(dataset):
    first, second = HEADER + WRITTEN.replace("03-01", "03-02") + 2 * BARE, HEADER + OTHER + 3 * BARE
    assert (counts(dataset.upload(first)), counts(dataset.upload(second))) == ((3, 0, 0), (4, 0, 0))
    assert (counts(dataset.upload(first + BARE)), counts(dataset.upload(second))) == ((1, 0, 3), (0, 0, 4))


@pytest.mark.parametrize("author", ["Cy Young", ""])
def test_a_review_gains_a_text_and_an_older_export_does_not_take_it_back(dataset, author):
    before, after = (f"{HEADER}{WRITTEN}{text},4,2025-03-02,{author}\n{BARE}" for text in ("", "Good coffee."))
    dataset.upload(before)
    ids = set(dataset.texts())
    assert (counts(dataset.upload(after)), counts(dataset.upload(before))) == ((0, 1, 2), (0, 0, 3))
    assert (set(dataset.texts()), "Good coffee." in dataset.texts().values()) == (ids, True)


def test_the_same_by_id_in_json(dataset):
    report = dataset.post([{"id": "a", "rating": 4}, {"id": "b", "rating": 2, "text": None}], scale="1-5").json()
    assert (report["textless"], counts(report)) == (2, (2, 0, 0))
    texts = [{"id": "a", "rating": 4, "text": "Good coffee."}, {"id": "b", "rating": 1, "text": "Cold soup."}]
    assert counts(dataset.post(texts).json()) == (0, 2, 0)
    assert counts(dataset.post([{"id": "a", "rating": 4}]).json()) == (0, 0, 1)
    assert dataset.post([{"id": "c"}]).status_code == 422


def test_ratings_under_the_ids_of_other_ratings_are_refused(dataset):
    def batch(month):
        return [{"id": n, "rating": 4, "date": f"2025-{month}-1{n}"} for n in range(5)]

    assert [dataset.post(batch(month), scale="1-5").status_code for month in ("01", "02")] == [200, 409]


def test_deleting_one_keeps_out_that_one_alone(dataset):
    content = HEADER + WRITTEN + OTHER + ",5,2025-03-02,A Google User\n" * 3
    dataset.upload(content)
    ids = dataset.load().table["id"]
    for deleted in (ids[1], ids[-1]):
        assert dataset.api.delete(f"/datasets/{dataset.id}/reviews/{deleted}").status_code == 204
    again = dataset.upload(content.replace(OTHER, ",2,2025-03-02,Bob Ray\n") + ",5,2025-03-03,A Google User\n")
    assert (counts(again), again["deleted"]) == ((1, 0, 3), 2)

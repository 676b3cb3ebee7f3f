"""Encodings, workbooks' layouts, broken rows and the habits of review sites, beyond the one file of each in cases/."""

import io
import json
from datetime import date

import pytest
import xlsxwriter
from typer.testing import CliRunner

from support.files import read
from whystars.cli.app import app
from whystars.engine.core.errors import InputError
from whystars.engine.reading import read_reviews
from whystars.engine.reading.choices import AmbiguityError

TEXTS = [
    "The kettle boils fast and pours cleanly.",
    "The lid cracked within a week of use.",
    "It works though the cord is rather short.",
    "Quiet and easy to fill every morning.",
    "The handle gets hot and the base wobbles.",
    "Good size for two people and simple to clean.",
]
STARS = [5, 1, 3, 5, 2, 4]
TITLES = ["Fast", "Cracked", "Short cord", "A joy", "Unsafe", "Handy"]


def read_columns(columns, **options):
    return read_reviews(
        [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)], **options
    )


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("cp1250", ["Pokój był czysty, śniadanie świetne.", "Obsługa miła, ale za głośno.", "Łóżko wygodne."]),
        ("cp1252", ["£20 for parking.", "It wasn’t clean.", "The café was fine."]),
        ("cp1254", ["Oda çok temizdi, kahvaltı güzeldi.", "Gece çok gürültülüydü.", "Çalışanlar ilgili değildi."]),
        ("cp1256", ["الغرفة نظيفة والإفطار لذيذ", "ضجيج في الليل", "قريب من المحطة"]),
        ("shift_jis", ["部屋はとてもきれいでした。", "駅から近くて便利です。", "朝食が残念でした。"]),
        ("cp949", ["방이 깨끗하고 조식이 맛있었어요.", "밤에 너무 시끄러웠어요.", "역에서 가까워요."]),
        ("big5", ["房間很乾淨，早餐也很好吃。", "晚上太吵了。", "離車站很近。"]),
        ("utf-16-le", ["Frühstück war schön.", "Zu laut.", "Gern wieder."]),
    ],
)
def test_the_encoding_is_found(encoding, texts):
    content = "rating;text\n" + "".join(f"4;{text}\n" for text in texts)
    assert read(content.encode(encoding)).table["text"].to_list() == texts


def test_an_accent_far_into_a_file():
    for encoding in ("utf-8", "cp1252"):
        content = "text\n" + f"{'A fine room. ' * 50}\n" * 500 + "The café.\n"
        assert read(content.encode(encoding)).table["text"][-1] == "The café."


def test_the_encoding_can_be_named(tmp_path):
    (tmp_path / "a.csv").write_bytes("rating,Łódź\n5,A fine room.\n".encode("cp852"))
    result = CliRunner().invoke(app, ["check", str(tmp_path / "a.csv"), "--json", "--encoding", "cp852"])
    assert json.loads(result.stdout)["columns"]["text"] == ["Łódź"]
    assert read('\ufeff[{"text": "Fine."}]', encoding="UTF8").table["text"][0] == "Fine."
    with pytest.raises(InputError, match=r"not all utf-8 text.*--encoding"):
        read_reviews(tmp_path / "a.csv", encoding="utf-8")
    for wrong in ("klingon", "zlib", "punycode"):
        with pytest.raises(InputError, match="such as utf-8"):
            read_reviews(tmp_path / "a.csv", encoding=wrong)


@pytest.mark.parametrize("corner", [0, 2])
def test_merged_cells_and_number_formats(corner):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.add_worksheet("About").write(0, 0, "An export")
        page = book.add_worksheet("Data")
        percent, month, unit = (book.add_format({"num_format": code}) for code in ("0%", "mmm-yy", '0"%"'))
        page.merge_range(corner, corner, corner, corner + 4, "Guest reviews")
        page.write_row(corner + 1, corner, ["hotel", "text", "rating", "date", "discount"])
        top = corner + 2
        page.merge_range(top, corner, top + 2, corner, "Elm House")
        page.merge_range(top + 3, corner, top + 5, corner, "Oak Inn")
        page.merge_range(top + 4, corner + 1, top + 5, corner + 1, "")
        page.write_column(top, corner + 1, TEXTS[:5])
        page.write_column(top, corner + 2, [1, 0.2, 0.57, 0.8, 0.4], percent)
        page.write_column(top, corner + 3, [date(2025, 3, 1)] * 5, month)
        page.write_column(top, corner + 4, [15] * 5, unit)
    reviews = read(file.getvalue())
    assert reviews.table["item"].to_list() == ["Elm House"] * 3 + ["Oak Inn"] * 2
    assert (reviews.table["rating"].to_list(), reviews.scale) == ([100, 20, 57, 80, 40], (0, 100))
    assert reviews.table.select("date", "extra:date precision", "extra:discount").row(0) == (
        date(2025, 3, 1),
        "month",
        "15",
    )


@pytest.mark.parametrize("kind", ["Open-Ended Response", ""])
def test_a_grid_question_over_two_header_rows(kind):
    parts = ["Cleanliness", "Staff", "Food", "Location", "Comfort", "Value", "Wifi"]
    lines = ["Respondent ID,End Date,Any comments?,Please rate the following" + "," * 6, f",,{kind},{','.join(parts)}"]
    lines += [f"{n + 100},2025-03-1{n},{TEXTS[n]}" + f",{STARS[n]}" * 7 for n in range(6)]
    reviews = read("\n".join(lines), rating="none")
    assert reviews.table["text"].to_list() == TEXTS
    assert (reviews.report.columns.date, reviews.report.columns.subrating) == ("End Date", parts)


@pytest.mark.parametrize(
    "order", ["rating,text,date", "date,rating,text", "author,date,rating,text", "rating,author,text,date"]
)
@pytest.mark.parametrize("text", ["Good room\nbut noisy", "Good room\n\nbad bed\nand noisy"])
def test_a_line_break_outside_quotes(order, text):
    texts = [*TEXTS[:2], text, *TEXTS[3:]]
    row = ",".join(f"{{{name}}}" for name in order.split(","))
    rows = [row.format(rating=STARS[n], text=texts[n], date=f"2025-03-1{n}", author=f"P{n}") for n in range(6)]
    reviews = read("\n".join([order, *rows]))
    assert reviews.table.select("text", "rating").rows() == [
        *zip([t.replace("\n\n", "\n") for t in texts], STARS, strict=True)
    ]
    assert reviews.table["date"].count() == reviews.report.rows == 6
    assert "put together: row 4." in reviews.report.notes[0]


def test_a_short_row_that_may_be_whole_is_named_and_not_joined():
    reviews = read("text,rating\nFine.,4\nGood room\nbut noisy,3\nPoor.,1\n")
    assert reviews.table["text"].to_list() == ["Fine.", "Good room", "but noisy", "Poor."]
    assert "fewer cells than the header: row 3." in reviews.report.notes[0]
    assert read("rating,text\n4,Fine.\n3,Fair.\n1,Poor.\nExported by Elm House\n").table["text"][2] == "Poor."


def test_an_unclosed_quote_that_a_later_row_seems_to_close():
    reviews = read('rating,text\n5,"Never closed\n3,Fine.\n2,The TV is only 19"\n4,"Two\nlines, in quotes"\n')
    assert reviews.table["rating"].to_list() == [5, 3, 2, 4]
    assert reviews.table["text"][3] == "Two\nlines, in quotes"


def test_google_business_profile_with_ids():
    paths = [f"accounts/1/locations/{n // 3}/reviews/r{n}" for n in range(6)]
    columns = {"reviewId": [f"r{n}x" for n in range(6)], "reviewer.displayName": list("ABCDEF"), "name": paths}
    table = read_columns(columns | {"comment": TEXTS, "starRating": STARS}).table
    assert table["item"].to_list() == ["accounts/1/locations/0"] * 3 + ["accounts/1/locations/1"] * 3


def test_google_play():
    def comment(text, seconds, **more):
        return {"text": text, "lastModified": {"nanos": 452000000, "seconds": str(seconds)}, **more}

    comments = [
        [
            {"userComment": comment(text, 1772625600, starRating=stars, appVersionCode=12, thumbsUpCount=0)},
            {"developerComment": comment("Thank you for telling us about this.", 1773625600)},
        ]
        for text, stars in zip(TEXTS, STARS, strict=True)
    ]
    rows = [{"reviewId": f"gp:{n}x", "authorName": f"P{n}", "comments": comments[n]} for n in range(6)]
    table = read(json.dumps({"reviews": rows})).table
    assert table.select("text", "rating", "date").rows() == [
        (*row, date(2026, 3, 4)) for row in zip(TEXTS, STARS, strict=True)
    ]


@pytest.mark.parametrize(
    "header",
    [
        "タイトル,レビュー本文,総合評価,投稿日,店舗名,投稿者名,店舗からの返信",
        "件名,クチコミ内容,星の数,投稿日時,ホテル名,ニックネーム,返信",
        "标题,评价内容,星级,评论时间,酒店名称,用户名,商家回复",
        "標題,評論,評分,日期,商品名稱,作者,回覆",
        "제목,리뷰 내용,별점,작성일,상품명,작성자,답글",
        "리뷰제목,후기,평점,등록일자,매장,닉네임,판매자 답변",
        "العنوان,نص المراجعة,التقييم,تاريخ النشر,اسم الفندق,اسم المستخدم,رد المالك",
        "Başlık,Yorum Metni,Yıldız Sayısı,Yorum Tarihi,Ürün Adı,Kullanıcı Adı,Satıcı Yanıtı",
    ],
)
def test_column_names_in_other_languages(header):
    title, text, rating, day, item, author, reply = names = header.split(",")
    cells = [
        TITLES,
        TEXTS,
        STARS,
        ["2025-03-14"] * 6,
        ["Elm"] * 6,
        list("ABCDEF"),
        [f"{t} We hear you." for t in TEXTS[::-1]],
    ]
    found = read_columns(dict(zip(names, cells, strict=True)) | {"x": [4, 4, 5, 3, 3, 5]}).report.columns
    assert (found.text, found.rating, found.date, found.item, found.author) == (
        [title, text],
        rating,
        day,
        item,
        author,
    )
    assert reply in found.extra


@pytest.mark.parametrize(
    ("cells", "ratings", "scale"),
    [
        (["Very dissatisfied", "2", "Neutral", "4", "Very satisfied", "Very satisfied"], [1, 2, 3, 4, 5, 5], (1, 5)),
        (["Poor", "2", "3", "5", "6", "Excellent"], [1, 2, 3, 5, 6, 7], (1, 7)),
        (["Not at all likely", "3", "7", "9", "Extremely likely", "8"], [0, 3, 7, 9, 10, 8], (0, 10)),
        (["Not at all likely - 0", "3", "7", "9", "Extremely likely\n10", "8"], [0, 3, 7, 9, 10, 8], (0, 10)),
        (["1Very poor", "2", "3", "4", "5. Excellent", "5 = Excellent"], [1, 2, 3, 4, 5, 5], (1, 5)),
        (["Recommends", "Doesn't recommend"] * 3, [2, 1] * 3, (1, 2)),
    ],
)
def test_scales_with_words(cells, ratings, scale):
    reviews = read_columns({"text": TEXTS, "Q7": cells})
    assert (reviews.table["rating"].to_list(), reviews.scale) == (ratings, scale)


def test_unknown_words_at_the_ends_of_a_scale_are_asked_about():
    columns = {"text": TEXTS, "rating": ["Huono", "2", "3", "4", "Loistava", "Loistava"]}
    with pytest.raises(AmbiguityError, match=r"--labels.*Huono, Loistava"):
        read_columns(columns)
    assert read_columns(columns, labels="Huono,Loistava").table["rating"].to_list() == [1, 2, 3, 4, 5, 5]


def test_a_rating_that_is_only_in_the_title():
    titles = [f"{stars}.0 out of 5 stars {title}" for stars, title in zip(STARS, TITLES, strict=True)]
    reviews = read_columns({"title": titles, "body": TEXTS})
    assert (reviews.report.columns.text, reviews.table["rating"].to_list()) == (["title", "body"], STARS)


def test_a_title_that_is_only_the_verdict():
    reviews = read_columns({"title": ["Recommended", "Not Recommended"] * 3, "review": TEXTS})
    assert reviews.table.select("text", "rating").rows() == list(zip(TEXTS, [2, 1] * 3, strict=True))


FORM = [f"Worked in the {team} department of this company when writing." for team in TITLES]


@pytest.mark.parametrize("name", ["position", "description", "text"])
def test_nested_answers_are_taken_and_boilerplate_is_not(name):
    sections = [{("Pay", "Colleagues")[n % 2]: {"score": 3, "answer": TEXTS[n]}} for n in range(6)]
    reviews = read_columns({name: FORM, "rating": STARS, "sections": sections})
    assert reviews.table["text"].to_list() == TEXTS


def test_boilerplate_loses_to_a_plain_column():
    assert read_columns({"description": FORM, "palaute": TEXTS}).report.columns.text == ["palaute"]


CONS = ["Too loud", "No lid", None, "The price", "Slow to cool", "The colour"]
BOTH = [f"Pros: {pro} Cons: {con or 'No Negative'}" for pro, con in zip(TEXTS, CONS, strict=True)]
WHOLE = [f"{title}. {text}" for title, text in zip(TITLES, TEXTS, strict=True)]


@pytest.mark.parametrize(
    ("columns", "taken"),
    [
        ({"pros": TEXTS, "cons": CONS, "review": BOTH}, ["pros", "cons"]),
        ({"title": TITLES, "review": TEXTS, "full_text": WHOLE}, ["title", "review"]),
        ({"title": TITLES, "text": WHOLE}, ["text"]),
        ({"pros": TEXTS, "cons": CONS, "review": [f"{a} {b}" for a, b in zip(TITLES, BOTH, strict=True)]}, ["review"]),
    ],
    ids=["liked and disliked", "title and body", "a title again", "more than its parts"],
)
def test_a_combined_column_beside_its_parts(columns, taken):
    assert read_columns(columns).report.columns.text == taken

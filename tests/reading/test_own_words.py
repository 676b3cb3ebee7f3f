"""Only the customer's words are read, and all of them are. Every text here is model-written."""

import polars as pl
import pytest
from typer.testing import CliRunner

import whystars
from support.uploading import Dataset, counts, everything_stored
from whystars.cli.app import app
from whystars.engine.reading.cleaning import own_words
from whystars.engine.reading.cleaning.sides import DISLIKED, LIKED, heading_for
from whystars.engine.reading.cleaning.steps import clean

REVIEW = "The room was cold."
CLEANED = {
    "owner's reply": [
        "{}\n\nResponse from the owner: We will look into it.",
        "{}\nResponse from the owner 3 weeks ago\nNoted.",
        "{} Management response: The heating was on.",
        "{}\nResponse from Ann Lee, Manager at Hotel Sun\nNoted.",
        "{}\nReply from Acme Ltd\nNoted.",
        "{}\nDeveloper Response: Noted.",
        "{}\nAntwort vom Inhaber: Das tut uns leid.",
        "{}\nRéponse du propriétaire : Désolé.",
        "{}\n商家回复：感谢您的光临",
        "{}Dear Sam42,Thank you for taking the time to review us. Our staff are proud of our rooms.",
        "{} Thank you so much for your kind review! We hope to see you again.",
        "{}Sam B,We are sorry to hear that you did not enjoy your stay.",
        "{}Our team will hear of this. Thanks for your feedback, and we hope to see you soon.",
        "{}\nHi Sam, we apologize for any inconvenience. Please contact us at the desk.",
        "{}\nSehr geehrter Gast, vielen Dank für Ihre Bewertung. Wir prüfen das.",
        "{}\nBonjour Marie, merci pour votre avis. Nous espérons vous revoir.",
        "{}\nEstimado cliente, muchas gracias por su comentario.",
    ],
    "Google's translation": [
        "(Translated by Google) Rommet var kaldt.\n\n(Original)\n{}",
        "(Translated by Google) Rommet var kaldt. (Original) {}",
        "{}\n\n(Translated by Google)\nRommet var kaldt.",
        "{} (Translated by Google) Rommet var kaldt.",
        "(Von Google übersetzt) Das Zimmer war kalt.\n\n(Original)\n{}",
        "(Traduit par Google) La chambre était froide.\n\n(Avis d'origine)\n{}",
        "（Google による翻訳）部屋が寒かった。\n\n（原文）\n{}",
        "(Translated by Google) {}",
    ],
    "page furniture": [
        "{}\nRead more",
        "{}READ MORE",
        "{} Mehr anzeigen",
        "✅ Trip Verified | {}",
        "[This review was collected as part of a promotion.] {}",
        "Reviewed in the United States on March 3, 2024\nVerified Purchase\n{}\n12 people found this helpful",
        "{}\nDate of experience: March 03, 2024",
        "The media could not be loaded.\n {}",
    ],
    "markup": [
        '<div class="body"><span lang=en>{}</span></div>',
        "<style>p {{color: red}}</style>{}<!-- end -->",
        "[quote=Sam][b]{}[/b][/quote][img]http://a.example/b.png[/img]",
        "[list][*]{}[/list]",
    ],
    "rating in the title": ["2.0 out of 5 stars\n{}"],
}
OWN = [
    "Lovely stay. Thank you for your hospitality, and see you next year!",
    "She is wonderful. Thank you for taking the time to listen to me. I hope to see you at my next checkup.",
    'I complained twice. They wrote "we are sorry to hear that you did not enjoy your stay" and nothing else.',
    "I complained twice. Response from management was slow.",
    "I complained twice. Reply from the desk came a week later.",
    "Great host. Dear Maria, thank you for the breakfasts!",
    "We had our wedding here. Our guests loved it, and so did our team.",
    "Thank you for your review, it sent me here. We are glad you enjoyed it too.",
    "A short book, and I want to read more",
    "I could not ask for more",
    "The menu (translated by Google) was hard to follow.",
    "I <3 this place, <a bit noisy> though, and [sic] under <10 euros",
    "The café’s crème brûlée… NÃO é bom. Åre är fint. Всё хорошо, С. Петербург",
    "5.0 out of 5 stars is too few for this kettle.",
    "No complaints",
    "Nothing special",
    "Nothing worked",
    "Not sure I would return",
    "ok",
    ":)",
    "👍",
]


def texts_of(rows, **options):
    return whystars.read_reviews(rows, for_scoring=True, **options).table["text"].to_list()


@pytest.mark.parametrize("kind", CLEANED)
def test_what_is_not_the_customers_goes(kind):
    texts, changes = clean(pl.Series([form.format(REVIEW) for form in CLEANED[kind]]))
    assert texts.to_list() == [REVIEW] * len(texts)
    assert {change.kind for change in changes} == {kind}


def test_what_only_looks_like_it_stays():
    assert clean(pl.Series(OWN))[0].to_list() == OWN


def test_several_wrappings_come_off_one_text():
    text = "(Translated by Google) Nice.\n\n(Original)\n<b>TrÃ¨s</b> bien... More\n\nResponse from the owner: Merci"
    assert texts_of([{"text": text}]) == ["Très bien..."]


def test_non_answers_are_no_text():
    answers = "No idea|I don’t know.|dont know|Nothing to add, thanks|Keine Ahnung|Je ne sais pas|RAS|No sé|Non lo so"
    answers += "|Não sei|Weet ik niet|Не знаю|特になし|没有|없음|???"
    assert set(texts_of([{"text": text} for text in answers.split("|")])) == {""}


@pytest.mark.parametrize("code_page", ["cp1252", "cp1251", "mac_roman"])
def test_text_and_names_that_were_encoded_twice_are_mended(code_page):
    text = "Номер был чистый и тихий" if code_page == "cp1251" else "Le café était très bon, l’hôtel aussi."
    garbled = text.encode().decode(code_page)
    table = whystars.read_reviews([{"text": garbled, "item": garbled, "extra": {"trip": garbled}}], item="item").table
    assert table.select("text", "item", "extra:trip").row(0) == (text, text, text)


def test_a_title_loses_the_rating_that_it_repeats():
    titles = ["Five Stars", "4.0 out of 5 stars Handy", "Five star service", "★★★"]
    rows = [{"title": title, "text": REVIEW} for title in titles]
    expected = [REVIEW, f"Handy\n{REVIEW}", f"Five star service\n{REVIEW}", REVIEW]
    assert texts_of(rows, text=["title", "text"]) == expected


def test_a_column_of_replies_is_read_whole_if_it_is_asked_for():
    reply = "Noted. Thank you for your review, and we hope to see you again."
    assert texts_of([{"text": REVIEW, "reply": reply}], text="reply") == [reply]


def test_a_columns_name_gives_its_side():
    sides = {
        LIKED: ["pros", "Positive_Review", "likedText", "What did you like most?", "Vorteile", "Points positifs"],
        DISLIKED: ["Cons", "review.negative", "What did you not like?", "What did you like least?", "Contra",
                   "What could we improve?", "What would you like us to do better?"],
        "": ["text", "How did you like your stay?", "What did you like or dislike?", "Pros and cons",
             "Anything else you would like to tell us?", "Experiencia con el hotel"],
    }  # fmt: skip
    found = {name: heading_for(name) for names in sides.values() for name in names}
    assert found == {name: heading for heading, names in sides.items() for name in names}


def test_sided_columns_get_headings_and_lose_their_non_answers():
    rows = [{"pros": "Bed\n\nView", "cons": "Lift", "text": REVIEW}, {"pros": "Bed", "cons": "Nothing!", "text": None}]
    assert texts_of(rows) == [f"{REVIEW}\nLiked: Bed\nView\nDisliked: Lift", "Liked: Bed"]
    assert texts_of(rows, text=["cons", "text"])[0] == f"Disliked: Lift\n\n{REVIEW}"


def test_check_shows_what_was_taken_out(tmp_path):
    pl.DataFrame({"text": ["Fine.", f"{REVIEW}\nRead more"]}).write_csv(tmp_path / "a.csv")
    shown = CliRunner().invoke(app, ["check", str(tmp_path / "a.csv")]).stdout
    assert "page furniture in 1 of the rows" in shown
    assert f"row 3: '{REVIEW}\\nRead more' became '{REVIEW}'" in shown


LONG = "The night porter, Ignatius Quill, shouted at our children and would not give us our room key back."
REPLY = "\nResponse from the owner: We are proud of our staff, and have passed this on to each of them."
ROWS = [
    {"text": LONG + REPLY, "pros": None, "cons": None},
    {"text": "Cold soup." + REPLY, "pros": None, "cons": None},
    {"text": None, "pros": "The bed", "cons": "The pool"},
    {"text": None, "pros": "A quiet room with a view of the old harbour", "cons": "The lift was always broken"},
    {"text": "Slow lift.", "pros": None, "cons": None},
]


def as_file(rows, **columns):
    return pl.DataFrame(rows).with_columns(rating=3, **columns).write_csv()


def delete(dataset, words):
    [review] = [key for key, text in dataset.texts().items() if words in text]
    dataset.api.delete(f"/datasets/{dataset.id}/reviews/{review}").raise_for_status()


@pytest.mark.parametrize("ids", [{}, {"id": pl.Series(["k7", "m2", "p9", "q4", "z1"])}])
def test_a_file_that_was_stored_uncleaned_is_updated_and_not_doubled(service, monkeypatch, ids):
    dataset, file = Dataset(service), as_file(ROWS, **ids)
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(own_words, "clean", lambda texts, _: (texts, []))
        earlier_release.setattr(own_words, "heading_for", lambda _: "")
        dataset.upload(file)
    delete(dataset, "Quill")
    revision, before = dataset.api.get(f"/datasets/{dataset.id}").json()["revision"], dataset.texts()
    again = dataset.upload(file)
    assert (*counts(again), again["deleted"]) == (0, 3, 1, 1)
    assert dataset.texts().keys() == before.keys()
    assert {"Cold soup.", "Liked: The bed\nDisliked: The pool"} < set(dataset.texts().values())
    assert dataset.texts(revision) == before, "earlier fits hold offsets into these"
    assert counts(dataset.upload(file)) == (0, 0, 4)
    assert "Quill" not in everything_stored()


def test_a_review_is_the_same_one_after_its_owner_replies(service):
    dataset = Dataset(service)
    dataset.upload(as_file([{"text": LONG}]))
    assert counts(dataset.upload(as_file([{"text": LONG + REPLY}]))) == (0, 0, 1)


def test_an_upload_shows_what_was_taken_out_until_a_review_is_deleted(service):
    dataset, viewer = Dataset(service), service.client("viewer", prefix="")
    text = LONG + " Response from the owner: Sorry."
    faulty = f'x,y,3,"{text}",too,many\n'
    upload = dataset.upload(as_file([{"text": text, "pros": "Bed", "cons": None}, *ROWS[1:]]) + faulty)
    assert upload["removed"]["owner's reply"]["rows"] >= 2
    assert upload["removed"]["owner's reply"]["examples"][0] == {
        "row": 2, "before": "…" + text[len(LONG) - 40 :], "after": "…" + LONG[-40:]
    }  # fmt: skip
    assert "Response from the owner: Sorry." in viewer.get(f"/uploads/{upload['id']}").text
    download = f"/uploads/{upload['id']}/removed.csv"
    assert "Response from the owner: Sorry." in dataset.api.get(download).text
    delete(dataset, "Quill")
    page = viewer.get(f"/uploads/{upload['id']}").text + dataset.api.get(download).raise_for_status().text
    assert "Taken out of the text" in page
    assert "room key" not in page + everything_stored()
    later = dataset.upload(as_file([{"text": text, "pros": "Bed", "cons": None}, ROWS[2]]) + faulty)
    assert later["deleted"] == 1
    assert "room key" not in everything_stored() + dataset.api.get(f"/uploads/{later['id']}/skipped.csv").text

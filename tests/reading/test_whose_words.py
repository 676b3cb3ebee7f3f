"""Texts and columns on either side of the line between the customer's words and the rest. All are model-written."""

import pytest

from whystars import read_reviews
from whystars.engine.reading.choices import AmbiguityError

LIKED = ["The staff were kind", "Breakfast had much choice", "Close to the old town", "A very comfortable bed"]
DISLIKED = ["The shower was cold", "Noise from the street", "Tiny room, no window", "Wifi kept dropping out"]


def cleaned(texts):
    return read_reviews([{"text": text} for text in texts], for_scoring=True).table["text"].to_list()


def test_a_customer_who_tells_of_a_response_loses_nothing():
    texts = [
        "Room was fine. Management response: none. We complained three times and the mould stayed.",
        "Called twice about the leak.\nOwner's response: 'Not my problem'. Never again.",
        "Emailed support.\nResponse: a canned apology and no refund.",
        "Seller response - very quick. Item arrived broken though.",
        "Food: 5/5\nHost response: Fast\nCleanliness: poor",
        "Great app. Thank you for your feedback on my ticket, the bug is fixed and I love it.",
        "Nice room. Dear Marriott, we appreciate your loyalty programme but the wifi is awful.",
        "Great doctor. Thank you for taking the time to tell us all the options. We appreciate your staff too.",
        "Alles gut. Vielen Dank für die schnelle Rückmeldung und Ihre Hilfe, gerne wieder.",
        "Date of stay: awful, the worst since 2019",
    ]
    assert cleaned(texts) == texts


def test_what_other_sites_add_is_cut():
    endings = [
        "\nRéponse du propriétaire il y a 2 mois\nDésolé",
        "\nRespuesta del propietario Hace un año\nLo sentimos",
        "\nRisposta dal proprietario 2 mesi fa\nCi dispiace",
        "\nReactie van de eigenaar 2 maanden geleden\nSorry",
        "\nオーナーからの返信 2 か月前\n申し訳ありません",
        "\nOwner response: sorry about that",
        "\n--- Reply from Acme Ltd ---\nSorry about that",
        "\n>> Acme replied:\nSorry, write to us",
        "\nJohn S, General Manager at Hotel Roma, responded to this review\nSorry you were kept awake",
        "\nComment from Bob of Acme Business Owner\n3/4/2020 Sorry",
        " Hi Sarah, thanks so much for the 5 stars! We're thrilled you love the kettle.",
        " Read more »",
        " (read more)",
        "\nDate of experience: March 03, 2024",
    ]
    assert cleaned(["Noisy." + ending for ending in endings]) == ["Noisy."] * len(endings)


def test_a_reply_with_no_full_stop_before_it_leaves_the_last_sentence():
    review = "Noisy. Not a cheap property, and poor value"
    reply = "On behalf of our team, we apologize for any noise. Your feedback is important to us."
    assert cleaned([review + reply]) == [review]


@pytest.mark.parametrize(
    "names",
    [
        ("Достоинства", "Недостатки"),
        ("Pro", "Contro"),
        ("良かった点", "悪かった点"),
        ("Was hat Ihnen gefallen?", "Was hat Ihnen nicht gefallen?"),
        ("What went well?", "What went wrong?"),
    ],
)
def test_both_sides_are_read_beside_a_comment(names):
    comments = ["Stayed two nights in May", "Came for a conference", "Here with the children", "One night on business"]
    rows = [
        {names[1]: bad, names[0]: good, "comment": comment}
        for good, bad, comment in zip(LIKED, DISLIKED, comments, strict=True)
    ]
    assert read_reviews(rows).table["text"][0] == f"{comments[0]}\nLiked: {LIKED[0]}\nDisliked: {DISLIKED[0]}"


def test_a_stock_sentence_beside_nested_answers_is_asked_about():
    rows = [
        {"text": "Employee review of Acme", "answers": [{"question": "Pay", "answer": answer}]}
        for answer in LIKED + DISLIKED
    ]
    with pytest.raises(AmbiguityError, match=r"answers\.answer"):
        read_reviews(rows)

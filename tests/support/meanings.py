"""Model-written reviews for fits that read for meaning, and a plain view of what a fit makes of a text."""

import numpy as np
import polars as pl

import whystars
from whystars.engine.core.settings import DEFAULT_ENCODER

SENTENCES = {
    "en": {
        "service": ("The staff were warm and attentive.", "The receptionist was rude to us."),
        "food": ("Breakfast was fresh and tasty.", "The breakfast eggs were cold and rubbery."),
        "parking": ("We found a space in the garage at once.", "The garage charges a fortune to park a car."),
        "pets": ("They had a bowl and a basket ready for our dog.", "They were nasty about our dog."),
        "internet": ("The wifi was fast and steady.", "The wifi kept dropping all evening."),
    },
    "de": {
        "service": ("Die Mitarbeiter waren sehr freundlich.", "Das Personal an der Rezeption war unhöflich."),
        "food": ("Das Frühstück war frisch und lecker.", "Das Frühstück war kalt und schmeckte nicht."),
        "bed": ("Das Bett war herrlich bequem.", "Die Matratze war hart und durchgelegen."),
        "location": ("Die Lage mitten in der Altstadt ist perfekt.", "Das Hotel liegt viel zu weit vom Zentrum."),
    },
    "es": {
        "service": ("El personal fue muy amable con nosotros.", "La recepcionista fue muy maleducada."),
        "food": ("El desayuno estaba delicioso.", "El desayuno era escaso y estaba frío."),
        "bed": ("La cama era muy cómoda.", "El colchón era duro e incómodo."),
        "location": ("La ubicación en pleno centro es perfecta.", "El hotel queda demasiado lejos del centro."),
    },
}
"""By language and subject: a praise and a complaint."""


def written_reviews(language, count):
    """Three sentences each. Every complaint costs a star."""
    random, pairs = np.random.default_rng(0), list(SENTENCES[language].values())
    rows = []
    for number in range(count):
        subjects, sides = random.permutation(len(pairs))[:3], random.integers(2, size=3)
        text = " ".join(pairs[subject][side] for subject, side in zip(subjects, sides, strict=True))
        rows.append({"id": f"{language}-{number}", "text": text, "rating": 5.0 - sides.sum()})
    return pl.DataFrame(rows)


def reviews_of(*rated_texts):
    rows = [(f"added-{number}", text, float(rating)) for number, (rating, text) in enumerate(rated_texts)]
    return pl.DataFrame(rows, ["id", "text", "rating"], orient="row")


def quick_fit(reviews, **settings):
    return whystars.fit(reviews, **{"encoder": DEFAULT_ENCODER, "chains": 2, "sweeps": 40, "threads": 1} | settings)


def opinions(fit, text):
    """By topic that the text is about: "complaint", "praise", "both" or "neither"."""
    names = ["neither", "complaint", "praise", "both"]
    return {
        topic: names[(chances["complaint"] > 0.5) + 2 * (chances["praise"] > 0.5)]
        for topic, chances in fit.score([text])[0]["aspects"].items()
        if chances["mention"] > 0.5
    }


def answers(annotations, row):
    """All that is said of one review, in values that compare exactly."""
    one = annotations.take(np.array([row]))
    arrays = one.share, one.mention, one.complaint, one.praise, one.sentiment, one.predicted
    return one.mentions.rows(), [array.tolist() for array in arrays]

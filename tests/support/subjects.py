"""Synthetic reviews on six subjects that share no word, so that any short fit finds them as topics."""

import numpy as np
import polars as pl

SUBJECTS = [
    "staff reception manager desk clerk porter concierge",
    "room rooms view balcony window carpet curtains",
    "breakfast eggs coffee toast bacon waffles juice",
    "parking garage valet car truck spaces driveway",
    "wifi internet signal password router network laptop",
    "bed pillows mattress sheets blanket duvet linen",
]
PET_REMARK = "We brought our dog and our other pets."


def subject_reviews(count):
    rng = np.random.default_rng(0)
    weights = np.array([6, 3, 2, 2, 1, 1, 1]) / 16
    rows = []
    for number in range(count):
        good = rng.random(3) < 0.6
        sentences = [
            "The {}, {} and {} were {}.".format(
                *rng.choice(SUBJECTS[subject].split(), 3, replace=False, p=weights), "great" if pleased else "awful"
            ).replace(",", "")
            for subject, pleased in zip(rng.choice(len(SUBJECTS), 3, replace=False), good, strict=True)
        ]
        text = " ".join(sentences + [PET_REMARK] * (number % 25 == 0))
        rating = 1 + int(good.sum() + rng.integers(2))
        rows.append((f"r{number}", text, rating, f"2024-{number % 12 + 1:02}-01", ("CA", "NY", "TX")[number % 3]))
    return pl.DataFrame(rows, ["id", "text", "rating", "date", "state"], orient="row")

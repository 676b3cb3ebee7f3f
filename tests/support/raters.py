"""A stand-in rater for the synthetic demo: a rule that knows more words than the seeds do."""

import re

SEEDS = {"service": ["staff"], "room": ["bed"], "food": ["breakfast"], "value": ["price"]}
WORDS = {
    "service": "staff|service|manager|concierge|housekeep|desk",
    "room": "bed|pillow|mattress|shower|bathroom",
    "food": "breakfast|coffee|restaurant|buffet|food|dinner",
    "value": "price|value|money|rate|cost|expensive",
}


def rate(text):
    return [aspect for aspect, words in WORDS.items() if re.search(rf"\b({words})", text.lower())]

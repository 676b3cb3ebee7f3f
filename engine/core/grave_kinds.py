"""The things that matter from the first review that tells of them."""

GRAVE_KINDS = {
    "theft": "Theft or intruder",
    "illness": "Illness from food",
    "pests": "Pests",
    "injury": "Injury or fire risk",
    "discrimination": "Discrimination or harassment",
}

"""US states, by exact name, postal code or abbreviation. Nothing is matched by likeness: "Taxes" is no state."""

import re

import polars as pl

_STATES = """
AL Alabama, Ala | AK Alaska, Alas | AZ Arizona, Ariz | AR Arkansas, Ark | CA California, Calif, Cal
CO Colorado, Colo | CT Connecticut, Conn | DE Delaware, Del | FL Florida, Fla | GA Georgia | HI Hawaii, Hawai'i
DC District of Columbia, Washington DC | ID Idaho | IL Illinois, Ill | IN Indiana, Ind | IA Iowa
KS Kansas, Kan, Kans | KY Kentucky | LA Louisiana | ME Maine | MD Maryland | MA Massachusetts, Mass
MI Michigan, Mich | MN Minnesota, Minn | MS Mississippi, Miss | MO Missouri | MT Montana, Mont
NE Nebraska, Neb, Nebr | NV Nevada, Nev | NH New Hampshire | NJ New Jersey | NM New Mexico, N Mex
NY New York, New York State | NC North Carolina, N Carolina | ND North Dakota, N Dak, N Dakota | OH Ohio
OK Oklahoma, Okla | OR Oregon, Ore, Oreg | PA Pennsylvania, Penn, Penna | RI Rhode Island
SC South Carolina, S Carolina | SD South Dakota, S Dak, S Dakota | TN Tennessee, Tenn | TX Texas, Tex | UT Utah
VT Vermont | VA Virginia | WA Washington, Wash, Washington State | WV West Virginia, W Va, W Virginia
WI Wisconsin, Wis, Wisc | WY Wyoming, Wyo | AS American Samoa | GU Guam | MP Northern Mariana Islands
PR Puerto Rico | VI US Virgin Islands, Virgin Islands
"""
_SPELLINGS = {entry.strip()[:2]: entry.strip()[3:].split(", ") for entry in re.split(r"[|\n]", _STATES.strip())}

STATE_NAMES = {code: names[0] for code, names in sorted(_SPELLINGS.items())}
"""Postal code to name: the 50 states, DC and the territories."""
TERRITORIES = frozenset({"AS", "GU", "MP", "PR", "VI"})
USA = r"(?i)^(u\.?s\.?a?\.?|united states.*|america|pr|puerto rico)$"
"""Matches the names of the country."""

_IGNORED = r"[\s.,'ʻ’]"
_CODES = {
    re.sub(_IGNORED, "", spelling.lower()): code
    for code, names in _SPELLINGS.items()
    for spelling in (code, f"US-{code}", *names)
}
_COUNTRY = r"(?i)[\s,]+(?:United States(?: of America)?|U\.?S\.?(?:A\.?)?)$"
_ZIP = r"[\s,]+\d{5}(?:-\d{4})?$"


def read_states(cells: pl.Series) -> pl.Series:
    """Postal codes from states or from US addresses, which end in a state and perhaps a ZIP code. Null elsewhere."""
    distinct = cells.cast(pl.String).drop_nulls().unique()
    if all(cell in STATE_NAMES for cell in distinct):
        return cells.cast(pl.String)

    def lookup(spelling: pl.Expr) -> pl.Expr:
        key = spelling.str.to_lowercase().str.replace_all(_IGNORED, "")
        return key.replace_strict(_CODES, default=None, return_dtype=pl.String)

    cell = pl.col("cell")
    address = cell.str.replace(_COUNTRY, "")
    place = address.str.replace(_ZIP, "")
    # Without a comma, only a ZIP code shows that the last words are a state.
    last_words = (
        pl.when(address.str.contains(_ZIP)).then(lookup(place.str.extract(rf"((?:\S+ ){{{more}}}\S+)$")))
        for more in (2, 1, 0)
    )
    code = pl.coalesce(lookup(place), lookup(place.str.extract(r"[,\n]([^,\n]+)$")), *last_words)
    codes = distinct.str.normalize("NFKC").str.strip_chars().to_frame("cell").select(code).to_series()
    return cells.cast(pl.String).replace_strict(distinct, codes, default=None, return_dtype=pl.String)

"""Countries, by exact name or ISO 3166-1 code. Nothing is matched by likeness.

A file's column of countries is kept as it was written, among its other columns. `country` is worked out from it.
"""

import gettext
import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import polars as pl
import pycountry

from . import names
from .states import read_states
from .table import COUNTRY, EXTRA

_COMMON_NAMES = """
AE United Arab Emirates, UAE | BA Bosnia and Herzegovina, Bosnia | BN Brunei | BQ Caribbean Netherlands, Bonaire
CD DR Congo, DRC, Democratic Republic of the Congo, Democratic Republic of Congo, Congo Kinshasa
CG Congo, Congo Brazzaville | CI Côte d'Ivoire, Ivory Coast | CN China, Mainland China, PRC | CV Cape Verde
FK Falkland Islands | FM Micronesia | GR Greece, EL | HK Hong Kong, Hong Kong SAR | KR South Korea, Korea
GB United Kingdom, UK, Great Britain, Britain, England, Scotland, Wales, Northern Ireland, Großbritannien
IE Ireland, Republic of Ireland | MF Saint Martin | MK North Macedonia, Macedonia | MM Myanmar, Burma | MO Macao, Macau
NL Netherlands, Holland | PS Palestine, Palestinian Territory, Palestinian Territories | RU Russia, Russland, Россия
SH Saint Helena | SX Sint Maarten | SZ Eswatini, Swaziland | TL Timor-Leste, East Timor | TR Türkiye, Turkey
US United States, America, USA | VA Vatican City, Vatican | VG British Virgin Islands | VI US Virgin Islands | XK Kosovo
"""
"""What people write and the standard lacks. The first name of each is the one that is shown."""
_COMMON = {entry.strip()[:2]: entry.strip()[3:].split(", ") for entry in re.split(r"[|\n]", _COMMON_NAMES.strip())}
_LANGUAGES = (
    "de",
    "fr",
    "es",
    "it",
    "pt",
    "pt_BR",
    "nl",
    "pl",
    "sv",
    "da",
    "cs",
    "ru",
    "tr",
    "ja",
    "ko",
    "zh_CN",
    "ar",
)
_HEADINGS = frozenset({"paese", "nazione", "kraj", "ulke", "страна", "nationality", "nation", "countrycode"})
_LOCALE = re.compile(r"[a-z]{2}[-_]([A-Z]{2})")
_NOT_NAMIBIA = "na"
"""Far more often a missing value than Namibia's code."""


@cache
def country_names() -> dict[str, str]:
    """Each two-letter code's name in English."""
    standard = {one.alpha_2: getattr(one, "common_name", one.name) for one in pycountry.countries}
    return standard | {code: common[0] for code, common in _COMMON.items()}


@cache
def three_letter_codes() -> dict[str, str]:
    return {one.alpha_2: one.alpha_3 for one in pycountry.countries} | {"XK": "XKX"}


def _key(spelling: str) -> str:
    plain = unicodedata.normalize("NFKD", spelling.casefold().replace("&", " and "))
    return re.sub(r"^the\b|\(the\)|[\W_]", "", re.sub(r"^st\b", "saint", plain.strip()))


@cache
def _codes(language: str) -> dict[str, str]:
    """The code of each spelling in one language."""
    words = gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [language], fallback=True)
    spellings = [
        (words.gettext(getattr(one, field, one.name)), one.alpha_2)
        for one in pycountry.countries
        for field in ("official_name", "common_name", "name")
    ]
    if language == "en":
        spellings += [(spelling, code) for code, long in three_letter_codes().items() for spelling in (code, long)]
        spellings += [(spelling, code) for code, common in _COMMON.items() for spelling in common]
    return {key: code for spelling, code in spellings if (key := _key(spelling)) != _NOT_NAMIBIA}


def _lookup(spelling: str) -> str | None:
    key = _key(spelling)
    return next((_codes(language)[key] for language in ("en", *_LANGUAGES) if key in _codes(language)), None)


def _read(cell: str, is_in_a_state: bool) -> str | None:
    locale = _LOCALE.fullmatch(cell)
    if code := _lookup(locale[1] if locale else cell) or ("US" if is_in_a_state else None):
        return code
    # The last letters of an address are a province's code more often than a country's, so only a name counts.
    words = cell.replace(",", " ").split()
    endings = (" ".join(words[-count:]) for count in (4, 3, 2, 1) if count < len(words))
    return next(filter(None, (_lookup(end) for end in endings if len(end) > 3 or end in ("UK", "USA", "UAE"))), None)


def read_countries(cells: pl.Series) -> pl.Series:
    """Two-letter codes from names, codes, locales such as en-GB, and addresses that end in a name. Null elsewhere."""
    distinct = cells.cast(pl.String).drop_nulls().unique()
    codes = [_read(*pair) for pair in zip(distinct, read_states(distinct).is_not_null(), strict=True)]
    known = pl.Series(codes, dtype=pl.String)
    return cells.cast(pl.String).replace_strict(distinct, known, default=None, return_dtype=pl.String)


def find_countries(table: pl.DataFrame) -> str | None:
    """The column that is named for countries and mostly holds them. The item's country comes before its reviewer's."""
    headings = {name: name.removeprefix(EXTRA) for name in table.columns}
    named = [name for name, heading in headings.items() if names.words(heading) & (names.COUNTRY.core | _HEADINGS)]
    named.sort(key=lambda name: names.COUNTRY.match(headings[name]) != names.EXACT)
    distinct = ((name, table[name].drop_nulls().unique(maintain_order=True).head(500)) for name in named)
    return next((name for name, cells in distinct if 0 < len(cells) <= 2 * read_countries(cells).count()), None)


def country_column(table: pl.DataFrame, heading: str) -> str | None:
    """The review table's name for a file's column, which a dataset may spell as an earlier file did."""
    wanted = {names.compact(heading), names.compact(EXTRA + heading)}
    return next((name for name in table.columns if name.startswith(EXTRA) and names.compact(name) in wanted), None)


def with_countries(table: pl.DataFrame, columns: Sequence[str | None] | None = None) -> pl.DataFrame:
    """A review table with `country`, from the first of these columns to name one. By default a column is looked for.

    A review with a US state and no country is from the US.
    """
    if columns is None:
        columns = [find_countries(table.select(pl.selectors.starts_with(EXTRA)))]
    read = [pl.lit(read_countries(table[name])) for name in columns if name]
    return table.with_columns(
        pl.coalesce(*read, pl.when(pl.col("state").is_not_null()).then(pl.lit("US"))).alias(COUNTRY)
    )

"""The one Jinja environment. It knows nothing of HTTP, so the command line can write reports with it."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..engine.core.formats import FORMATS
from ..engine.result.filters import value_name
from .assets import static_folder
from .figures.theme import colour

templates = Environment(
    loader=PackageLoader("whystars.frontend"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters.update({function.__name__: function for function in FORMATS})
templates.globals.update(
    static_folder=static_folder, colour=colour, value_name=value_name, standalone=False, csrf_token=None
)
templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False, "default": str}

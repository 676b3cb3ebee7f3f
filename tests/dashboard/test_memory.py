"""A large fit takes hundreds of megabytes, so none may wait for the garbage collector."""

import gc
import re

import pytest

from support.scenes import demo_csv
from support.servers import fit, upload
from whystars.engine.result.fit import Fit
from whystars.frontend import pages
from whystars.service.fits import cache
from whystars.service.kit.modules import modules_of

pytestmark = pytest.mark.system


def fits_in_memory():
    return sum(type(one) is Fit for one in gc.get_objects())


def test_no_page_keeps_a_fit_that_the_cache_has_dropped(service):
    fit_id, client = fit(service, upload(service, demo_csv(400))), service.client("admin", prefix="")
    client.headers["Accept"] = "text/html"
    routes = [route for module in modules_of(pages) if hasattr(module, "router") for route in module.router.routes]
    paths = [route.path for route in routes if re.fullmatch(r"/fits/\{fit_id\}[/\w-]*", route.path)]
    assert len(paths) > 20
    cache.clear()
    gc.collect()
    gc.disable()
    try:
        before, kept = fits_in_memory(), []
        for path in paths:
            if client.get(path.format(fit_id=fit_id), params={"rating_min": 2}).is_success:
                cache.clear()
                kept += [path] * (fits_in_memory() > before)
            cache.clear()
            before = fits_in_memory()
    finally:
        gc.enable()
    assert kept == []

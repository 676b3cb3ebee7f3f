"""A large fit takes hundreds of megabytes, so none may wait for the garbage collector."""

import gc
import re

import pytest

from support.scenes import demo_csv
from support.servers import fit, upload
from whystars.api import routes
from whystars.engine.result.fit import Fit
from whystars.frontend import pages
from whystars.service.fits import cache
from whystars.service.kit.modules import modules_of

pytestmark = pytest.mark.system


def fits_in_memory():
    return sum(type(one) is Fit for one in gc.get_objects())


@pytest.mark.parametrize(("package", "prefix"), [(pages, ""), (routes, "/api/v1")], ids=["pages", "REST"])
def test_no_request_keeps_a_fit_that_the_cache_has_dropped(service, package, prefix):
    fit_id, client = fit(service, upload(service, demo_csv(400))), service.client("admin", prefix=prefix)
    every = [route for module in modules_of(package) if hasattr(module, "router") for route in module.router.routes]
    paths = [route.path for route in every if re.fullmatch(r"/fits/\{fit_id\}[/\w-]*", route.path)]
    cache.clear()
    gc.collect()
    gc.disable()
    try:
        before, answered = fits_in_memory(), 0
        for path in paths:
            answer = client.get(path.format(fit_id=fit_id), params={"rating_min": 2})
            cache.clear()
            earlier, before = before, fits_in_memory()
            if answer.is_success:  # A refusal's traceback does keep the fit for a while.
                assert before <= earlier, path
                answered += 1
    finally:
        gc.enable()
    assert answered > 15

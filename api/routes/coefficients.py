from fastapi import APIRouter

from ...engine.analyses.coefficients import coefficients
from ..reporting import add_report

router = APIRouter(tags=["reports"])

add_report(router, "coefficients", coefficients)

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from ...engine.result.filters import Filters
from ...service.reporting.fixes import fixes_in_view, judged
from ..access import VIEWER
from ..context import FitPage
from ..figures.fixes import fix_chart

router = APIRouter(dependencies=[VIEWER])


@router.get("/fits/{fit_id}/fixes")
def fixes_page(page: FitPage, topic: str = "", theme: str = "") -> HTMLResponse:
    in_view = fixes_in_view(page.session, page.dataset.id, page.whole, page.filters)
    themes = {
        f"Complaints about {name}" if home else name: members
        for home, name in [*page.topic_options, (None, "Other complaints")]
        if (
            members := [
                (one.id, one.name)
                for one in page.shown_themes.values()
                if one.topic == home and one.kind == "complaint"
            ]
        )
    }
    return page.render(
        "fixes.html",
        tab="fixes",
        fixes=[judged(page.session, fix, page.id) for fix in in_view],
        chart=fix_chart,
        subject=page.subject(topic, theme),
        themes=themes,
        places=Filters(**page.filters.model_dump(include={"state", "country", "item", "extra"})),
    )

from support.browser import browser, page  # noqa: F401
from support.servers import up  # noqa: F401

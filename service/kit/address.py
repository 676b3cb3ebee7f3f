"""Where the dashboard can be reached."""

from .settings import PORT_FILE, get_settings


def dashboard_address() -> str | None:
    """None in a deployment that has not been told its address."""
    settings = get_settings()
    if settings.public_url:
        return str(settings.public_url).rstrip("/")
    port = settings.data_dir.expanduser() / PORT_FILE
    return f"http://127.0.0.1:{port.read_text().strip()}" if port.is_file() else None

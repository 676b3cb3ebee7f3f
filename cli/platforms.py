"""Where whystars runs. The Makefile runs this file before installing, so it imports nothing of the package."""

import platform
import sys

NO_WINDOWS = "The service does not run on Windows itself, which Celery does not support. Use WSL or Docker."


def obstacle(system: str, machine: str, python: "tuple[int, int]") -> str:
    """Why the pinned libraries cannot be installed and run there. It is empty if they can."""
    if system == "Windows":
        return NO_WINDOWS
    if (system, machine) == ("Darwin", "x86_64"):
        return (
            "numba, which compiles the sampler, has no build for Intel Macs. Use Docker, "
            "or on Apple silicon a Python that is built for arm64."
        )
    if not (3, 11) <= python <= (3, 14):
        return (
            f"The pinned libraries need Python 3.11 to 3.14, and this is {python[0]}.{python[1]}. "
            "Name another, as in `make run PYTHON=python3.14`."
        )
    return ""


if __name__ == "__main__":
    sys.exit(obstacle(platform.system(), platform.machine(), sys.version_info[:2]) or 0)

"""The name that a user gives to a dataset, a key, a sample or a rater."""

from typing import Annotated

from pydantic import StringConstraints

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")
]

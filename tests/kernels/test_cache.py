import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

from whystars.engine.kernels import compiler


def test_kernels_call_across_files_only_into_modules_that_name_the_cache():
    imported = {
        name
        for path in Path(compiler.__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.level == 1
        for name in ([node.module] if node.module else [alias.name for alias in node.names])
    }
    assert "lanes" in imported
    assert imported <= set(compiler.SHARED_MODULES)


PROGRAM = """
import sys

import numpy as np
from whystars.engine.kernels.compiler import kernel


@kernel
def hashed(count):
    return len(np.empty(count)), hash("room")


assert hashed(3) == (3, hash("room"))
print(len(hashed.stats.cache_hits), "numba.np.linalg" in sys.modules)
if len(sys.argv) > 1:
    print(hashed(np.int32(2))[0])
"""


@pytest.mark.system
def test_a_stored_kernel_runs_without_numbas_compiler_which_still_works_afterwards(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)

    def printed(*arguments):
        command, environment = (
            [sys.executable, "program.py", *arguments],
            os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
        )
        return subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True, text=True).stdout

    assert printed().split() == ["0", "True"]
    assert printed("and compile").split() == ["1", "False", "2"]

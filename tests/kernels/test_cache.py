import ast
from pathlib import Path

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

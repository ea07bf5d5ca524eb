import ast

from tests.helpers import ROOT


def compiled_functions():
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            decorators = getattr(node, "decorator_list", [])
            if any(ast.unparse(each).startswith("jit") for each in decorators):
                yield node


def test_no_compiled_loop_raises_a_variable_to_a_power():
    """Its rounding would depend on what the process compiled before, as `jit.py` explains."""
    functions = list(compiled_functions())
    assert "levinson" in [function.name for function in functions]
    powers = [
        f"{function.name}: {ast.unparse(node)}"
        for function in functions
        for node in ast.walk(function)
        if isinstance(getattr(node, "op", None), ast.Pow)
        and any(isinstance(part, ast.Name) for part in ast.walk(node))
    ]
    assert powers == []

"""Turns the docstrings and signatures of a stub into the table of src/py/docstrings.h."""

import ast
import json
from collections.abc import Iterator


def parameters_of(function: ast.FunctionDef) -> list[str]:
    """They lose their annotations, which a C function's signature can't have."""
    for node in ast.walk(function.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    return [each for each in ast.unparse(function.args).split(", ") if each]


def signature_of(node: ast.FunctionDef | ast.ClassDef, is_in_class: bool) -> list[str] | None:
    if isinstance(node, ast.ClassDef):
        methods = (each for each in node.body if isinstance(each, ast.FunctionDef))
        constructor = next((each for each in methods if each.name == "__new__"), None)
        return parameters_of(constructor)[1:] if constructor else None
    decorators, parameters = set(map(ast.unparse, node.decorator_list)), parameters_of(node)
    if "property" in decorators:
        return None
    if not is_in_class or "staticmethod" in decorators:
        return parameters
    receiver = "$type" if "classmethod" in decorators else "$self"
    return [receiver, *["/"] * ("/" not in parameters), *parameters[1:]]


def entries(body: list[ast.stmt], owner: str = "") -> Iterator[tuple[str, str, str]]:
    for node in body:
        if not isinstance(node, ast.FunctionDef | ast.ClassDef):
            continue
        if text := ast.get_docstring(node):
            if (signature := signature_of(node, bool(owner))) is not None:
                text = f"{node.name}({', '.join(signature)})\n--\n\n{text}"
            yield owner, node.name, text
        if isinstance(node, ast.ClassDef):
            yield from entries(node.body, node.name)


def c_source(stub: str) -> str:
    rows = [
        "    {" + ", ".join(json.dumps(text, ensure_ascii=False) for text in entry) + "},\n"
        for entry in sorted(entries(ast.parse(stub).body))
    ]
    return (
        '#include "py/docstrings.h"\n\n'
        f"const cw_py_docstring cw_py_docstrings[] = {{\n{''.join(rows)}}};\n"
        f"const size_t cw_py_docstring_count = {len(rows)};\n"
    )

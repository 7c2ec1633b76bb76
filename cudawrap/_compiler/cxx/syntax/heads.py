"""Finds where a declaration ends, and the words that say what it declares."""

from dataclasses import dataclass, field

from cudawrap._compiler.cxx.syntax.tokens import Tokens, is_name

CLASS_KEYS = ("struct", "class", "union", "enum")
# What a parenthesis may follow in a declaration, without being a function's name.
ATTRIBUTES = {
    *("__attribute__", "__attribute", "__declspec", "alignas", "asm", "__asm__", "_Pragma"),
    *("__align__", "__builtin_align__", "__launch_bounds__", "__cluster_dims__", "__maxnreg__"),
    *("__block_size__", "decltype", "typeof", "__typeof__", "noexcept", "throw", "requires"),
    "explicit",
}
_GOES_ON_AFTER_BRACES = (",", "{", ">", "(", ".", "catch")


@dataclass
class Head:
    """Indices into the tokens. What brackets or template arguments enclose is not looked at."""

    first: int
    end: int = 0
    specifiers: int = 0  # past `template <...>`
    outer: list[int] = field(default_factory=list)  # the words from there to the body or the "="
    parameters: int | None = None  # the "(" after a function's name
    name: str = ""  # the function's
    body: int | None = None  # the "{" of a function or a class, or a constructor's ":"
    initializer: int | None = None
    is_closed: bool = False


def after_angles(tokens: Tokens, index: int, end: int) -> int | None:
    """Past the template arguments that open at `index`; None if that is no such bracket."""
    depth = 0
    while index < end and tokens[index] not in (";", ")", "}"):
        if tokens[index] == "<":
            depth += depth == 0 or not _is_less_than(tokens, index)
        elif tokens[index] == ">":
            depth -= 1
            if depth == 0:
                return index + 1
        elif tokens[index] == "{" and tokens[tokens.after(index)] not in (">", ",", "."):
            break
        index = tokens.after(index)
    return None


def _is_less_than(tokens: Tokens, index: int) -> bool:
    """Without knowing which names are templates, the spaces around it are the best sign."""
    before = tokens[index - 1]
    if before == "template" or not is_name(before):
        return before != "template"
    is_spaced = tokens.span(index - 1, index)[1] < tokens.starts[index]
    return is_spaced and tokens.starts[index + 1 : index + 2] != [tokens.starts[index] + 1]


def read_head(tokens: Tokens, first: int, end: int, with_arguments: set[str]) -> Head:
    """`with_arguments` are the macros that a parenthesis follows."""
    head = Head(first, specifiers=first)
    index, angles_fit = first, True
    while index < end and tokens[index] not in (";", "}"):
        word, following = tokens[index], tokens.after(index)
        if word == "{":
            if _ends_with_block(tokens, head, index):
                head.end, head.is_closed = min(following, end), index in tokens.closing
                return head
        elif head.initializer is not None or (head.body is not None and head.name):
            pass
        elif word == "<" and angles_fit:
            past = after_angles(tokens, index, end)
            angles_fit, following = past is not None, past or following
            if past and [tokens[i] for i in head.outer[:2]] == ["template"]:
                head.specifiers, head.outer = past, []
        elif word == "=":
            head.initializer = index
        elif word == ":" and head.name:
            head.body = index
        elif word == "operator" and not head.name:
            head.outer.append(index)
            following = _read_operator(tokens, head, index, end)
        else:
            if (
                word == "("
                and not head.name
                and _are_parameters(tokens, head, index, with_arguments)
            ):
                head.parameters, head.name = index, tokens[head.outer[-1]]
            head.outer.append(index)
        index = following
    head.is_closed = index < end and tokens[index] == ";"
    head.end = max(first + 1, min(index + head.is_closed, end))
    return head


def _read_operator(tokens: Tokens, head: Head, index: int, end: int) -> int:
    """Gives the index past the operator's name."""
    index += 2
    while index < end and tokens[index] not in ("(", ";", "{"):
        index += 1
    if tokens[index] == "(":
        head.parameters, head.name = index, "operator"
    return index


def _are_parameters(tokens: Tokens, head: Head, index: int, with_arguments: set[str]) -> bool:
    name = tokens[head.outer[-1]] if head.outer else ""
    if not is_name(name) or name in ATTRIBUTES or tokens[index + 1] in ("*", "&"):
        return False
    following = tokens[tokens.after(index)]
    if name in with_arguments:  # an attribute, unless it makes the function's whole head
        is_type = any(tokens[i] in CLASS_KEYS for i in head.outer[-2:])
        return following in ("{", ";", "(", "const") and not is_type
    return following != "("  # as in `void (name)(int)`


def _ends_with_block(tokens: Tokens, head: Head, index: int) -> bool:
    if head.initializer is not None:
        return False
    is_first = head.body is None
    if is_first:
        head.body = index
    following = tokens[tokens.after(index)]
    if following == ";" or following in _GOES_ON_AFTER_BRACES:
        return False
    is_type = is_first and any(tokens[i] in CLASS_KEYS for i in head.outer)
    return bool(head.name) or (is_first and not is_type)

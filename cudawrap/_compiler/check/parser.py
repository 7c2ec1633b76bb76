"""Parses PTX text. Whatever it can't read it leaves out, and so the rewriter leaves it alone."""

import math
import re

from cudawrap._compiler.check.syntax import (
    DIRECTIVE,
    LABEL,
    NAME,
    Function,
    ParameterList,
    Position,
    Register,
    Scope,
    Statement,
    Unit,
    Variable,
    bits_of,
    integer,
)

_MAX_DEPTH = 200
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)')
_NUMBER = r"\s+(\d{1,9})"
_ANYWHERE = r"""\#[^\n]*
    |\.file\s+(?P<file>\d{1,9})\s+"(?P<path>[^"\n]*)"(?:\s*,\s*\w+)*"""
_TOP = re.compile(
    rf"""\s*+(?P<whole>{_ANYWHERE}
    |\.version\s+(?P<major>\d{{1,3}})\.(?P<minor>\d{{1,3}})
    |\.target\s+\w+(?:\s*,\s*\w+)*|\.address_size\s+\d+|@@DWARF[^\n]*
    |\.section\b[^}}]*+\}}?
    |(?:\.(?P<linkage>extern|visible|weak)\s++)?\.(?P<kind>entry|func)\b
        (?:\s*+\.attribute\s*+\((?:[^()]|\([^()]*+\))*+\))?
        \s*+(?:\((?P<results>[^()]*+)\)\s*+)?(?P<name>[\w$%]++)(?:\s*+\((?P<parameters>[^()]*+)\))?
        (?P<directives>(?:\.pragma\b[^;{{]*+;|[^;{{])*+)(?P<opening>[;{{]?)
    |(?P<other>[^;]++;?|;))""",
    re.X,
)
_BODY = re.compile(
    rf"""\s*+(?P<whole>
    (?P<label>[\w$%]++)\s*+:(?!:)
    |(?:@\s*+(?P<predicate>!?\s*+[\w$%]++)\s*+)?(?P<opcode>[a-z][\w.:]*+)(?P<operands>[^;]*+);?
    |(?P<loc>\.loc(?:\s++\d++\b)++
        (?:\s*+,\s*+(?:function_name\s++[\w$.+]++|inlined_at(?:\s++\d++\b)++))*+)
    |(?P<brace>[{{}}])
    |{_ANYWHERE}
    |(?P<other>[^;]++;?|;))""",
    re.X,
)
_PLACE = re.compile(rf"(?:\.loc|inlined_at){_NUMBER * 3}")
_OPERAND = re.compile(r"(?:[^,\[{(]|\[[^\]]*+\]?|\{[^}]*+\}?|\([^)]*+\)?)++")
_DECLARATION = re.compile(r"\s*+((?:\.align\s++\w++\s*+|\.\w++(?:\([^()]*+\))?\s*+)++)([^=;]*+)=?")
_DECLARATOR = re.compile(
    r"\s*+([\w$%]++)\s*+(?:<\s*+(\d{1,9})\s*+>|((?:\[[^\]]*+\]\s*+){0,32}))\s*+"
)
_SPACES = ("reg", "param", "global", "shared", "local", "const")
_NO_RESULT = ("bra", "brx", "nanosleep", "stackrestore")
_LINKAGES = ("extern", "visible", "weak", "common")


def parse(text: str) -> Unit:
    return _Parser(text).run()


def _blank(found: re.Match[str]) -> str:
    if found[0][0] == '"':
        return '"' + " " * (len(found[0]) - 2) + '"' * (len(found[0]) > 1)
    return " " * len(found[0])


def _declare(text: str, scope: Scope) -> list[Register | Variable]:
    """Enters the registers or variables of one declaration, if that is what the text is."""
    found = _DECLARATION.match(text)
    words = re.findall(r"\w+", found[1]) if found else []
    space = next((word for word in words if word in _SPACES), None)
    bits = max(map(bits_of, words), default=0)
    if not (found and space):
        return []
    lanes = next((int(word[1]) for word in words if word in ("v2", "v4", "v8")), 1)
    stated = integer(words[words.index("align") + 1]) if "align" in words[:-1] else None
    declared: list[Register | Variable] = []
    for declarator in filter(None, map(_DECLARATOR.fullmatch, found[2].split(","))):
        name, count, dimensions = declarator.groups()
        if space == "reg" and count:
            scope.families[name] = int(count), bits * (lanes == 1)
        elif space == "reg":
            declared.append(Register(name, bits * (lanes == 1)))
        else:
            sides = [
                integer(side.strip()) or 0 for side in re.findall(r"\[(.*?)\]", dimensions or "")
            ]
            item = bits // 8 * lanes
            variable = Variable(
                name, space, max(item * math.prod(sides), 0) or None, stated or item
            )
            variable.linkage = next((word for word in words if word in _LINKAGES), "")
            variable.is_nested, variable.initializer = scope.depth > 0, text[found.end() :]
            declared.append(variable)
    scope.names.update((each.name, each) for each in declared)
    return declared


def _declare_list(text: str | None, scope: Scope) -> list[Register | Variable]:
    """What can't be read keeps its place, with a name that nothing refers to."""
    items = text.split(",") if text and not text.isspace() else []
    return [(_declare(item, scope) or [Register("", 0)])[0] for item in items]


class _Parser:
    def __init__(self, text: str) -> None:
        self.unit = Unit(text)
        self.code = _STRING_OR_COMMENT.sub(_blank, text)  # every character keeps its place
        self.positions: dict[tuple[str, ...], Position] = {}

    def run(self) -> Unit:
        at = 0
        while found := _TOP.match(self.code, at):
            at = found.end()
            if found["name"]:
                at = self._function(found)
            elif found["major"]:
                self.unit.version = int(found["major"]), int(found["minor"])
            elif found["file"]:
                self._file(found)
            elif found["other"]:
                self._top_level(found["other"])
        return self.unit

    def _file(self, found: re.Match[str]) -> None:
        self.unit.files[int(found["file"])] = self.unit.text[slice(*found.span("path"))]

    def _top_level(self, text: str) -> None:
        _declare(text, self.unit.scope)
        self.unit.mentioned.update(NAME.findall(text.partition("=")[2]))
        if text.startswith(".alias") and len(names := NAME.findall(text)) == 2:
            self.unit.aliases[names[0]] = names[1]

    def _function(self, found: re.Match[str]) -> int:
        scope = Scope(self.unit.scope)
        results = _declare_list(found["results"], scope)
        parameters = _declare_list(found["parameters"], scope)
        listed = found["parameters"] is not None
        span = found.span("parameters") if listed else (found.end("name"),) * 2
        function = Function(
            found["name"],
            found["linkage"] or "",
            found["kind"] == "entry",
            results,
            parameters,
            ParameterList(*span, not parameters, listed),
            found["directives"],
        )
        end = self._body(function, scope, found.end()) if found["opening"] == "{" else found.end()
        if function.body or found["opening"] == ";":
            self.unit.functions.append(function)
        return end

    def _body(self, function: Function, scope: Scope, start: int) -> int:
        at, position = start, None
        while (found := _BODY.match(self.code, at)) and scope.depth < _MAX_DEPTH:
            at = found.end()
            statement = Statement(found.start("whole"), at, scope, position, DIRECTIVE, [])
            if found["opcode"]:
                function.statements.append(_instruction(statement, found))
            elif found["loc"]:
                position = self._position(found["loc"])
            elif found["label"]:
                statement.opcode, statement.operands = LABEL, [found["label"]]
                function.statements.append(statement)
            elif found["brace"] == "{":
                scope = Scope(scope)
            elif found["brace"] and scope.parent and scope.depth:
                scope = scope.parent
            elif found["brace"]:
                function.body = start, at - 1
                return at
            elif found["file"]:
                self._file(found)
            elif found["other"]:
                self._directive(function, statement, found["other"])
        return len(self.code)

    def _directive(self, function: Function, statement: Statement, text: str) -> None:
        if text.startswith(".callprototype") and (
            found := re.match(r"\.\w+\s*+(?:\([^()]*+\)\s*+)?_(?:\s*+\(([^()]*+)\))?", text)
        ):
            listed = found[1] is not None
            start, end = (
                statement.start + at for at in (found.span(1) if listed else (found.end(),) * 2)
            )
            function.prototypes.append(
                ParameterList(start, end, not (found[1] or "").strip(), listed)
            )
        elif text.startswith(".calltargets"):
            self.unit.mentioned.update(NAME.findall(text))
        _declare(text, statement.scope)
        self.unit.mentioned.update(NAME.findall(text.partition("=")[2]))
        if text.startswith(".pragma"):
            statement.operands = [self.unit.text[statement.start : statement.end]]
        function.statements.append(statement)

    def _position(self, text: str) -> Position | None:
        places = _PLACE.findall(text)
        if not places:
            return None
        caller = None
        if len(places) > 1:
            file, line, _ = places[1]
            caller = self.positions.get(places[1]) or Position(int(file), int(line), None)
        file, line, _ = places[0]
        position = self.positions[places[0]] = Position(int(file), int(line), caller)
        return position


def _instruction(statement: Statement, found: re.Match[str]) -> Statement:
    statement.opcode, *statement.modifiers = found["opcode"].split(".")
    statement.operands = [
        operand for each in _OPERAND.findall(found["operands"]) if (operand := each.strip())
    ]
    statement.predicate = "".join((found["predicate"] or "").split())
    first = "".join(statement.operands[:1])
    if statement.opcode == "call":
        has_result = first.startswith("(")
    else:
        has_result = not first.startswith("[") and statement.opcode not in _NO_RESULT
    statement.writes = statement.scope.registers_in(first) if has_result else []
    statement.reads = statement.scope.registers_in(" ".join(statement.operands[has_result:]))
    return statement

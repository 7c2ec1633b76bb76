"""Decides what becomes of each declaration, by following the names that device code uses.

A name stands for all that is called so, in any scope. That keeps too much rather than too little,
so no overload or specialization that device code could choose is ever missing.
"""

import functools
import re
from collections.abc import Iterable
from enum import Enum

from cudawrap._compiler.cxx.adapting.files import File, Files
from cudawrap._compiler.cxx.adapting.launches import Launch, launches
from cudawrap._compiler.cxx.adapting.lessons import Lessons
from cudawrap._compiler.cxx.syntax.declarations import Declaration, Kind

_FUNCTIONS = (Kind.BOTH, Kind.CONSTEXPR, Kind.HOST_FUNCTION)
_DECLARING_WORDS = (
    "struct class union enum typedef using namespace template const constexpr _Pragma"
)
_STATEMENT_WORDS = frozenset(["if", "else", "for", "while", "do", "switch", "case", "catch"])


class Fate(Enum):
    """Of a declaration that is not set aside whole."""

    KEPT = 1
    ANNOTATED = 2  # with __device__
    # A function without its body. A call still resolves to it, as under nvcc, and is then refused.
    DECLARED = 3


class Selection:
    def __init__(self, files: Files, lessons: Lessons, *, default_device: bool) -> None:
        self._files, self._lessons, self._default_device = files, lessons, default_device
        self.fates: dict[Declaration, Fate] = {}
        self.reached: set[str] = set()
        self.launches: dict[File, list[Launch]] = {}
        self.in_macros: dict[Declaration, File] = {}  # the host code that macros expand to
        self._pending: list[str] = []
        self._waiting: dict[str, list[Declaration]] = {}
        self._read_macros: set[str] = set()
        self._survey([each for file in files.all for each in file.declarations])

        self._reach([*lessons.wanted, *files.unedited_words, "operator"])
        for file in files.all:
            self._consider_file(file)
        while self._pending:
            name = self._pending.pop()
            self._reach(files.macros.uses.get(name, ()))
            for declaration in self._waiting.pop(name, ()):
                self._keep(declaration)
        for declaration, fate in list(self.fates.items()):
            if fate is Fate.DECLARED and not self._can_be_declared(declaration):
                del self.fates[declaration]

    def _survey(self, everything: list[Declaration]) -> None:
        reader, macros = self._files.reader, self._files.macros
        device = [each for each in everything if each.kind in (Kind.DEVICE, Kind.BOTH)]
        kernels = [each for each in device if not reader.kernel_words.isdisjoint(each.outer_words)]
        types = [each for each in everything if each.kind in (Kind.TYPE, Kind.CONSTANT)]
        self._device_names = _names(device)
        self._kernel_names = _names(kernels)
        self.templates = _names(each for each in kernels if each.is_template)
        self._type_names = _names(each for each in types if not each.is_specialization)
        self._failed_names = _names(each for each in types if each in self._lessons.failures)
        members = [member for each in types for member in each.members if member.head.body is None]
        self._device_members = {
            (each.scope, each.head.name)
            for each in members
            if each.kind in (Kind.DEVICE, Kind.BOTH)
        } - {(each.scope, each.head.name) for each in members if each.kind is Kind.HOST_FUNCTION}
        self._declaring = macros.expanding_to(_DECLARING_WORDS.split())
        self._essential = macros.expanding_to(["struct", "class"]) | macros.uneven
        self._essential |= reader.device_words
        self._declaring |= self._essential
        self._macro_files = {macro.body: file for file in self._files.all for macro in file.macros}

    def _reach(self, names: Iterable[str]) -> None:
        new = set(names) - self.reached
        self.reached |= new
        self._pending += new

    def _consider_file(self, file: File) -> None:
        if file.is_fragment:
            self._reach(file.code.names(0, len(file.code.words)))
        for directive in file.directives:
            if directive.tokens.words[1:3] == ["pragma", "unroll"]:
                self._reach(directive.tokens.words)
        found: list[Launch] = []
        for declaration in file.declarations:
            self._consider(declaration, in_class=False)
            for host in (declaration, *declaration.members):
                if host.kind is Kind.HOST_FUNCTION:
                    found += launches(host, self.templates)
        self.launches[file] = [each for each in found if each not in self._lessons.failed_launches]
        for launch in self.launches[file]:
            self._reach(launch.words)

    def _consider(self, declaration: Declaration, *, in_class: bool) -> None:
        """Keeps it now, or when one of its names is reached, or never."""
        if not self._may_stay(declaration, in_class):
            return
        if declaration.kind is Kind.MACRO:
            self._consider_macros(declaration, in_class)
        if self._is_root(declaration, in_class) or not self.reached.isdisjoint(declaration.names):
            self._keep(declaration)
        else:
            for name in declaration.names:
                self._waiting.setdefault(name, []).append(declaration)

    def _may_stay(self, declaration: Declaration, in_class: bool) -> bool:
        kind, names = declaration.kind, declaration.names
        if kind in _FUNCTIONS:
            return in_class or kind is Kind.BOTH or declaration.head.name not in self._kernel_names
        if declaration in self._lessons.failures:
            return False
        if kind is Kind.HOST_VARIABLE:
            return self._default_device
        if kind is Kind.INSTANCE and declaration.head.name:
            return declaration.head.name in self._device_names
        if kind is Kind.MACRO:
            return in_class or not self._declaring.isdisjoint(declaration.words)
        if kind is Kind.NAMELESS:  # such as std::chrono, which is the host's
            return declaration.words[:4] != ["using", "namespace", "std", "::"] or (
                "complex_literals" in declaration.words
            )
        # Were only the faulty one of a name set aside, device code might get another in silence.
        return in_class or kind is Kind.DEVICE or self._failed_names.isdisjoint(names)

    def _is_root(self, declaration: Declaration, in_class: bool) -> bool:
        if declaration.kind is Kind.HOST_FUNCTION:
            return self._default_device and in_class
        if declaration.is_specialization and declaration.kind is not Kind.DEVICE:
            return in_class or self.is_foreign(declaration)
        by_name = (Kind.TYPE, Kind.CONSTANT, Kind.CONSTEXPR, Kind.HOST_VARIABLE)
        is_class_instance = declaration.kind is Kind.INSTANCE and not declaration.head.name
        return in_class or not (declaration.kind in by_name or is_class_instance)

    def is_foreign(self, specialization: Declaration) -> bool:
        """Whether it is of a library's template, which the library may use of its own accord."""
        return self._type_names.isdisjoint(specialization.names) and specialization.scope != "std"

    def hidden_names(self, variable: Declaration) -> list[str]:
        """Those of a host variable under which device code would find something else instead."""
        is_defined_here = {"extern", "::"}.isdisjoint(
            variable.outer_words[:1] + variable.outer_words[-2:]
        )
        if variable.kind is not Kind.HOST_VARIABLE or not (variable.scope and is_defined_here):
            return []
        scopes = self._scopes_of_kept_names
        return [
            name for name in variable.names if name in scopes and variable.scope not in scopes[name]
        ]

    @functools.cached_property
    def _scopes_of_kept_names(self) -> dict[str, set[str]]:
        scopes: dict[str, set[str]] = {}
        for each in self.fates:
            for name in each.names if each.kind is not Kind.FIELD else ():
                scopes.setdefault(name, set()).add(each.scope)
        return scopes

    def is_essential(self, macro_use: Declaration) -> bool:
        """Whether device code might change without it, and yet compile."""
        return not self._essential.isdisjoint(macro_use.words)

    def _fate(self, declaration: Declaration) -> Fate | None:
        kind, head = declaration.kind, declaration.head
        if kind not in _FUNCTIONS:
            return Fate.KEPT
        failures = len(self._lessons.failures.get(declaration, ()))
        is_declared_device = (declaration.scope, head.name) in self._device_members
        runs = kind is not Kind.HOST_FUNCTION or self._default_device
        if runs or (declaration.is_qualified and is_declared_device):
            if not failures:
                return Fate.KEPT if kind is Kind.BOTH else Fate.ANNOTATED
            failures -= 1
        is_specialization = declaration.words[:3] == ["template", "<", ">"]
        is_virtual_destructor = {"virtual", "~"} <= set(declaration.outer_words)
        if (
            failures
            or is_virtual_destructor
            or (declaration.is_qualified and not is_specialization)
        ):
            return None
        return Fate.DECLARED

    def _keep(self, declaration: Declaration) -> None:
        if declaration in self.fates or not (fate := self._fate(declaration)):
            return
        self.fates[declaration] = fate
        tokens, head, members = declaration.tokens, declaration.head, declaration.members
        if members:
            self._reach(tokens.names(head.first, members[0].head.first))
            self._reach(tokens.names(members[-1].head.end, head.end))
            for member in members:
                self._consider(member, in_class=True)
        elif fate is not Fate.DECLARED:
            self._reach(tokens.names(head.first, head.end))

    def _can_be_declared(self, function: Declaration) -> bool:
        """Not if it takes a type that device code does not have, and so could not pass."""
        head = function.head
        names = function.tokens.names(head.first, head.body or head.end) - self.reached
        return self._type_names.isdisjoint(names) and not any(
            re.fullmatch(r"std::\w+(?<!_t)", name) for name in names
        )

    def _consider_macros(self, use: Declaration, in_class: bool) -> None:
        """A macro may define a kernel together with the host function that launches it."""
        macros, pending = self._files.macros, use.words
        while pending:
            if (name := pending.pop()) not in macros.whole or name in self._read_macros:
                continue
            self._read_macros.add(name)
            for macro in macros.definitions[name]:
                if file := self._macro_files.get(macro.body):
                    for each in self._files.reader.read(macro.body, in_class=in_class):
                        pending += each.words if each.kind is Kind.MACRO else []
                        self._consider_in_macro(each, file, in_class)

    def _consider_in_macro(self, declaration: Declaration, file: File, in_class: bool) -> None:
        """Only what can't be a statement is touched, since the macro may be used as one too."""
        head, words = declaration.head, declaration.outer_words
        for member in declaration.members:
            self._consider_in_macro(member, file, True)
        is_function = (
            declaration.kind in (Kind.HOST_FUNCTION, Kind.CONSTEXPR)
            and head.body is not None
            and _STATEMENT_WORDS.isdisjoint(words)
            and head.name not in self._files.macros.definitions
            and (words[0] != head.name or head.name == declaration.scope)
        )
        if is_function and not self._default_device:
            self.in_macros[declaration] = file
            if declaration.kind is Kind.CONSTEXPR:
                self.fates[declaration] = Fate.ANNOTATED
            elif in_class:
                self.fates[declaration] = Fate.DECLARED
        elif declaration.kind is Kind.INSTANCE and not self._may_stay(declaration, False):
            self.in_macros[declaration] = file


def _names(declarations: Iterable[Declaration]) -> set[str]:
    return {name for each in declarations for name in each.names}

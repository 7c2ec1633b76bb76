"""Draws lessons from an attempt's errors. Names are all that we know of the code, so the first
attempt may keep too much or too little."""

import re

from cudawrap._compiler.cxx.adapting import standard
from cudawrap._compiler.cxx.adapting.files import Files
from cudawrap._compiler.cxx.adapting.host_libraries import library_of
from cudawrap._compiler.cxx.adapting.lessons import Lessons
from cudawrap._compiler.cxx.adapting.reports import Report
from cudawrap._compiler.cxx.adapting.selection import Fate, Selection
from cudawrap._compiler.cxx.log import Diagnostic
from cudawrap._compiler.cxx.syntax.declarations import Declaration, Kind

_CLASH = re.compile(r"invalid redeclaration|already been (declared|defined)|is incompatible with")
_NO_TEMPLATE = re.compile(r'is not a template|has no (\w+ )*member|name followed by "::"')
# What a declaration that uses host code draws from NVRTC. Any other error is the user's to see.
_NEEDS_THE_HOST = re.compile(
    f"{_NO_TEMPLATE.pattern}|is undefined|must be a namespace name|not a class or struct name"
    "|dynamic initialization|exception|is not a type name|must have a constant value|typeid"
    "|qualified name is not allowed|incomplete type"
)


def learn(
    lessons: Lessons,
    errors: list[Diagnostic],
    files: Files,
    selection: Selection | None,
    report: Report,
) -> bool:
    """False if another attempt would go no better."""
    before = lessons.count()
    _learn_names(lessons, errors, files, selection)
    if selection is None:
        lessons.has_host_code = any("not allowed in JIT mode" in e.message for e in errors) or any(
            library_of(each.name) for each in files.every_include() if not each.file
        )
    elif lessons.count() == before:
        _learn_failures(lessons, errors, selection, report)
    return lessons.count() > before


def _learn_names(
    lessons: Lessons, errors: list[Diagnostic], files: Files, selection: Selection | None
) -> None:
    declarations = [each for file in files.all for each in file.declarations]
    declared = {name for each in declarations for name in each.names}
    unused = declared - selection.reached if selection else set()
    uses_std = any(re.search(r"using\s+namespace\s+std\s*;", file.text) for file in files.all)
    for error in errors:
        names = set(error.quoted_names)
        if ours := standard.declared_in(error.context):
            lessons.not_in_libcuxx.add(ours)
        elif _CLASH.search(error.message):
            lessons.users_own |= names & declared
        elif uses_std and _NEEDS_THE_HOST.search(error.message):
            lessons.unqualified.update(filter(standard.header_of, names - declared))
        lessons.wanted |= names & unused


def _learn_failures(
    lessons: Lessons, errors: list[Diagnostic], selection: Selection, report: Report
) -> None:
    """Sets aside what turns out to need the host. Device code that uses it will fail next."""
    launches = {
        (file, each.offset): each for file, its in selection.launches.items() for each in its
    }
    culprits: dict[Declaration, Diagnostic] = {}
    for error in errors:
        if not (place := report.place_of(error)):
            continue
        file, offset = place
        if place in launches:
            lessons.failed_launches.setdefault(launches[place], error)
        elif culprit := _culprit(error, list(file.declarations_at(offset)), selection):
            culprits.setdefault(culprit, error)
    for culprit, error in culprits.items():
        lessons.failures.setdefault(culprit, []).append(report.in_users_words(error))


def _culprit(
    error: Diagnostic, around: list[Declaration], selection: Selection
) -> Declaration | None:
    """The innermost declaration that can be done without, if the error is one of host code."""
    for each in reversed(around):
        if each.kind is Kind.DEVICE or each not in selection.fates:
            return None
        if selection.fates[each] is Fate.DECLARED or (
            each.is_specialization and each.scope == "std"
        ):
            return each
        is_member = each is not around[0]
        if each.kind is Kind.FIELD or (each.kind is Kind.MACRO and is_member):
            continue  # a class is kept with all its fields, or not at all
        if each.kind is Kind.MACRO and selection.is_essential(each):
            return None
        is_foreign = each.is_specialization and selection.is_foreign(each)
        pattern = _NO_TEMPLATE if is_foreign else _NEEDS_THE_HOST
        return each if pattern.search(error.message) else None
    return None

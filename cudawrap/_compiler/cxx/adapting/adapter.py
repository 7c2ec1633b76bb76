"""Compiles a source that NVRTC refuses as it is, changing no more than the errors call for.

First it gets the standard headers, and only then is its host code set aside. Names are all that
we know of the code, so each compile's errors correct the next one's choices.
"""

import contextlib
import re
import tempfile
from collections.abc import Callable

from cudawrap._compiler.base.brackets import split_call
from cudawrap._compiler.base.options import Options
from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.child import libraries
from cudawrap._compiler.child.libraries import Outcome
from cudawrap._compiler.child.process import Deadline
from cudawrap._compiler.cxx import identifiers, includes, log, search_path
from cudawrap._compiler.cxx.adapting import standard
from cudawrap._compiler.cxx.adapting.files import Files
from cudawrap._compiler.cxx.adapting.host_libraries import library_of
from cudawrap._compiler.cxx.adapting.reports import USE_NVCC, Report
from cudawrap._compiler.cxx.adapting.rewriting import Rewriting
from cudawrap._compiler.cxx.adapting.selection import Fate, Lessons, Selection
from cudawrap._compiler.cxx.log import Diagnostic
from cudawrap._compiler.cxx.precompiled import Job
from cudawrap._compiler.cxx.syntax.declarations import Declaration, Kind
from cudawrap._compiler.formats import ptx
from cudawrap._errors import CompileError

_MAX_ROUNDS = 12
_DEFAULT_DEVICE = re.compile(r"-+(default-device|device-as-default-execution-space)")
_CLASH = re.compile(r"invalid redeclaration|already been (declared|defined)|is incompatible with")
_NO_TEMPLATE = re.compile(r'is not a template|has no (\w+ )*member|name followed by "::"')
# What host code draws from NVRTC. Any other error is the user's to see.
_NEEDS_THE_HOST = re.compile(
    rf"""{_NO_TEMPLATE.pattern}|is undefined|must be a namespace name|not a class or struct name"""
    "|dynamic initialization|exception|is not a type name|must have a constant value|typeid"
)


class Adapter:
    def __init__(
        self, source: Source, options: Options, deadline: Deadline, folder: str, *, alone: bool
    ) -> None:
        self._deadline, self._alone = deadline, alone
        self._flags, self._toolkits = search_path.split_off_toolkits(options.flags, folder)
        self._files = Files(source, options._replace(flags=tuple(self._flags)), folder)
        self._default_device = any(map(_DEFAULT_DEVICE.fullmatch, options.flags))
        self._lessons = Lessons()
        self._sets_aside = self._is_a_program()
        self._users_own: set[str] = set()  # names that our headers must leave to the user
        self._unqualified: set[str] = set()  # names of std that `using namespace std` reaches
        self._not_in_libcuxx: set[str] = set()
        self.log = ""
        self.host_functions: list[str] = []

    @property
    def flags(self) -> tuple[str, ...]:
        """The user's, with what they include by force left to the prelude."""
        paths = [search_path.STAND_INS, *self._toolkits]
        return (*includes.file_flags(self._flags)[1], *(f"-I{path}" for path in paths))

    def _is_a_program(self) -> bool:
        """Whether it is sure to fail with its host code in."""
        main = self._files.main
        return any(
            not (each.directive.depth or each.file or each.name in standard.HEADERS)
            and library_of(each.name)
            for each in main.includes
        ) or (
            "__CUDACC_RTC__" not in main.text
            and any(d.head.name == "main" for d in main.declarations)
        )

    def _has_host_code(self) -> bool:
        host = (Kind.HOST_FUNCTION, Kind.HOST_VARIABLE, Kind.CONSTEXPR)
        pending = [each for file in self._files.all for each in file.declarations]
        for each in pending:  # which grows meanwhile
            if each.kind in (*host, Kind.MACRO) or each.variables:
                return True
            pending += each.members
        return any(not each.file and library_of(each.name) for each in self._files.every_include())

    def compile(self, job: Job, run: Callable[[Job], Outcome]) -> Outcome:
        """Raises for any fault but one in the job's own expressions."""
        self._lessons.wanted.update(*(re.findall(r"\w+", each) for each in job.expressions))
        self._lessons.wanted.update(*(re.findall(r"std::\w+", each) for each in job.expressions))
        for _ in range(_MAX_ROUNDS):
            outcome = self._attempt(job, run, armed=False)
            errors = log.errors(outcome.log)
            if outcome.crashed or not (errors and self._learn(errors)):
                break
        if self._has_doubts:
            outcome = self._attempt(job, run, armed=True)
        if (errors := log.errors(outcome.log)) and not outcome.crashed:
            raise self._report.error(errors, outcome.log, _hint(errors))
        return self._accept(outcome, is_ptx="-dlto" not in job.flags)

    def _attempt(self, job: Job, run: Callable[[Job], Outcome], *, armed: bool) -> Outcome:
        files = self._files
        self._selection = None
        if self._sets_aside:
            self._selection = Selection(files, self._lessons, default_device=self._default_device)
        with contextlib.ExitStack() as stack:
            folder = ""
            if files.headers:
                folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="cudawrap-"))
            rewriting = Rewriting(files, self._selection, self._flags, folder, armed=armed)
            self._has_doubts = bool(rewriting.guard.guarded)
            rewriting.write_headers()
            self._report = Report(files, self._selection, self._lessons, rewriting)
            names = self._standard_names()
            forced = "".join(
                f'#include "{rewriting.path_of(file) if file else name}"\n'
                for name, file in files.forced
            )
            uses_curand = any(each.name.startswith("curand") for each in files.every_include())
            folders = search_path.curand_folders() if uses_curand else []
            return run(
                job._replace(
                    text=rewriting.edits[files.main].text,
                    flags=[*job.flags, *(f"-I{path}" for path in folders)],
                    prelude=self._prelude(names),
                    declarations=standard.declarations(names) + forced,
                )
            )

    def _standard_names(self) -> set[str]:
        """Those of libcu++ that are used as `std::name`."""
        files = self._files
        if self._selection:
            used = self._selection.reached
        else:
            used = self._lessons.wanted.union(
                *files.macros.uses.values(),
                *(file.code.names(0, len(file.code.words)) for file in files.all),
            )
        names = {name[5:] for name in used if name.startswith("std::")} | self._unqualified
        withheld = {
            name for each in self._lessons.failures if each.scope == "std" for name in each.names
        }
        return set(filter(standard.header_of, names - self._not_in_libcuxx - withheld))

    def _prelude(self, standard_names: set[str]) -> str:
        own = sorted(self._users_own)
        lines = [f"#define {name} __cudawrap_{name}" for name in own]
        lines += ["#include <cudawrap/prelude.h>", *(f"#undef {name}" for name in own)]
        folders = libraries.header_folders()
        lines += [
            f"#include <{header}>"
            for header in standard.headers_for(standard_names)
            if search_path.holds(folders, header)
        ]
        return "".join(f"{line}\n" for line in lines)

    def _learn(self, errors: list[Diagnostic]) -> bool:
        """Changes the next attempt; False if there is nothing left to try."""
        if self._learn_names(errors):
            return True
        if self._selection:
            return self._learn_failures(errors, self._selection)
        self._sets_aside = self._has_host_code()
        return self._sets_aside

    def _learn_names(self, errors: list[Diagnostic]) -> bool:
        learned = [self._users_own, self._unqualified, self._not_in_libcuxx, self._lessons.wanted]
        before = sum(map(len, learned))
        declarations = [each for file in self._files.all for each in file.declarations]
        uses_std = any(
            each.words[:4] == ["using", "namespace", "std", ";"] for each in declarations
        )
        declared = {name for each in declarations for name in each.names}
        unused = declared - self._selection.reached if self._selection else set()
        for error in errors:
            names = error.quoted_names
            if "namespace std { " in error.context and "::cuda::std::" in error.context:
                self._not_in_libcuxx.update(re.findall(r"::cuda::std::(\w+)", error.context))
            elif _CLASH.search(error.message):
                self._users_own.update(declared.intersection(names))
            elif uses_std and _NEEDS_THE_HOST.search(error.message):
                self._unqualified.update(filter(standard.header_of, set(names) - declared))
            self._lessons.wanted.update(unused.intersection(names))
        return sum(map(len, learned)) > before

    def _learn_failures(self, errors: list[Diagnostic], selection: Selection) -> bool:
        """Sets aside what turns out to need the host. Device code that uses it will fail next."""
        failures: dict[Declaration, Diagnostic] = {}
        launches = {
            (file, each.offset): each for file, its in selection.launches.items() for each in its
        }
        known = len(self._lessons.failed_launches)
        for error in errors:
            if not (place := self._report.place_of(error)):
                continue
            if launch := launches.get(place):
                self._lessons.failed_launches.setdefault(launch, error)
            elif culprit := self._culprit(
                error, list(place[0].declarations_at(place[1])), selection
            ):
                failures.setdefault(culprit, error)
        for culprit, error in failures.items():
            reasons = self._lessons.failures.setdefault(culprit, [])
            reasons.append(self._report.in_users_words(error))
        return bool(failures) or len(self._lessons.failed_launches) > known

    def _culprit(
        self, error: Diagnostic, around: list[Declaration], selection: Selection
    ) -> Declaration | None:
        """The innermost declaration that can be done without, if the error is one of host code."""
        for each in reversed(around):
            if selection.fates.get(each) is Fate.DECLARED:
                return each
            if each.kind is Kind.FIELD:  # a class is kept with all its fields, or not at all
                continue
            if each.kind is Kind.DEVICE or each not in selection.fates:
                return None
            if each.kind is Kind.MACRO:
                essential = self._files.reader.device_words | self._files.macros.uneven
                essential |= self._files.macros.expanding_to(["struct", "class"])
                if len(around) > 1 or not essential.isdisjoint(each.words):
                    continue
            if each.scope == "std" and each.is_specialization:
                return each
            is_root = each.is_specialization and selection.is_foreign(each)
            pattern = _NO_TEMPLATE if is_root else _NEEDS_THE_HOST
            return each if pattern.search(error.message) else None
        return None

    def _accept(self, outcome: Outcome, *, is_ptx: bool) -> Outcome:
        if outcome.failure:
            return outcome
        self.log = self._report.log(log.parse(outcome.log))
        self.host_functions = [
            each.head.name for _, each in self._report.set_aside if each.kind is Kind.HOST_FUNCTION
        ]
        if self._selection and is_ptx:
            text = libraries.decode(outcome.output)
            self._check_calls(text, self._selection)
            if self._alone:
                self._check_device_code(text, self._selection)
        return outcome

    def _check_calls(self, text: str, selection: Selection) -> None:
        """A function that lost its body is left undefined in the PTX, if it is called."""
        bodiless = {
            each.head.name for each, fate in selection.fates.items() if fate is Fate.DECLARED
        }
        bodiless -= {
            each.head.name
            for each, fate in selection.fates.items()
            if each.kind is Kind.DEVICE and each.head.body is None
        }
        undefined = [each.name for each in ptx.functions(text) if each.linkage == "extern"]
        for spelled in libraries.demangle(undefined, self._deadline).values():
            if (name := _bare_name(identifiers.unescaped(spelled))) in bodiless - {
                "malloc",
                "free",
            }:
                raise self._report.error_for_call(name)

    def _check_device_code(self, text: str, selection: Selection) -> None:
        kinds = {each.kind for each in selection.fates}
        if kinds.isdisjoint([Kind.DEVICE, Kind.BOTH, Kind.MACRO]) and ".entry" not in text:
            raise CompileError(
                f"{self._files.main.name} has no device code: a kernel is marked __global__, and "
                f"can use the toolkit's headers, such as <cuda/std/cstdint>\n{self.log}"
            )


def _bare_name(demangled: str) -> str:
    """`float ns::f<int>(int) const` as `f`."""
    name = split_call(demangled[: demangled.rfind(")") + 1] or demangled)[0]
    if re.search(r"\boperator\b", name):
        return "operator"
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    return re.split(r"\W", name)[-1]


def _hint(errors: list[Diagnostic]) -> str:
    missing = [each for each in errors if "open source file" in each.message]
    if not missing:
        return ""
    if "curand" in missing[0].message:
        return "cuRAND's headers are in the wheel nvidia-curand, which cudawrap's extras install."
    folders = ", ".join(libraries.header_folders()) or "missing: install cudawrap's extra `cu13`"
    return (
        "Add its folder with flags=['-I/path']. The toolkit's headers, such as "
        f"<cuda/std/cstdint>, are {folders}. {USE_NVCC}"
    )

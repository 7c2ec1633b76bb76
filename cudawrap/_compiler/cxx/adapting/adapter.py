"""Compiles a source that NVRTC refuses as it is, changing no more than the errors call for.

First it gets the standard headers, and only if that is not enough is its host code set aside.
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
from cudawrap._compiler.cxx import identifiers, includes, log, search_path
from cudawrap._compiler.cxx.adapting import corrections, standard
from cudawrap._compiler.cxx.adapting.files import Files
from cudawrap._compiler.cxx.adapting.host_libraries import library_of
from cudawrap._compiler.cxx.adapting.lessons import Lessons
from cudawrap._compiler.cxx.adapting.reports import Report
from cudawrap._compiler.cxx.adapting.rewriting import Rewriting
from cudawrap._compiler.cxx.adapting.selection import Fate, Selection
from cudawrap._compiler.cxx.precompiled import Job
from cudawrap._compiler.cxx.syntax.declarations import Kind
from cudawrap._compiler.formats import ptx

_MAX_ATTEMPTS = 12
_DEFAULT_DEVICE = re.compile(r"-+(default-device|device-as-default-execution-space)")


class Adapter:
    def __init__(self, source: Source, options: Options, folder: str, *, alone: bool) -> None:
        self._alone = alone
        self._flags, self._toolkits = search_path.split_off_toolkits(options.flags, folder)
        self._files = Files(source, options._replace(flags=tuple(self._flags)), folder)
        self._default_device = any(map(_DEFAULT_DEVICE.fullmatch, options.flags))
        self._lessons = Lessons(has_host_code=self._is_a_program())
        self._selection: Selection | None = None
        self.log = ""
        self.host_functions: list[str] = []

    @property
    def flags(self) -> tuple[str, ...]:
        """The user's, with what they include by force left to the prelude."""
        folders = [
            search_path.STAND_INS,
            *self._toolkits,
            *self._files.folders_that_copies_search(),
        ]
        if any(each.name.startswith("curand_") for each in self._files.every_include()):
            folders += search_path.curand_folders()
        return (*includes.file_flags(self._flags)[1], *(f"-I{path}" for path in folders))

    def _is_a_program(self) -> bool:
        """Whether it is sure to fail with its host code in."""
        main = self._files.main
        if any(
            library_of(each.name)
            for each in main.includes
            if not (each.directive.depth or each.file)
        ):
            return True
        has_main = any(each.head.name == "main" for each in main.declarations)
        return has_main and "__CUDACC_RTC__" not in main.text

    def compile(self, job: Job, run: Callable[[Job], Outcome]) -> Outcome:
        """Raises for any fault but one in the job's own expressions."""
        asked = identifiers.unescaped(" ".join(job.expressions))
        self._lessons.wanted.update(re.findall(r"\w+", asked), re.findall(r"std::\w+", asked))
        for _ in range(_MAX_ATTEMPTS):
            outcome, report = self._attempt(job, run, armed=False)
            errors = [] if outcome.crashed else log.errors(outcome.log)
            if not (
                errors
                and corrections.learn(self._lessons, errors, self._files, self._selection, report)
            ):
                break
        if report.has_doubts:
            outcome, report = self._attempt(job, run, armed=True)
        if (errors := log.errors(outcome.log)) and not outcome.crashed:
            raise report.error(errors, outcome.log)
        if not outcome.failure:
            self.log, self.host_functions = report.log(outcome.log), report.host_functions()
            if self._selection and "-dlto" not in job.flags:
                functions = ptx.functions(libraries.decode(outcome.output))
                self._check(functions, self._selection, report, job)
                self.log += _note_on_templates(functions, self._selection)
        return outcome

    def _attempt(
        self, job: Job, run: Callable[[Job], Outcome], *, armed: bool
    ) -> tuple[Outcome, Report]:
        files, lessons = self._files, self._lessons
        if lessons.has_host_code:
            self._selection = Selection(files, lessons, default_device=self._default_device)
        names = self._standard_names()
        with contextlib.ExitStack() as stack:
            folder = ""
            if files.headers:
                folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="cudawrap-"))
            rewriting = Rewriting(files, self._selection, self._flags, folder, armed=armed)
            rewriting.write_headers()
            forced = [rewriting.path_of(file) if file else name for name, file in files.forced]
            adapted = job._replace(
                text=rewriting.edits[files.main].text,
                prelude=standard.prelude(names, lessons.users_own),
                declarations=standard.declarations(names)
                + "".join(f'#include "{path}"\n' for path in forced),
            )
            return run(adapted), Report(files, self._selection, lessons, rewriting)

    def _standard_names(self) -> set[str]:
        """Those that libcu++ is to supply."""
        files, lessons = self._files, self._lessons
        if self._selection:
            used = self._selection.reached
        else:
            in_code = (file.code.names(0, len(file.code.words)) for file in files.all)
            used = lessons.wanted.union(*files.macros.uses.values(), *in_code)
        names = {name[5:] for name in used if name.startswith("std::")} | lessons.unqualified
        # Without the user's specialization, the template would give other values.
        names -= {name for each in lessons.failures if each.scope == "std" for name in each.names}
        return set(filter(standard.header_of, names - lessons.not_in_libcuxx))

    def _check(
        self, functions: list[ptx.Function], selection: Selection, report: Report, job: Job
    ) -> None:
        """A function that lost its body is left undefined in the PTX, if it is called."""
        kept = selection.fates
        bodiless = {each.head.name for each in kept if kept[each] is Fate.DECLARED}
        elsewhere = {
            each.head.name for each in kept if each.kind is Kind.DEVICE and not each.head.body
        }
        bodiless -= {*elsewhere, "malloc", "free"}
        undefined = [each.name for each in functions if each.linkage == "extern"]
        for spelled in libraries.demangle(undefined, job.deadline).values():
            if (name := _bare_name(identifiers.unescaped(spelled))) in bodiless:
                raise report.error_for_call(name)
        has_device_code = any(each.kind in (Kind.DEVICE, Kind.BOTH, Kind.MACRO) for each in kept)
        if self._alone and not (has_device_code or functions):
            raise report.error_for_no_device_code()


def _note_on_templates(functions: list[ptx.Function], selection: Selection) -> str:
    """A file whose kernels only the host's templates launch would seem to have none."""
    if not selection.templates or any(each.is_kernel for each in functions):
        return ""
    names = sorted(selection.templates)
    return (
        f"\nnote: no instance of {', '.join(names)} is named with constant arguments; "
        f"ask for one, as in m['{names[0]}<...>']"
    )


def _bare_name(demangled: str) -> str:
    """`float ns::f<int>(int) const` as `f`."""
    name = split_call(demangled[: demangled.rfind(")") + 1] or demangled)[0]
    if re.search(r"\boperator\b", name):
        return "operator"
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    return re.split(r"\W", name)[-1]

"""What the errors of earlier attempts have shown about a source."""

from dataclasses import dataclass, field

from cudawrap._compiler.cxx.adapting.launches import Launch
from cudawrap._compiler.cxx.log import Diagnostic
from cudawrap._compiler.cxx.syntax.declarations import Declaration


@dataclass
class Lessons:
    has_host_code: bool = False
    wanted: set[str] = field(default_factory=set)  # names that are used, though never spelled
    users_own: set[str] = field(default_factory=set)  # names that our headers must not declare
    unqualified: set[str] = field(default_factory=set)  # reached through `using namespace std`
    not_in_libcuxx: set[str] = field(default_factory=set)
    failures: dict[Declaration, list[Diagnostic]] = field(default_factory=dict)
    failed_launches: dict[Launch, Diagnostic] = field(default_factory=dict)

    def count(self) -> int:
        names = (self.wanted, self.users_own, self.unqualified, self.not_in_libcuxx)
        failures = sum(map(len, self.failures.values())) + len(self.failed_launches)
        return self.has_host_code + sum(map(len, names)) + failures

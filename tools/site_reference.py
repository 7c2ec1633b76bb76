"""A Griffe extension, which shows the stub's classes as they are used."""

from typing import Any

import griffe


class StubMembers(griffe.Extension):
    def on_class_members(self, *, cls: griffe.Class, **_: Any) -> None:
        # A stub's overloads have no implementation to stand for them.
        for name, overloads in cls.overloads.items():
            if overloads:
                overloads[0].overloads = list(overloads)
                cls.set_member(name, overloads[0])
        cls.members = dict(sorted(cls.members.items(), key=lambda item: item[1].lineno or 0))
        # A constructor that takes anything is only there to say what makes an instance.
        new = cls.members.get("__new__")
        if isinstance(new, griffe.Function) and "args" not in new.parameters:
            cls.set_member("__init__", griffe.Function("__init__", parameters=new.parameters))

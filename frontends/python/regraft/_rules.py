"""The commands that need no model: `test` and `list`."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

from regraft import _core
from regraft._answers import (
    BuiltinDescription,
    Description,
    OpDescription,
    ParameterDescription,
    RuleDescription,
    RuleTests,
)
from regraft._errors import Error
from regraft._json import from_json
from regraft._keywords import (
    FilePath,
    RuleChoices,
    RuleOptions,
    Runtime,
    plain_keywords,
    refuse_others,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

_DESCRIPTIONS: dict[str, type[object]] = {
    "rules": RuleDescription,
    "parameters": ParameterDescription,
    "ops": OpDescription,
    "passes": Description,
    "targets": Description,
    "builtins": BuiltinDescription,
}


def test(
    rules: FilePath | Sequence[FilePath] = (),
    *,
    target: FilePath | None = None,
    only: str = ".*",
    fuzz: int = 0,
    seed: int = 0,
    strict: bool = False,
    runtime: Runtime | None = None,
    runner: FilePath | Sequence[FilePath] | None = None,
    custom_ops: FilePath | Sequence[FilePath] | None = None,
    time_limit: float | None = None,
    **options: Unpack[RuleChoices],
) -> RuleTests:
    """Runs the examples of rules, and tries each on `fuzz` graphs that are made up.

    It tests `rules`, or else the target's own, or else the built-in ones, as far as the RE2 pattern
    `only` matches their whole ids. It does not raise if one fails. With `strict`, an example that
    cannot be run fails, and so does a rule that nothing tests. The other keywords are those of
    `rewrite`.
    """
    keywords = dict(locals())
    refuse_others(options, RuleChoices)
    keywords.update(keywords.pop("options"), strict=bool(strict))
    return from_json(RuleTests, _core.ask("test", **plain_keywords(keywords)))


# A module of tests that imports it would have it run by pytest.
test.__test__ = False  # type: ignore[attr-defined]


@overload
def list(
    what: Literal["rules"], *, target: FilePath = ..., **options: Unpack[RuleOptions]
) -> builtins.list[RuleDescription]: ...
@overload
def list(
    what: Literal["parameters"], *, target: FilePath = ..., **options: Unpack[RuleOptions]
) -> builtins.list[ParameterDescription]: ...
@overload
def list(
    what: Literal["ops"], *, target: FilePath = ..., **options: Unpack[RuleOptions]
) -> builtins.list[OpDescription]: ...
@overload
def list(what: Literal["passes", "targets"]) -> builtins.list[Description]: ...
@overload
def list(what: Literal["builtins"]) -> builtins.list[BuiltinDescription]: ...
def list(
    what: str, *, target: FilePath = "default", **options: Unpack[RuleOptions]
) -> builtins.list[Any]:
    """Lists a target's "rules", "parameters" or "ops", or all "passes", "targets" or "builtins".

    `options` are the keywords of `rewrite` from `rules` to `fidelity`.
    """
    refuse_others(options, RuleOptions)
    if what not in _DESCRIPTIONS:
        raise Error(f"error: {what!r} is not one of {', '.join(_DESCRIPTIONS)}")
    answer = _core.ask("list", what=what, **plain_keywords({"target": target, **options}))
    return [from_json(_DESCRIPTIONS[what], each) for each in answer]

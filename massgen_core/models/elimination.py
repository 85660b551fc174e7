"""Finds which optional parts of a request a provider refuses, so that a refusal costs those and not the call.

No wording is relied on. A part is left out only once the request has been refused with it and taken without it, all
else being equal. What the error names is tried first, and then the request with nothing optional: if that is refused
too, no part is the cause. Otherwise the parts are put back, files and tools first, half at a time.

A refusal costs nothing, but a reply does. So an attempt that lacks a part not yet shown to be a cause is a *trial*,
which is cut off as its reply begins.

A request can also be sound, but too much for the model. Trials would then be dear or show nothing, so that one call
*sheds* long results, tools or files, a kind at a time, and keeps the first reply.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from massgen_core.models.exchange import CallError, Request, TrialTaken
from massgen_core.models.optional import ADDED_PATH, STREAM, Part, Refusal
from massgen_core.text.formats import listed

MOST_ATTEMPTS = 30
_MOST_LISTED = 5

Keys = frozenset[str]
_NOTHING: Keys = frozenset()


class Elimination:
    """Chooses what each attempt at one call leaves out. It has no I/O."""

    def __init__(self, known: Keys = _NOTHING, earlier: Keys = _NOTHING) -> None:
        """Leaves out `known` from the start. `earlier` was the cause in other runs, and is tried after a refusal."""
        self._known, self._earlier = known, earlier
        self._parts: dict[str, Part] = {}
        self._named: set[str] = set()
        self._tried: list[Keys] = []
        self._refused: list[Keys] = []
        """What each refused attempt left out, if its refusal counts as proof. `_tried` has every one."""
        self._taken: list[Keys] = []
        self._suspects_faults = False
        """Whether a server's fault may be its way of refusing."""
        self._overloaded: Refusal | None = None
        self._to_shed: list[Keys] = []
        self.shed = _NOTHING
        """What this call alone goes without, because the request was too much for the model."""
        self.left_out = _NOTHING
        """What the next attempt leaves out, beside `known`."""
        self.first_error: CallError | None = None
        """The error to report if nothing helps."""

    def applied_to(self, request: Request) -> Request:
        is_trial = bool(self._unproven()) and not self._has_run_out
        return replace(request, left_out=self._known | self.shed | self.left_out, is_trial=is_trial)

    def explains(self, error: CallError) -> bool:
        """Whether `error` should go to `goes_on_after`, and is not a fault to be retried unchanged."""
        if isinstance(error, TrialTaken):
            return True
        return error.refusal is not None and (error.refusal.is_certain or self._suspects_faults or not error.retryable)

    def goes_on_after(self, error: CallError) -> bool:
        """Takes in a refusal or a trial that was taken, and says whether leaving out something else may help."""
        if isinstance(error, TrialTaken):
            if not self._taken and _NOTHING in self._refused:
                self._refused.remove(_NOTHING)  # it must be refused again, since one refusal can be chance
            self._taken.append(self.left_out)
        elif error.refusal and error.refusal.overload:
            self.first_error = error
            return self._sheds_more(error.refusal)
        elif error.refusal:
            has_found_the_server = self.left_out == {ADDED_PATH} and ADDED_PATH not in error.refusal.named
            if has_found_the_server or not self._tried:
                self.first_error = error
            self._note(error.refusal)
        else:
            return False
        following = self._following()
        if following is None:
            return False
        self.left_out = following
        self._suspects_faults |= bool(error.refusal and not error.refusal.is_certain)
        return True

    def warnings(self) -> list[str]:
        """The warnings about what was left out, for once an attempt that was no trial has been answered."""
        unproven = self._unproven()
        sentences = []
        for group in self._groups():
            parts = [part for part in self._parts_of(group) if part.key in self.left_out - unproven]
            if group in self.left_out - unproven and any(part.kind for part in parts):
                sentences.append(f"{group} were left out: the provider rejected them ({_some_of(parts)}).")
            else:
                sentences += [_warning(part) for part in parts if part.key != ADDED_PATH]
        if doubtful := [part for part in self._parts.values() if unproven & {part.key, part.kind}]:
            sentences.append(f"the provider rejected some of these, and all were left out: {_some_of(doubtful)}.")
        if self._overloaded:
            shed = _some_of([part for part in self._overloaded.parts if part.key in self.shed])
            sentences.append(f"a call was made without {shed}, since {self._overloaded.overload}.")
        return sentences

    def _sheds_more(self, refusal: Refusal) -> bool:
        if self._overloaded is None:
            self._overloaded = refusal
            alike: dict[tuple[str, ...], Keys] = {}
            for part in refusal.parts:
                alike[part.kind_names] = alike.get(part.kind_names, _NOTHING) | {part.key, part.kind or part.key}
            self._to_shed = list(dict.fromkeys([*alike.values(), _NOTHING.union(*alike.values())]))
        if not self._to_shed:
            return False
        self.shed = self._to_shed.pop(0)
        return True

    def _note(self, refusal: Refusal) -> None:
        self._parts |= {part.key: part for part in refusal.parts}
        self._named |= refusal.named
        if ADDED_PATH in refusal.named and self._tried:
            self._named.remove(ADDED_PATH)  # nothing is at the other address either
        could_be_chance = not (self._tried or refusal.named or any(part.is_new for part in refusal.parts))
        self._tried.append(self.left_out)
        if self._taken or (refusal.is_certain and not could_be_chance):
            self._refused.append(self.left_out)

    def _following(self) -> Keys | None:
        taken = next((keys for keys in reversed(self._taken) if not self._is_refused(keys)), None)
        if self._has_run_out:
            return taken
        if taken is None:
            return next((keys for keys in self._guesses() if not any(keys <= each for each in self._tried)), None)
        return next((keys for keys in self._narrowings(taken) if keys < taken and not self._is_refused(keys)), taken)

    def _guesses(self) -> Iterator[Keys]:
        named = frozenset(self._named)
        new = frozenset(key for key, part in self._parts.items() if part.is_new)
        yield self._suspected()
        yield named & new or new
        yield named
        # A trial that is not streamed cannot be cut off, so streaming goes only if it is named.
        yield named | self._keys_of(set(self._groups()) - {ADDED_PATH, STREAM})

    def _narrowings(self, taken: Keys) -> Iterator[Keys]:
        """Yields smaller sets to leave out, the likeliest first. Without all of a kind's parts, a dummy is sent."""
        groups = self._groups()
        content = [group for group in groups if self._parts_of(group)[0].is_content]
        yield taken - self._keys_of(content)
        for group in content:  # most refusals are of one of these alone
            yield frozenset(part.key for part in self._parts_of(group))
            yield self._keys_of([group])
        yield _NOTHING
        for some in _halves(groups):
            yield taken - self._keys_of(some)
            if members := [part.key for part in self._parts.values() if [part.kind] == some]:
                yield taken - {*some}
                yield from (taken - {*some, *keys} for keys in _halves(members))

    def _unproven(self) -> Keys:
        if not self.left_out or (self.left_out == self._suspected() and not self._taken):
            return _NOTHING
        implied = {key for key, part in self._parts.items() if part.kind in self.left_out}
        return frozenset(key for key in self.left_out - implied if not self._is_refused(self.left_out - {key}))

    def _suspected(self) -> Keys:
        return self._keys_of(self._earlier.intersection(self._groups())) | self._earlier.intersection(self._parts)

    def _is_refused(self, left_out: Keys) -> bool:
        """Whether such a request holds all that a refused one did, and so would be refused too."""
        return any(left_out <= keys for keys in self._refused)

    @property
    def _has_run_out(self) -> bool:
        return len(self._tried) + len(self._taken) >= MOST_ATTEMPTS - 1

    def _groups(self) -> list[str]:
        """One key for each kind and each other part, in the order in which they are put back."""
        parts = sorted(self._parts.values(), key=lambda part: not part.is_content)
        return list(dict.fromkeys(part.kind or part.key for part in parts))

    def _parts_of(self, group: str) -> list[Part]:
        members = [part for part in self._parts.values() if part.kind == group]
        return members or [part for part in self._parts.values() if part.key == group]

    def _keys_of(self, groups: Iterable[str]) -> Keys:
        parts = [part for group in groups for part in self._parts_of(group)]
        return frozenset(key for part in parts for key in (part.key, part.kind) if key)


def _halves(keys: Sequence[str]) -> Iterator[list[str]]:
    """Yields all of `keys`, then the first half and its halves, then the second half and its halves."""
    yield list(keys)
    if len(keys) > 1:
        yield from _halves(keys[: len(keys) // 2])
        yield from _halves(keys[len(keys) // 2 :])


def _warning(part: Part) -> str:
    return part.warning or f"{part.label} was left out: the provider rejected it."


def _some_of(parts: Sequence[Part]) -> str:
    labels = [part.label for part in parts]
    more = len(labels) - _MOST_LISTED
    return listed([*labels[:_MOST_LISTED], f"{more} more"] if more > 0 else labels)

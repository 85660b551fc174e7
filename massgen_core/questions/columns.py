"""Settles which of a table's columns hold what, from their names and the shape of their values."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product, takewhile
from string import ascii_lowercase

from massgen_core.errors import InputError
from massgen_core.questions.names import CONTEXT, NAMES, own_name, plain_name
from massgen_core.questions.shapes import ChoiceList, FileValue
from massgen_core.questions.tables import FileTable


@dataclass(frozen=True)
class ColumnChoice:
    """The columns of the question, its key and its category."""

    question: str
    key: str | None = None
    category: str | None = None


@dataclass(frozen=True)
class ColumnRoles:
    main: ColumnChoice
    context: tuple[str, ...] = ()
    """The columns that are sent before the question."""
    choices: tuple[str, ...] = ()
    """One column with a list of choices, or a column for each."""
    more_keys: tuple[str, ...] = ()
    """Further answers that count as right."""

    @property
    def used(self) -> set[str]:
        return {*filter(None, vars(self.main).values()), *self.context, *self.choices, *self.more_keys}


def roles_of(
    table: FileTable,
    *,
    question: str | None = None,
    key: str | None = None,
    category: str | None = None,
    context: Sequence[str] | None = None,
    choices: Sequence[str] | None = None,
) -> ColumnRoles:
    """Settles each column's role. A role that is not named is guessed, and one named as empty has no column."""
    named_context = tuple(_named(table, "context", name) for name in context or () if name)
    named_choices = tuple(_named(table, "choices", name) for name in choices or () if name)
    offered = guess_choices(table) if choices is None else named_choices
    main = _main_columns(table, {"question": question, "key": key, "category": category}, {*named_context, *offered})
    if main.key is None and key is None:
        main = ColumnChoice(main.question, next(iter(_scored(table, offered)), None), main.category)
    taken = {main.question, main.key}
    for column in (*named_context, *named_choices):
        if column in taken or (column in named_context and column in named_choices):
            raise InputError(f"{table.name}: “{column}” is chosen twice. Give it one role.")
    if not taken.isdisjoint(offered) or main.category in offered or _scored(table, [main.key or ""]):
        offered = ()
    if context is None:
        named_context = tuple(
            column for column in guess_context(table) if column not in {*vars(main).values(), *offered}
        )
    more_keys: tuple[str, ...] = ()
    if own_name(main.key or "") == "bestanswer" and not offered:
        more_keys = tuple(column for column in table.columns if own_name(column) == "correctanswers")
    return ColumnRoles(main, named_context, offered, more_keys)


def guess_context(table: FileTable) -> tuple[str, ...]:
    found = [column for column in table.columns if own_name(column) in CONTEXT]
    return tuple(sorted(found, key=lambda column: CONTEXT.index(own_name(column))))


def guess_choices(table: FileTable) -> tuple[str, ...]:
    """Finds a column with a list of choices, or columns named like "Option A". Bare letters count from three on."""
    by_name = {own_name(column): column for column in reversed(table.columns)}
    if listed := _best_named(table.columns, "choices"):
        return (listed[0],)
    # Beside a column that says which is correct, a list of "answers" is what to choose from.
    pointed_at = any(name.startswith("correct") or name in ("answerindex", "answeridx") for name in by_name)
    if pointed_at and "answers" in by_name and isinstance(_first_cell(table, by_name["answers"]), tuple | ChoiceList):
        return (by_name["answers"],)
    for prefix, marks in (*product(("option", "choice"), (ascii_lowercase, "123456789")), ("", ascii_lowercase)):
        names = list(takewhile(by_name.__contains__, (prefix + mark for mark in marks)))
        if len(names) >= (2 if prefix else 3):
            return tuple(by_name[name] for name in names)
    return ()


def _main_columns(table: FileTable, named: dict[str, str | None], taken: set[str]) -> ColumnChoice:
    chosen = {role: _named(table, role, name) for role, name in named.items() if name}
    for role in (role for role, name in named.items() if name is None):
        free = [column for column in table.columns if column not in {*taken, *chosen.values()}]
        matches = _best_named(free, role)
        if role == "key":
            matches = _with_scored(table, matches, free)
        if len(matches) > 1:
            raise _unsettled(table, role, f"the {role} could be in " + " or ".join(f"“{m}”" for m in matches[:5]))
        if matches:
            chosen[role] = matches[0]
    if "question" not in chosen:
        raise _unsettled(table, "question", "no column is named “question”")
    if chosen["question"] == chosen.get("key"):
        raise InputError(f"{table.name}: “{chosen['key']}” cannot be both the question and its key. Choose another.")
    return ColumnChoice(**chosen)


def _best_named(columns: Sequence[str], role: str) -> list[str]:
    tiers = ([column for column in columns if own_name(column) in tier.split()] for tier in NAMES[role])
    return next(filter(None, tiers), [])


def _with_scored(table: FileTable, matches: list[str], free: list[str]) -> list[str]:
    """The candidates for the key. Choices with scores are preferred, unless a plain key gives the same answers."""
    scored = _scored(table, [column for column in free if own_name(column).endswith(("targetscores", "targets"))])
    if not scored or len(matches) > 1 or set(matches) & set(scored):
        return matches
    if matches and all(_agree(row.cells.get(matches[0]), row.cells.get(scored[0])) for row in table.rows):
        return matches
    return scored[:1]


def _agree(key: FileValue | None, choices: FileValue | None) -> bool:
    if not isinstance(choices, ChoiceList):
        return True
    keys = key if isinstance(key, tuple) else (key,)
    return any(each in (choices.right or ()) for each in keys)


def _scored(table: FileTable, columns: Sequence[str]) -> list[str]:
    cells = {column: _first_cell(table, column) for column in columns}
    return [column for column, cell in cells.items() if isinstance(cell, ChoiceList) and cell.right is not None]


def _first_cell(table: FileTable, column: str) -> FileValue | None:
    return next((row.cells[column] for row in table.rows if column in row.cells), None)


def _named(table: FileTable, role: str, wanted: str) -> str:
    if wanted in table.columns:
        return wanted
    alike = [column for column in table.columns if plain_name(wanted) in (plain_name(column), own_name(column))]
    if not alike:
        raise _unsettled(table, role, f"there is no column “{wanted}”")
    if len(alike) > 1:
        raise _unsettled(table, role, f"the {role} could be in " + " or ".join(f"“{each}”" for each in alike[:5]))
    return alike[0]


def _unsettled(table: FileTable, role: str, problem: str) -> InputError:
    found = ", ".join(f"“{column[:60]}”" for column in table.columns[:30])
    return InputError(
        f"{table.name}: {problem}. Its columns are {found}. "
        f"Choose the {role} column (--{role}-column), or add a header if the file has none."
    )

"""A run as a report sees it: ended, without local paths, and with its analyses at hand."""

import re
import shlex
from dataclasses import dataclass, replace
from functools import cached_property

from massgen_core import events as ev
from massgen_core.analysis.authorship import Authorship, authorship
from massgen_core.analysis.borrowing import Borrowing, Tracer
from massgen_core.analysis.excerpts import as_inline_markdown
from massgen_core.analysis.notes import FINAL, Notes
from massgen_core.analysis.reading import Quote, Reading, reading_of
from massgen_core.analysis.stands import Stand, stands_of
from massgen_core.config.examples import example_names
from massgen_core.config.loading import load_config, to_yaml
from massgen_core.config.schema import Team
from massgen_core.errors import InputError
from massgen_core.findings.run.banner import Banner, Teamwork, banner_of, teamwork_of
from massgen_core.findings.run.narration import Line as Phrases
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.state import RunState
from massgen_core.render.charts.agreement import agreement_chart
from massgen_core.render.charts.borrowing import borrowing_chart
from massgen_core.render.charts.positions import positions_chart
from massgen_core.render.charts.style import OWN_SCALES, Chart, Scales, Theme
from massgen_core.render.charts.votes import HOVER_HINT, backing_chart, rounds_chart
from massgen_core.render.html.run_parts import colour_indexes_of
from massgen_core.reports.document import RichText, Strong
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store, as_seen
from massgen_core.transfer.portable import shareable_entries
from massgen_core.transfer.recordings import stored_run


@dataclass(frozen=True)
class Subject:
    state: RunState
    entries: list[ev.Entry]
    role: str
    """What its charts and its config file are named after."""
    extra_bodies: dict[str, object]
    """By agent id. They can hold secrets, so they are only compared, and never shown."""
    notes: Notes | None = None

    @classmethod
    def read(cls, store: Store, run_id: str, role: str) -> "Subject":
        stored = stored_run(store, run_id)
        if stored.status == "running":
            raise InputError(f"Run {run_id} is still going. Wait for it to end, or stop it.")
        extra_bodies: dict[str, object] = {
            a.id: a.backend.extra_body for a in stored.team.agents if a.backend.extra_body
        }
        entries = shareable_entries(store, run_id)
        return cls(as_seen(fold(entries), live=False), entries, role, extra_bodies, notes_on(store, run_id))

    @cached_property
    def reading(self) -> Reading:
        return reading_of(self.state, self.notes)

    @cached_property
    def banner(self) -> Banner:
        return banner_of(self.state, self.reading)

    @cached_property
    def stands(self) -> dict[str, Stand]:
        return stands_of(self.state, self.reading)

    @cached_property
    def teamwork(self) -> Teamwork | None:
        return teamwork_of(self.state, self.reading)

    @property
    def has_positions(self) -> bool:
        return any(position.held_by for position in self.reading.positions)

    @property
    def labels(self) -> list[str]:
        """Of its positions and ideas."""
        return [*(each.label for each in self.reading.positions), *(each.text for each in self.reading.ideas)]

    def sentence(self, quote: Quote) -> str:
        """As Markdown."""
        source = self.state.final if quote.version == FINAL else self.state.answer(quote.agent, quote.version)
        assert source
        return as_inline_markdown(quote, source.text)

    @cached_property
    def tracer(self) -> Tracer:
        return Tracer(self.state)

    @cached_property
    def borrowing(self) -> Borrowing:
        return self.tracer.borrowing(self.state)

    @cached_property
    def credits(self) -> Authorship | None:
        return authorship(self.borrowing.final) if self.borrowing.final else None

    @cached_property
    def colour_indexes(self) -> dict[str, int]:
        return colour_indexes_of(self.state)

    def name(self, agent: str) -> Strong:
        return Strong(self.state.names[agent], self.colour_indexes[agent])

    def line(self, phrases: Phrases) -> RichText:
        return [self.name(phrase.agent) if phrase.agent else phrase.text for phrase in phrases]

    def charts(self, theme: Theme, scales: Scales = OWN_SCALES) -> dict[str, Chart]:
        charts = {
            "positions": positions_chart(self.state, self.reading, theme, scales),
            "borrowing": borrowing_chart(self.state, self.borrowing, theme, scales),
            "agreement": agreement_chart(self.state, theme),
            "votes": rounds_chart(self.state, theme, scales),
            "backing": backing_chart(self.state, theme, scales),
        }
        # A report lists the reasons, and may be on paper.
        return {
            f"{self.role}-{name}": replace(c, caption=c.caption.removesuffix(HOVER_HINT)) for name, c in charts.items()
        }

    @cached_property
    def team(self) -> Team:
        """As it ended, which differs from its start only in a what-if."""
        return self.state.team.without_agents(self.state.removed)

    @property
    def config(self) -> str:
        return to_yaml(self.team)

    @cached_property
    def config_name(self) -> str:
        """A packaged team whose description has been reworded since is still the same team."""
        for name in example_names():
            packaged = load_config(name).team.without_keys()
            if packaged.model_copy(update={"description": self.team.description}) == self.team:
                return name
        return f"{self.role}.yaml"

    def command(self, config_name: str = "") -> str:
        start = self.state.start
        options = [word for file in start.attachments for word in ("--attach", file.name)]
        if start.follows:
            options.append("--continue")
        if start.prompt.startswith("-"):
            options.append("--")
        # Double quotes read better, but cannot keep a shell from expanding "!".
        escaped = re.sub(r'["$`\\]', r"\\\g<0>", start.prompt)
        prompt = shlex.quote(start.prompt) if "!" in start.prompt else f'"{escaped}"'
        return f"{shlex.join(['massgen', '--config', config_name or self.config_name, *options])} {prompt}"

    @property
    def version(self) -> str:
        """The program that made the run."""
        start = self.state.start
        return start.imported_from or f"MassGen Dashboard {start.version}".strip()

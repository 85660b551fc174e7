"""Gathers the chunks of one reply, and decides whether they make an answer."""

import math
import re
import sys
from collections.abc import Callable

from massgen_core.events import CallFinished, Source, TextStreamed, ToolRequest, Usage
from massgen_core.models import internals, schemas, tool_calls
from massgen_core.models.endings import Ending, ending_of
from massgen_core.models.exchange import CallError, Request
from massgen_core.models.pauses import Recording
from massgen_core.models.shapes import Chunk, Logprobs, Output, SearchCall, TokenCounts, UrlCitation
from massgen_core.models.thinking import ThinkingFilter
from massgen_core.text.formats import with_surrogates_joined

_LONGEST_REASON_CHARS = 60


class IncomingReply:
    """What has arrived of one reply."""

    def __init__(self, request: Request, on_text: Callable[[TextStreamed], None]) -> None:
        self.counts: TokenCounts | None = None
        self.recording: Recording | None = None
        """The stream's lines, which are kept only on the route whose paused replies can be continued."""
        self._request = request
        self._on_text = on_text
        self._text: list[str] = []
        self._thinking: list[str] = []
        self._searches: list[str] = []
        self._sources: dict[str, Source] = {}
        self._filter = ThinkingFilter()
        self._finish_reason = ""
        self._own_reason = ""
        self._refused = False
        self._yes_probability: float | None = None
        self._asked_for: tool_calls.AskedFor | None = None

    @property
    def begun(self) -> bool:
        return bool(self._text or self._thinking)

    def take(self, chunk: Chunk) -> None:
        if chunk.usage:
            self.counts = chunk.usage
        for grounding in chunk.grounding:
            for found in grounding.chunks:
                self._cite(found.web)
        if not chunk.choices:
            return
        choice = chunk.choices[0]
        extras = internals.extras_of(choice)
        self._finish_reason = self._finish_reason or choice.finish_reason
        if choice.delta.refusal or extras.refused:
            self._refused = True
        self.take_ending(extras.stop_reason)
        if self._request.purpose == "score" and self._yes_probability is None and choice.logprobs:
            self._yes_probability = _yes_probability(Logprobs.read(choice.logprobs))
        for annotation in choice.delta.annotations:
            self._cite(annotation.url_citation)
        self._cite(extras.citation)
        for search in extras.searches:
            self._note_search(search)
        if chunk.phase == "commentary":
            self._add("", choice.delta.reasoning_content + choice.delta.content)
        else:
            self.take_text(choice.delta.content, choice.delta.reasoning_content)

    def take_text(self, content: str, reasoning: str = "") -> None:
        text, thinking = self._filter.feed(content)
        self._add(text, reasoning + thinking)

    def take_message(self, response: object) -> None:
        """Takes the tool requests from the whole reply."""
        self._asked_for = tool_calls.asked_for(response, self._request.call)

    def take_ending(self, own_reason: str) -> None:
        if own_reason:
            self._own_reason = with_surrogates_joined(own_reason)[:_LONGEST_REASON_CHARS]

    def take_output(self, whole: Output) -> None:
        """Takes the searches, citations and any refusal from a Responses API reply. LiteLLM streams none of them."""
        if whole.incomplete_details:
            self.take_ending(whole.incomplete_details.reason)
        for item in whole.output:
            if item.type == "web_search_call":
                self._note_search(SearchCall.read(item))
            for part in item.content:
                if part.type == "refusal":
                    self._refused = True
                for citation in part.annotations:
                    self._cite(citation)

    def finished(self) -> CallFinished:
        """The finished reply. Raises `CallError` unless it is paused, or is whole and says something."""
        self._add(*self._filter.finish())
        text, thinking = self._filter.settled("".join(self._text), "".join(self._thinking))
        reply = CallFinished(
            call=self._request.call,
            text=with_surrogates_joined(text),
            thinking=with_surrogates_joined(thinking).strip(),
            yes_probability=self._yes_probability,
            searches=tuple(self._searches),
            sources=tuple(self._sources.values()),
            usage=self._usage(text + thinking),
        )
        ending = ending_of(self._own_reason, self._finish_reason)
        if self._request.backend.type == "local" and self._request.functions and not self._asked_for:
            offered = [function.name for function in self._request.functions]
            self._asked_for = tool_calls.asked_for_in(reply.text, self._request.call, offered)
        if self._asked_for and ending not in ("unfinished", "refusal", "length"):
            requests, message = tuple(map(self._with_own_names, self._asked_for.requests)), self._asked_for.message
            return reply.model_copy(update={"paused": True, "tool_requests": requests, "to_send_back": message})
        if ending == "paused" and self.recording:
            return reply.model_copy(update={"paused": True, "to_send_back": self.recording.to_send_back()})
        self._check_whole(reply, ending)
        if ending == "unknown":
            return reply.model_copy(update={"unknown_ending": self._own_reason})
        return reply.model_copy(update={"hit_length_limit": ending == "length"})

    def usage_so_far(self) -> Usage:
        return self._usage("".join(self._text + self._thinking))

    def _with_own_names(self, request: ToolRequest) -> ToolRequest:
        for function in self._request.functions:
            if function.name == request.tool:
                arguments = schemas.with_own_names(request.arguments, function.parameters)
                return request.model_copy(update={"arguments": arguments})
        return request

    def _check_whole(self, reply: CallFinished, ending: Ending) -> None:
        if ending in ("unfinished", "paused"):
            message = f"The reply broke off before its end ({self._own_reason}). Run again."
            raise CallError("broken", message, retryable=True, usage=reply.usage)
        if self._refused or ending == "refusal":
            message = "The model refused. Reword the prompt, or choose another model."
            raise CallError("refusal", message, usage=reply.usage)
        # An empty ballot is the rules' to ask for again.
        if self._request.purpose in ("ballot", "score"):
            return
        if any(part.text.strip() for part in (*self._request.earlier_replies, reply)):
            return
        if ending == "length":
            message = "The model used up max_tokens before it answered. Raise max_tokens, or choose another model."
        else:
            message = "The model sent an empty reply. Run again, or choose another model."
        raise CallError("empty", message, usage=reply.usage)

    def _usage(self, written: str) -> Usage:
        if self.counts is None:
            return self._request.usage_from_length(written)
        sent, received = self.counts.prompt_tokens, self.counts.completion_tokens
        cost_usd = self._request.cost_usd(sent, received)
        if self._request.goes_by_bill and _is_a_price(self.counts.cost):
            cost_usd = self.counts.cost
        return Usage(input_tokens=sent, output_tokens=received, cost_usd=cost_usd)

    def _add(self, text: str, thinking: str) -> None:
        if text or thinking:
            self._text.append(text)
            self._thinking.append(thinking)
            self._on_text(
                TextStreamed(
                    call=self._request.call,
                    text=with_surrogates_joined(text),
                    thinking=with_surrogates_joined(thinking),
                )
            )

    def _note_search(self, search: SearchCall) -> None:
        if search.action is None:
            return
        for sent_query in search.action.queries or [search.action.query]:
            query = with_surrogates_joined(sent_query or "")
            if query and query not in self._searches:
                self._searches.append(query)
                self._on_text(TextStreamed(call=self._request.call, searches=(query,)))

    def _cite(self, citation: UrlCitation | None) -> None:
        if citation and citation.url:
            source = Source(url=with_surrogates_joined(citation.url), title=with_surrogates_joined(citation.title))
            self._sources.setdefault(source.url, source)


def _is_a_price(cost: object) -> bool:
    return isinstance(cost, int | float) and 0 < cost < sys.float_info.max


def _yes_probability(logprobs: Logprobs) -> float | None:
    """The share of "yes" in what the model gave to "yes" or "no" as this token."""
    if not logprobs.content:
        return None
    chosen = logprobs.content[0]
    yes = no = 0.0
    for candidate in chosen.top_logprobs or [chosen]:
        word = re.sub(r"\W", "", candidate.token).lower()
        if word == "yes":
            yes += math.exp(candidate.logprob)
        elif word == "no":
            no += math.exp(candidate.logprob)
    if yes and no:
        return yes / (yes + no)
    if yes or no:
        return yes  # with only one of the two in sight, there is no share to take
    return None

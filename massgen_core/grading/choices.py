"""A key that is one lettered option, or a list of them."""

import re
from itertools import takewhile
from string import ascii_uppercase

from massgen_core.grading import numbers
from massgen_core.grading.kinds import Kind, in_another_order
from massgen_core.grading.texts import tokens_of

_LETTERS = "ABCDEFGHIJ"


class Choice(Kind):
    is_named_in_passing = True
    takes_a_gloss = True
    _OPTION = re.compile(r"(?:^|(?<=\s))\(?([A-Z]|[a-z](?=\)))[).:] +(.+?)(?=,? +(?:or +)?\(?[A-Z][).] |\??$)", re.M)
    _WORD = r"[AI] (?!(?:is|and|or|because|since)\b)[a-z*]"
    _LETTER = rf"(?:\([A-Za-z]\)|(?<![A-Za-z\d'’.°-])(?!{_WORD})[A-Z](?![A-Za-z\d'’+#-]|\.\w))"
    pattern = re.compile(rf"{_LETTER}(?:(?:, ?|,? and | & |、){_LETTER})*|[Nn]one of\b")

    def __init__(self, key: str, question: str) -> None:
        super().__init__(self._letters_of(numbers.without_tex(key).strip(), question), question)
        self.options = self.options_of(question)
        self._is_a_set = key.lstrip("\\").startswith("{")
        self._letters = {numbers.without_tex(text).casefold(): letter for letter, text in self.options.items()}
        longest_first = sorted(self._letters, key=len, reverse=True)
        spelled = "|".join(re.escape(text) for text in longest_first if not re.fullmatch("[a-z]?", text))
        self._spelled = re.compile(rf"(?<![\w./-])(?:{spelled or '(?!)'})(?![\w/]|[.,]\d)", re.IGNORECASE)

    @classmethod
    def suits(cls, key: str, question: str) -> bool:
        return bool(cls._letters_of(key, question))

    @classmethod
    def options_of(cls, question: str) -> dict[str, str]:
        found = {letter.upper(): text.strip(" .") for letter, text in cls._OPTION.findall(question)}
        options = {letter: found[letter] for letter in takewhile(found.__contains__, ascii_uppercase)}
        return options if len(options) > 1 else {}

    @classmethod
    def _letters_of(cls, key: str, question: str) -> str:
        options = cls.options_of(question)
        one = re.fullmatch(r"(?i:option )?(?:\(([A-Za-z])\)(?: (?!and \().*)?|([A-Za-z])[).]?|([A-Z])\) .*)", key)
        letter = "".join(one.groups("")).upper() if one else ""
        if letter and (letter in (options or _LETTERS) or len(key) > 1):
            return letter
        spelled = [letter for letter, text in options.items() if tokens_of(text) == tokens_of(key)]
        if len(spelled) == 1:
            return spelled[0]
        items = re.findall(r"[^\s(){}\\,;&]+", key.replace(" and ", " "))
        several = "".join(items)
        is_a_list = len(items) == len(several) or (len(items) == 1 and len(set(several)) == len(several))
        if is_a_list and (options or "," in key) and set(several) <= set(options or _LETTERS):
            return ", ".join(several)
        return ""

    def tidy(self, text: str) -> str:
        text = re.sub(r"\AA: ", "", super().tidy(text))  # as in "Q: … A: …"
        listed = re.compile(r"^[^\w\n]*(?:Option )?\(?([A-Z])[).:].*", re.MULTILINE)
        if len(set(listed.findall(text))) > 1:
            text = listed.sub("", text)  # it goes through the options
        text = self._spelled.sub(lambda option: f"({self._letters.get(option[0].casefold(), '?')})", text)
        if re.fullmatch(r"\W*(?:[a-z](?:, ?[a-z])*|[A-E]{2,5}|[A-Z](?: [A-Z])+)\W*", text):
            return ", ".join(re.findall("[A-Z]", text.upper()))
        return text

    def find(self, tidied: str) -> list[re.Match[str]]:
        offered = {*(self.options or _LETTERS), *self.key}
        return [match for match in super().find(tidied) if set(self.value(match[0])) <= {*offered, *"none, "}]

    def shown(self, answer: str) -> str:
        return f"({self.value(answer)})"

    def value(self, answer: str) -> str:
        letters = re.findall(r"\b[A-Z]\b", answer.upper())
        if len(letters) == 2 and answer.endswith(f", ({letters[0]})") and len(self.key) == 1:
            letters.pop()  # as in "B, zinc"
        return ", ".join(sorted(letters) if self._is_a_set else letters) or "none"

    def equals(self, answer: str) -> bool | None:
        given, key = self.value(answer).split(", "), self.value(self.key).split(", ")
        if given != key and sorted(given) == sorted(key):
            return in_another_order(key)
        return given == key

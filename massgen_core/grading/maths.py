"""A key that is a formula, or a number with at most a unit."""

import re
import unicodedata

from massgen_core.grading import algebra, extraction, numbers, units
from massgen_core.grading.kinds import Kind, in_another_order
from massgen_core.grading.qualifiers import IDLE_WORDS

_FUNCTION = r"(?<![\\a-z])(?:sqrt|pi|sin|cos|tan|log|ln|exp)(?![a-z])"
_SECOND_SOLUTION = re.compile(r"\b(?P<first>(?P<name>[a-z])_?\d? ?= ?[^=\s]{1,30} ?(?:or|and|,) )(?P=name)_?\d? ?= ?")
_CODE = re.compile(r"0[a-z]\w+|(?=.*[A-Za-z]\d)[A-Za-z\d#.]+")
"""Matches a code such as 0xff or 3d6, which is no product."""
_END_OF_RANGE = r"[$€£]?\d+(?:[.,]\d+)*%?"
_RANGE = re.compile(rf"{_END_OF_RANGE}(?: ?- ?{_END_OF_RANGE})+(?: ?[a-z]{{2,}})?|\d+0s|\d+-[a-z]{{3,}}")
"""Matches a range such as 5-6 or 1990s, which is no difference or product."""
_MORE_OF_THE_NUMBER = re.compile(r" ?(?:±|\\pm|\+/-|‰|\+(?! ?[\w($])|['’]s\b|-(?:ish|odd|fold)\b|and an? \w+)")
_LARGEST_FACTORIAL = 20
_TIMES_OR_PRODUCT = re.compile(r"([\d.,]+)x")
"""Matches an answer such as 10x, which can mean ten times or ten multiplied by the unknown x."""
_UNKNOWN_X = re.compile(r"(?<!\w)(?<!\d )x\b|\dx ?[-+*/=^²³]")
"""Matches an x that is an unknown, as in "find x" and "10x + 3", but not in "a 3 x 4 grid" or "a 10x lens"."""
_VERSION = re.compile(r"\b(?:version|release)", re.IGNORECASE)
_ITEM_ENDS = re.compile(r"(?:,(?: ?(?:and|or) )?| and | or )(?![^(){}\[\]]*[)}\]])")
_CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound", "¥": "yen"}
_DISPLAYED = re.compile(r"\$\$([^$]+)\$\$|\\[(\[](.{1,500}?)\\[)\]]", re.DOTALL)


class Formula(Kind):
    pattern = re.compile(r"\$[^$\n]+\$")

    @classmethod
    def suits(cls, key: str, question: str) -> bool:
        """Whether the key has signs of maths, and no words."""
        maths = rf"\\[a-zA-Z{{]|[\^√π∞]|{_FUNCTION}|\d[a-z!]|[\da-z)] ?[-−+*/=<>≤≥,] ?[-−\d(a-z]|^[-−][a-z]"
        bare = re.sub(rf"\\(?:begin|end|text)\{{[\w ]+|\\[a-zA-Z]+|{_FUNCTION}", " ", key)
        words = r"[^\W\d_π]{4}|(?:^| )(?i:[a-z]{3}|i[stn]|to|of|so|we)(?: |$)"
        if (
            _CODE.fullmatch(bare)
            or _RANGE.fullmatch(key.replace("–", "-"))
            or re.search(words, bare.replace(" and ", " "))
        ):
            return False
        return bool(re.search(maths, key))

    def tidy(self, text: str) -> str:
        """Puts each formula on one line between dollar signs, including one that was only in bold."""
        for bold in filter(self.is_whole, set(extraction.bolded(text))):
            text = text.replace(f"**{bold}**", f"**${bold.strip('$')}$**")
        return _DISPLAYED.sub(lambda found: f"${' '.join((found[1] or found[2]).split()).strip('.,')}$", text)

    def is_whole(self, line: str) -> bool:
        return len(line) == 1 or Quantity.suits(line, "") or Formula.suits(line, "")

    def shown(self, answer: str) -> str:
        return answer.strip("$")

    def value(self, answer: str) -> str:
        return super().value(answer.strip("$"))

    def equals(self, answer: str) -> bool | None:
        given, key = _as_tex(answer), _as_tex(self.key)
        if self.value(given) == self.value(key):
            return True
        if key.startswith("\\{") and "{" not in given:
            given = f"\\{{{', '.join(_items(given))}\\}}"
        if _are_lists(given, key):
            return _same_lists(given, key)
        if " or " in answer and not re.search(r",|\\pm|\\cup| or ", key):
            return None
        if "=" in key and not re.search(r"(?<![\\a-zA-Z])[a-zA-Z]", key):
            return None  # any two true sums would be equal
        equal = algebra.same_formula(given, key)
        repeats_an_item = any(len(set(items)) < len(items) for items in (_items(given), _items(key)))
        return False if equal and repeats_an_item else equal  # math-verify takes any list for a set


class Quantity(Formula):
    pattern = numbers.NUMBER

    def __init__(self, key: str, question: str) -> None:
        super().__init__(key, question)
        in_question = list(numbers.numbers_in(self.tidy(question[-6000:])))
        self.given = {str(number.share) for number in in_question}
        self._units = {"dollar", *(number.unit for number in in_question if number.unit)}
        counted = re.findall(r"how many (?:more |total )?(\w+)|\bin (\w+s)[?,]", question[-300:].lower())
        self._asked_unit = "".join(counted[-1]) if counted else ""
        if not counted and "how much" in question[-300:].lower():
            self._asked_unit = "".join(re.findall("[$€£¥]", question)[:1])

    @classmethod
    def suits(cls, key: str, question: str) -> bool:
        return numbers.as_number(numbers.in_digits(key)) is not None and not re.fullmatch(r"-?\d+(?!k)[a-z]|0x\w+", key)

    def tidy(self, text: str) -> str:
        text = re.sub(r"<(\S[^<>]{0,40})>", r"\1", numbers.without_tex(text))
        return numbers.in_digits(_SECOND_SOLUTION.sub(r"\g<first>", text))

    def is_whole(self, line: str) -> bool:
        """Whether the line is a formula such as 3√2, whose 3 is not the answer."""
        result = re.split(r"(?<!\()[=≈]", self.tidy(line))[-1].strip()
        is_several = re.search(r", | or | and | \([\d≈=~]", result)
        return Formula.suits(line, "") and not is_several and not self.pattern.fullmatch(result.rstrip("!"))

    def is_asked_for(self, answer: str) -> bool:
        unit = _unit_name(self._amount(answer)[1])
        return bool(unit) and unit == _unit_name(self._amount(self.key)[1] or self._asked_unit)

    def is_understood(self, answer: str, before: str, after: str) -> bool:
        match = self.pattern.fullmatch(answer)
        if not match:
            return True
        number, key = numbers.number_of(match), self._amount(self.key)[0]
        is_a_decade = re.fullmatch(r"\d+0s", answer) and not re.search(r"second|\d ?s$", f"{self.question} {self.key}")
        may_be_a_factorial = after.startswith("!") and answer.isdigit() and number.value <= _LARGEST_FACTORIAL
        name = re.search(r"\b(?:[A-Z]\w*|version) \Z", before)
        is_named = name is not None and name[0].strip().lower() not in IDLE_WORDS
        decimals = {each.text for each in (number, key) if each and re.fullmatch(r"\d+\.\d+", each.text)}
        differ_in_zeros = len(decimals) == 2 and len({each.rstrip("0") for each in decimals}) == 1
        may_be_a_version = differ_in_zeros and (is_named or _VERSION.search(self.question))
        return not (is_a_decade or may_be_a_factorial or may_be_a_version or _MORE_OF_THE_NUMBER.match(after))

    def shown(self, answer: str) -> str:
        number = self._amount(answer)[0]
        return number.text if number and not self._amount(self.key)[1] and self._has_a_plain_unit(answer) else answer

    def value(self, answer: str) -> str:
        number = self._amount(answer)[0]
        return str(number.share) if number else super().value(answer)

    def equals(self, answer: str) -> bool | None:
        (given, given_unit), (key, key_unit) = self._amount(answer), self._amount(self.key)
        if not (given and key):
            return self._equals_as_formula(answer)
        is_same_word = given.unit.removesuffix("s") == key.unit.removesuffix("s")
        if not (is_same_word or (self._has_a_plain_unit(answer) and self._has_a_plain_unit(self.key))):
            return None
        equal = units.same_amount(given, given_unit, key, key_unit)
        if key_unit:
            return equal
        if not self._asked_unit:  # the key may be in another of the question's units
            may_equal = equal is False and any(units.same_amount(given, given_unit, key, each) for each in self._units)
            return None if may_equal else equal
        if equal is False:
            return units.same_amount(given, given_unit, key, self._asked_unit)
        return None if units.differ_in_size(given_unit, self._asked_unit) else equal

    def _equals_as_formula(self, answer: str) -> bool | None:
        """Compares an answer that is no plain number. One that has two readings is marked only if they agree.

        "10x" is a product, and also means "ten times" under a question that has no unknown x.
        """
        marks = {algebra.same_formula(_as_tex(answer), _as_tex(self.key))}
        times = _TIMES_OR_PRODUCT.fullmatch(answer)
        if times and self._amount(times[1])[0] and self.question and not _UNKNOWN_X.search(self.question):
            marks.add(self.equals(times[1]))
        return marks.pop() if len(marks) == 1 else None

    def _has_a_plain_unit(self, amount: str) -> bool:
        """Whether the word after the number, if there is one, is known to leave the number as it is."""
        match = self.pattern.fullmatch(self.tidy(amount).strip().rstrip("."))
        word = (match and match["unit"]) or ""
        context = self.question[-6000:] if amount is self.key else f"{self.question[-6000:]} {self.key}"
        return not word or word.lower() in IDLE_WORDS or units.is_a_unit(word, context)

    def _amount(self, text: str) -> tuple[numbers.Number | None, str]:
        match = self.pattern.fullmatch(self.tidy(text).strip().rstrip("."))
        if not match:
            return None, ""
        return numbers.number_of(match), match["money"] or match["unit"] or ""


def _items(formula: str) -> list[str]:
    """The parts of a list, without the brackets around it."""
    inner = re.fullmatch(r"\(([^()]*)\)|\[([^\[\]]*)\]", formula)
    return [item.strip() for item in _ITEM_ENDS.split((inner[1] or inner[2] or "") if inner else formula)]


def _are_lists(given: str, key: str) -> bool:
    """Whether both have as many items, and one has no brackets, which could make it an interval or a set."""
    is_one_bare = any(_items(each) == list(map(str.strip, _ITEM_ENDS.split(each))) for each in (given, key))
    return len(_items(given)) == len(_items(key)) > 1 and is_one_bare and "\\pm" not in given + key


def _same_lists(given: str, key: str) -> bool | None:
    """Whether two lists are equal. Order counts, unless they are solutions for one unknown, as in "x = 3 or x = -2"."""
    said, wanted = _items(given), _items(key)
    in_order = set(map(_same_item, said, wanted))
    if False not in in_order:
        return None if None in in_order or (" or " in given and "=" not in given) else True
    left = wanted.copy()
    for item in said:
        if (same := next((each for each in left if _same_item(item, each)), None)) is None:
            return False
        left.remove(same)
    unknowns = {re.sub(r"_?\d? ?=.*", "", item) for item in said}
    if len(unknowns) == 1 and "=" in given:
        return True
    values = [number.value for number in map(numbers.as_number, wanted) if number]
    if key[0] in "([":
        return False
    return in_another_order(values) if len(values) == len(wanted) else None


def _same_item(given: str, key: str) -> bool | None:
    one, other = numbers.as_number(given), numbers.as_number(key)
    if one and other and not (one.unit or other.unit):
        return one.compared(other)
    return given == key or algebra.same_formula(given, key)


def _unit_name(unit: str) -> str:
    return _CURRENCIES.get(unit.strip(), unit.lower().rstrip("s"))


def _as_tex(formula: str) -> str:
    """Rewrites in TeX what was typed as plain text, such as √2 or x**2."""
    formula = re.sub("[⁻⁰¹²³⁴-⁹]+", r"^{\g<0>}", formula.replace("**", "^").strip("$ "))
    formula = unicodedata.normalize("NFKC", formula).replace("√", " sqrt ").replace("π", " pi ").replace("−", "-")
    formula = re.sub(r"^\{([^{}]*,[^{}]*)\}$", r"\\{\1\\}", formula)
    formula = formula.replace("∞", r"\infty ").replace("∪", r"\cup ").replace("±", r"\pm ")
    formula = re.sub(r"(?<![\\a-z])sqrt ?(?:\(([^()]*)\)|(\w+))", r"\\sqrt{\1\2}", formula)
    return re.sub(_FUNCTION, r"\\\g<0> ", formula)

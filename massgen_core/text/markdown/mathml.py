"""Typesets TeX as the MathML that browsers draw, or declines if anything would be lost or mean something else.

latex2mathml converts whatever it is given, without complaint. So the TeX is first put in the forms that it knows, and
the result is checked. Browsers know only MathML Core; `run.css` draws boxes, strokes and columns from the attributes.
"""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from xml.etree.ElementTree import Element, tostring

from latex2mathml.commands import FUNCTIONS
from latex2mathml.converter import convert_to_element
from latex2mathml.symbols_parser import convert_symbol

_ALIGNED = ("align", "aligned", "alignat", "alignedat", "flalign", "eqnarray", "split")
_STACKED = ("gather", "gathered", "multline")
_MATRICES = ("matrix", "pmatrix", "bmatrix", "Bmatrix", "vmatrix", "Vmatrix", "smallmatrix", "array", "cases")
_ENVIRONMENTS = {
    **dict.fromkeys(_ALIGNED, (r"\begin{align*}{}{}", r"{}\end{align*}")),
    **dict.fromkeys(_STACKED, (r"\begin{array}{c}\displaystyle ", r"{}\end{array}")),
    **dict.fromkeys(("equation", "displaymath"), ("{", "}")),
    **{name: (rf"\begin{{{name}}}", rf"{{}}\end{{{name}}}") for name in _MATRICES},
    "dcases": (r"\begin{cases}", r"{}\end{cases}"),
    "rcases": (r"\left.\begin{array}{ll}", r"{}\end{array}\right\}"),
}
"""What opens and closes each environment. Without the empty braces, a last row that ends empty is dropped."""
_ENVIRONMENT = re.compile(r"\\(begin|end)\s*\{([a-zA-Z]+)\*?\}(?:(?<=at\})\{\d\}|(?<=at\*\})\{\d\})?")
_TEXT = re.compile(r"(\\(?:text(?:bf|it|rm|sf|tt|normal)?|mbox|emph|fbox|operatorname\*?|tag\*?)\s*\{[^{}]*\})")
_RESPELLINGS = [
    (re.compile(r"\\\\\s*\[-?[\d.]+\s*[a-z]{2}\]"), r"\\\\"),
    (re.compile(r"\\\\\s*(?=\\end|\Z)"), ""),
    (re.compile(r"(?<![\\a-zA-Z])([a-zA-Z]{2,})\s+(?=[a-zA-Z]{2})"), r"\1\\ "),  # words keep their spaces
    (re.compile(r"\\not\s*="), r"\\neq "),
    (re.compile(r"\\(arg|sgn|lcm)(?![a-zA-Z])"), r"\\operatorname{\1}"),
    (re.compile(r"\\(?:nonumber|notag)(?![a-zA-Z])"), ""),
]
_HIDES_TEXT = re.compile(
    r"\\(?:href|style|class|def|newcommand|newenvironment|DeclareMathOperator|mathchoice|unicode|[a-z]*lap|shove)"
)
"""Matches the commands that can hide text, and macros, which can also grow without limit."""
_NOT_SHOWN = re.compile(
    r"""
    \\begin\{array\}\s*\{[lcr|\s]*\} | \\(?:begin|end|color|textcolor|hspace)\s*\{[^{}]*\}
    | \\(?:left|right)\s*\. | \\[a-zA-Z]+\*? | \\[^%$&\#_{}] | \\(?=.)
    """,
    re.VERBOSE | re.DOTALL,
)
_DEGREE_OF_ROOT = re.compile(r"\\sqrt\s*\[([^\[\]]*)\]")
_SAME_SIGNS = str.maketrans("−∗", "-*", "{}^_&~' \t\n\xa0")
_REFERENCE = re.compile(r"&#x([0-9A-Fa-f]{4,5});")
_ESCAPED = re.compile(r"\\([%$&#_\xa0])")

_CHILDREN = {"mfrac": 2, "mroot": 2, "msub": 2, "msup": 2, "munder": 2, "mover": 2, "msubsup": 3, "munderover": 3}
_ALPHABETS = {"double-struck": "mathbb", "script": "mathcal", "fraktur": "mathfrak"}
_INFIX = set(":;⟵⟶⟷⟸⟹⟺⟼⟂⧵⩽⩾±")
_ATTRIBUTES = {
    *("display", "displaystyle", "scriptlevel", "mathvariant", "stretchy", "fence", "form", "accent"),
    *("columnalign", "movablelimits", "notation", "class"),
}
_LENGTHS = {"width", "lspace", "rspace", "minsize", "maxsize", "linethickness"}
_SMALL_LENGTH = re.compile(r"0|\d(?:\.\d+)?e[mx]")


class _NotFaithfulError(Exception):
    """The result would not say what the TeX says."""


@lru_cache(maxsize=512)
def typeset(tex: str, display: str) -> str | None:
    """Converts TeX to MathML for a "block" or "inline" `display`. `None` means that it must be shown as written."""
    if not tex.strip() or _HIDES_TEXT.search(tex) or not _is_balanced(tex):
        return None
    try:
        tex = _respelled(tex)
        root = _converted(tex, display)
        for element in list(root.iter()):
            _adapt(element, display)
        to_show = _NOT_SHOWN.sub("", _DEGREE_OF_ROOT.sub(r"{\1}", tex))
        if _signs_of(to_show) - _signs_of("".join(root.itertext())):
            return None
        return tostring(root, encoding="unicode")
    except Exception:  # noqa: BLE001  (latex2mathml's errors share no base class)
        return None


def _is_balanced(tex: str) -> bool:
    depth = 0
    for mark in re.findall(r"\\.|[{}]", tex):
        depth += (mark == "{") - (mark == "}")
        if depth < 0:
            return False
    return depth == 0


def _signs_of(text: str) -> Counter[str]:
    return Counter(unicodedata.normalize("NFKC", text).translate(_SAME_SIGNS))


def _respelled(tex: str) -> str:
    tex = re.sub(r"(?<!\\)%", r"\\%", tex)  # models mean per cent, not a comment
    parts = _TEXT.split(tex)  # maths and text, by turns
    for pattern, replacement in _RESPELLINGS:
        # With a mark at its end, a row that ends before text does not look like the last.
        parts[::2] = [pattern.sub(replacement, f"{part}\0").removesuffix("\0") for part in parts[::2]]
    parts[1::2] = map(_respelled_text, parts[1::2])
    return _ENVIRONMENT.sub(_known_environment, "".join(parts))


def _respelled_text(command: str) -> str:
    name, _, text = command.partition("{")
    if name.startswith(r"\tag"):
        name = rf"\qquad{name}"
    if not name.startswith(r"\operatorname"):
        text = re.sub(r"\s|\\[,;:]|~", "\xa0", text)  # "10 per item" would otherwise be read as a length
    return f"{name}{{{text}"


def _known_environment(match: re.Match[str]) -> str:
    if match[2] not in _ENVIRONMENTS:
        raise _NotFaithfulError
    opening, closing = _ENVIRONMENTS[match[2]]
    return opening if match[1] == "begin" else closing


def _converted(tex: str, display: str) -> Element:
    root = convert_to_element(tex, display=display)
    if root.find(".//*[@linebreak]") is None:
        return root
    # Browsers break lines only in a table.
    opening, closing = _ENVIRONMENTS["aligned" if "&" in tex else "gathered"]
    return convert_to_element(opening + tex.strip().removesuffix("\\\\") + closing, display=display)


def _adapt(element: Element, display: str) -> None:
    if "linebreak" in element.attrib:
        raise _NotFaithfulError
    if element.text:
        _adapt_text(element, element.text)
    elif element.tag in ("mi", "mo") and len(element):
        element.tag = "mrow"
    if element.tag in _CHILDREN:
        _group_base(element)
    if element.tag == "mtable":
        _rule_cells(element)
    if display == "block" and element.tag == "msub" and element[0].text in ("lim", "max", "min", "sup", "inf"):
        element.tag = "munder"
    element.attrib = {
        name: value
        for name, value in element.attrib.items()
        if name in _ATTRIBUTES or (name in _LENGTHS and _SMALL_LENGTH.fullmatch(value))
    }


def _adapt_text(element: Element, text: str) -> None:
    if element.tag == "mo" and text.startswith("\\"):  # \big\{
        text = _symbol(text)
    text = _ESCAPED.sub(r"\1", text)
    if "\\" in text:  # a command that it does not know, whose braces are gone
        raise _NotFaithfulError
    text = _REFERENCE.sub(lambda code: chr(int(code[1], 16)), text)
    if alphabet := _ALPHABETS.get(element.get("mathvariant", "")):
        text = "".join(_symbol(rf"\{alphabet}{{{letter}}}", letter) for letter in text)
    element.text = text
    if element.tag == "mi" and text in _INFIX:
        element.tag = "mo"
    elif element.tag == "mi" and f"\\{text}" in FUNCTIONS:  # "sin x" would otherwise be run together
        element.tag = "mo"
        element.attrib |= {"lspace": "0.1em", "rspace": "0.15em"}


def _symbol(command: str, otherwise: str = "") -> str:
    code = convert_symbol(command)
    if code is None:
        return otherwise or command
    return chr(int(code, 16))


def _group_base(element: Element) -> None:
    """Groups a matrix with its brackets under a script. Left as three children, its exponent is drawn as a factor."""
    extra = len(element) - _CHILDREN[element.tag]
    if extra == 0:
        return
    if extra != 2 or element[0].tag != "mo" or element.tag in ("mfrac", "mroot"):
        raise _NotFaithfulError
    base = Element("mrow")
    base.extend(element[:3])
    element[:3] = [base]


def _rule_cells(table: Element) -> None:
    """Marks the rows and cells of an array that have a line, such as the bar in an augmented matrix."""
    below = table.get("rowlines", "").split()
    beside = table.get("columnlines", "").split()
    for row, line in zip(table, below, strict=False):
        if line != "none":
            row.set("class", "mg-ruled")
    for row in table:
        for cell, line in zip(row, beside, strict=False):
            if line != "none":
                cell.set("class", "mg-ruled")

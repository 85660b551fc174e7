"""Writes a collection as a static site. It works from a disk and from any host, and loads nothing from elsewhere."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import count, groupby
from urllib.parse import quote, urlsplit

from markupsafe import Markup

from massgen_core.errors import InputError
from massgen_core.events import Attachment
from massgen_core.render.html.case_cards import CaseCard
from massgen_core.render.html.templates import PLOTLY_JS
from massgen_core.reports import as_html
from massgen_core.reports.export_types import OnProgress
from massgen_core.reports.library.collection import OwnSlide
from massgen_core.reports.library.publication import Case, Publication
from massgen_core.reports.typeface import FONT_FILES, FONT_LICENCE, font_faces

_WORDS_IN_A_NAME, _CHARS_IN_A_NAME = 8, 60
_SHOWN_AS_THEY_ARE = ("image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf")
"""An attachment of any other kind is published as plain text, so that no host serves it as a page."""


@dataclass(frozen=True)
class Link:
    name: str
    """The page's file name, without its ending."""
    card: CaseCard
    label: str


@dataclass
class Site:
    files: dict[str, bytes] = field(default_factory=dict)
    """Each file, by its path in the site's folder."""
    warning: str = ""


def checked_address(address: str) -> str:
    """Gives the address at which a site will be, ending in a slash, or nothing if none is given."""
    address = address.strip().removesuffix("index.html")
    if not address:
        return ""
    whole = address if "://" in address else f"https://{address}"
    if not re.fullmatch(r"https?://[\w.-]+(:\d+)?(/[^\s?#]*)?", whole, re.IGNORECASE):
        raise InputError(f"“{address}” is not a site's address. Give one like https://name.github.io/cases/")
    parts = urlsplit(whole)
    return f"{parts.scheme}://{parts.netloc}{quote(parts.path.rstrip('/'), safe='/%~')}/"


def build_site(publication: Publication, address: str = "", on_progress: OnProgress = lambda *_: None) -> Site:
    """Makes a site's files. `address` is where it will be, which most apps need in order to show a link's picture."""
    return _Builder(publication, checked_address(address or publication.collection.address)).build(on_progress)


class _Builder:
    def __init__(self, publication: Publication, address: str) -> None:
        self._publication, self._masker, self._address = publication, publication.masker, address
        self._collection = self._masker.model(publication.collection)
        self._html, self._site, self._names = as_html.FILES.macros("site"), Site(), {"index"}

    def build(self, on_progress: OnProgress) -> Site:
        items = self._publication.items
        cases = [self._publication.case(item) for item in items]
        links = [self._link(case, item.label) for item, case in zip(items, cases, strict=True)]
        on_progress("Drawing the pictures", 0)
        self._add_pictures(links)
        for at, (case, link) in enumerate(zip(cases, links, strict=True)):
            on_progress("Writing the cases", (at + 1) / (len(cases) + 1))
            self._add_page(case, link.name, link.name, links[at + 1 : at + 2])
        self._add_index(iter(links))
        self._add_assets()
        return self._site

    def _link(self, case: Case, label: str) -> Link:
        """Names a case's page after its title, which keeps its address when the collection is put in another order."""
        card = CaseCard(**self._masker.value(vars(case.card)))
        words = re.findall(r"[a-z0-9]+", self._masker.text(case.document.title).lower())
        stem = "-".join(words[:_WORDS_IN_A_NAME])[:_CHARS_IN_A_NAME] or "case"
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        self._names.add(name := next(each for each in names if each not in self._names))
        return Link(name, card, self._masker.text(label))

    def _add_pictures(self, links: list[Link]) -> None:
        from massgen_core.reports import browser  # slow to import

        styles = Markup(font_faces() + as_html.FILES.text("base.css", "site.css"))
        try:
            pictures = browser.link_previews(str(self._html.previews(self._collection, links, styles)))
        except browser.NoBrowserError as error:
            self._site.warning = f"Links to the site will show no picture. {error}"
            return
        self._site.files |= {f"previews/{name}.png": picture for name, picture in pictures.items()}

    def _head(self, name: str, title: str, summary: str, picture: str) -> dict[str, str]:
        return {
            "site": self._collection.title,
            "title": self._masker.text(title),
            "summary": self._masker.text(summary),
            "url": self._address and self._address + f"{name}.html" * (name != "index"),
            "picture": "" if self._site.warning else f"{self._address}previews/{picture}.png",
        }

    def _add_page(self, case: Case, name: str, picture: str, following: list[Link]) -> None:
        members = [self._link(member, team) for team, member in case.members.items()]
        for link, member in zip(members, case.members.values(), strict=True):
            self._add_page(member, link.name, picture, [])
        document = case.document
        replay = as_html.replay_of(document)
        data = {"charts": self._masker.value(as_html.charts_of(document)), "replay": replay}
        body = Markup(self._masker.text(as_html.article(document, playable=bool(replay))))
        files = {self._add_file(each): self._masker.text(each.name) for each in case.files}
        packed = as_html.packed(json.dumps(data).encode())
        head = self._head(name, document.title, document.summary, picture)
        # The nonce is a hash of the page's text, so that text cannot hold it.
        nonce = sha256(f"{head}{body}{packed}{files}{members}{following}".encode()).hexdigest()
        page = self._html.case(head, body, packed, nonce, files, members, following)
        self._site.files[f"{name}.html"] = page.encode()

    def _add_file(self, file: Attachment) -> str:
        content, ending = self._masker.text(file.text).encode("utf-8-sig"), ".txt"
        if file.sha256 and file.media_type in _SHOWN_AS_THEY_ARE:
            content = self._publication.store.file(file.sha256)
            ending = "." + file.media_type.partition("/")[2]
        path = f"files/{sha256(content).hexdigest()[:16]}{ending}"
        self._site.files[path] = content
        return path

    def _add_index(self, links: Iterator[Link]) -> None:
        """Lists the cases in order, with each of the author's own slides as a heading and a text between them."""
        collection = self._collection
        sections = [
            (list(items), []) if are_slides else ([], [next(links) for _ in items])
            for are_slides, items in groupby(collection.items, lambda item: isinstance(item, OwnSlide))
        ]
        head = self._head("index", collection.title, collection.introduction, "index")
        self._site.files["index.html"] = self._html.index(head, sections).encode()

    def _add_assets(self) -> None:
        text = as_html.FILES.text
        self._site.files |= {
            ".nojekyll": b"",
            "assets/site.css": (font_faces("") + text("base.css", "case_cards.css", "site.css")).encode(),
            "assets/case.css": text(*(name for name in as_html.STYLES if name != "base.css")).encode(),
            "assets/case.js": as_html.FILES.script("article.js").encode(),
            "assets/plotly.js": PLOTLY_JS.read_bytes(),
            "assets/typeface-licence.txt": FONT_LICENCE.read_bytes(),
            **{f"assets/{name}": file.read_bytes() for name, file in FONT_FILES.items()},
        }

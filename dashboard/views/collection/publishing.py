"""The dialog that shows what a site will hold, and makes it."""

from functools import partial

import streamlit as st

from dashboard import services, tray
from dashboard.elements import aside, explained, macros, notice
from dashboard.views.common.downloads import file_stem
from massgen_core.reports.chrome import HOW_TO_GET_ONE, find_browser
from massgen_core.reports.export_types import Private
from massgen_core.reports.library.collection import change_collection, collection_with_id
from massgen_core.reports.library.private import TITLES
from massgen_core.reports.library.publication import QUOTING, Publication
from massgen_core.reports.library.site import build_site, checked_address
from massgen_core.reports.library.site_files import as_zip


@st.dialog("Publish as a site", width="medium")
def offer(collection_id: str) -> None:
    with explained("publishing this collection"):
        store = services.store()
        collection = collection_with_id(store, collection_id)
        publication = Publication(store, collection)
        st.html(macros("library").what_leaves(publication.always_published))
        included = _ticked(publication)
        typed = st.text_input(
            "Its address, if you know it", collection.address, placeholder="https://name.github.io/cases/"
        )
        aside("Chat apps need the address to show a link's picture.")
        if not find_browser():
            notice("warning", f"Links to the site will show no picture. {HOW_TO_GET_ONE}")
        if st.button("Download the site", type="primary", icon=":material/download:"):
            address = checked_address(typed)
            collection = change_collection(store, collection_id, lambda now: setattr(now, "address", address))
            make = partial(_zipped, Publication(store, collection, included))
            # A file that is still being made stands for any other of its name, so the name says what is in it.
            tray.send_file("-with-".join([file_stem("site", collection.title), *included]) + ".zip", make)
        aside("Unzip it, and open index.html. To put it online, upload the folder to GitHub Pages or any other host.")
    tray.show("dialog")


def _ticked(publication: Publication) -> list[Private]:
    parts, included = publication.private_parts(), list[Private]()
    if parts:
        st.html(macros("library").stays_out(QUOTING))
    for kind, title in TITLES.items():
        if abouts := [part.about for part in parts if part.kind == kind]:
            with st.container(gap=None):
                included += [kind] * st.checkbox(f"{title} ({len(abouts):,})", key=f"publish-{kind}")
                st.html(macros("library").private_parts(abouts))
    return included


def _zipped(publication: Publication) -> bytes:
    return as_zip(build_site(publication).files)

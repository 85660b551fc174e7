"""Visitors to a shared dashboard."""

import sys

import httpx
from websockets.sync.client import connect

# Also loopback, but a stranger to Streamlit, as an address on the local network is.
HOST = "127.0.0.2" if sys.platform == "linux" else "127.0.0.1"


def box(page, text):
    return page.locator(".mg-box").filter(has_text=text)


def opened(dashboard, link=None):
    client = httpx.Client(base_url=dashboard.url, trust_env=False)
    assert link is None or client.get(link).status_code == 200
    return client


def socket_to(dashboard, path, client, **options):
    cookies = {"cookie": "; ".join(f"{name}={value}" for name, value in client.cookies.items())}
    return connect(dashboard.url.replace("http", "ws") + path, additional_headers=cookies, proxy=None, **options)

"""A stand-in for llama.cpp, which a test puts on the path of a local model's process."""

LOCAL = {"backend": {"type": "local", "model": "model.gguf"}}
_STAND_IN = """
import os, signal, sys, threading, time
from unittest.mock import MagicMock as CommonParams

class Server:
    def __init__(self, params):
        {loading}
"""


def loading(*statements):
    return _STAND_IN.format(loading="\n        ".join(statements))

import os
from pathlib import Path

import pytest


@pytest.fixture
def llama_cpp(tmp_path, monkeypatch):
    """The file that a local model's process imports in place of llama.cpp."""
    Path("model.gguf").touch()
    (tmp_path / "path").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "path"), prepend=os.pathsep)
    return tmp_path / "path" / "xllamacpp.py"

"""What `pyproject.toml` declares, beside what the source imports and what the requirements files pin."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.support.processes import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
OWN_PACKAGES = {"massgen_core", "dashboard"}


def by_name(lines):
    return {canonicalize_name(each.name): each for each in map(Requirement, lines)}


def pins(file):
    """The versions for this Python and platform. A line with an option or an address fails."""
    pinned = {}
    for requirement in map(Requirement, (ROOT / file).read_text().splitlines()):
        (specifier,) = requirement.specifier
        assert specifier.operator == "==", requirement
        if requirement.marker is None or requirement.marker.evaluate():
            pinned[canonicalize_name(requirement.name)] = Version(specifier.version)
    return pinned


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module.partition(".")[0]


def test_every_package_that_the_source_imports_is_declared():
    declared = by_name(PROJECT["dependencies"] + EXTRAS["cluster"] + EXTRAS["video"])
    distributions = {"imageio_ffmpeg": ["imageio-ffmpeg"], **packages_distributions()}  # the tests do not install it
    undeclared = {}
    for package in OWN_PACKAGES:
        for file in (ROOT / package).rglob("*.py"):
            for module in set(imported_by(file)) - OWN_PACKAGES - sys.stdlib_module_names:
                if not any(canonicalize_name(name) in declared for name in distributions.get(module, [])):
                    undeclared[module] = str(file.relative_to(ROOT))
    assert undeclared == {}, "Add these to pyproject.toml, then run make requirements."


@pytest.mark.parametrize(("file", "extras"), [("requirements.txt", []), ("requirements-dev.txt", ["cluster", "dev"])])
def test_every_declared_package_is_pinned_within_its_bounds(file, extras):
    declared = by_name(PROJECT["dependencies"] + [line for extra in extras for line in EXTRAS[extra]])
    pinned = pins(file)
    stale = [name for name, each in declared.items() if name not in pinned or pinned[name] not in each.specifier]
    assert stale == [], "Run make requirements."


def test_the_tests_run_on_the_versions_that_users_get():
    assert pins("requirements.txt").items() <= pins("requirements-dev.txt").items()


@pytest.mark.parametrize("name", ["litellm", "streamlit"])
def test_a_library_whose_private_parts_we_use_is_held_to_the_tested_series(name):
    tested = pins("requirements.txt")[name]
    allowed = by_name(PROJECT["dependencies"])[name].specifier
    assert f"{tested.major}.{tested.minor + 1}.0" not in allowed
    assert f"{tested.major}.{tested.minor - 1}.99" not in allowed


def test_no_package_may_be_older_than_the_minor_release_that_is_tested():
    pinned, declared = pins("requirements.txt"), by_name(PROJECT["dependencies"])
    least = {name: min(Version(each.version) for each in declared[name].specifier) for name in declared}
    assert {name for name in least if least[name].release[:2] < pinned[name].release[:2]} == set(), "Raise the bound."

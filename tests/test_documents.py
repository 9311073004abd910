"""Every example in the README, the manual and the notebooks runs."""

import re
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import nbclient
import nbformat
import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config

from bayes_wear.compiling.cache import cache_folder

ROOT = Path(__file__).parents[1]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


PAGES = [
    page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/manual/*.md"))) if examples(page)
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), namespace)
    plt.close("all")
    assert "bw" in namespace


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs(path, request, tmp_path, monkeypatch):
    notebook = nbformat.read(path, as_version=4)
    if notebook.metadata.get("downloads"):  # put the files where the fetchers look first
        raw = request.getfixturevalue("real_data") / "raw"
        monkeypatch.setenv("BAYES_WEAR_CACHE", str(cache_folder()))
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
        shutil.copytree(raw, tmp_path / "bayes_wear" / "datasets", copy_function=shutil.copyfile)
        (tmp_path / "bayes_wear" / "datasets").chmod(0o755)
    resources = {"metadata": {"path": path.parent}}
    nbclient.NotebookClient(notebook, timeout=300, resources=resources).execute()
    assert any(cell.get("outputs") for cell in notebook.cells)


def test_the_manual_builds_without_warnings(tmp_path):
    build(load_config(str(ROOT / "docs" / "mkdocs.yml"), site_dir=str(tmp_path), strict=True))
    assert (tmp_path / "api" / "index.html").exists()

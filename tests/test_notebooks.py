import nbformat
import pytest
from nbclient import NotebookClient

from tests.helpers import ROOT


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_notebook_runs(path):
    notebook = NotebookClient(nbformat.read(path, 4), timeout=300).execute()
    assert notebook.cells[-1].outputs[-1].output_type == "execute_result"

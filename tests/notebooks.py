import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from IPython.core.interactiveshell import InteractiveShell
from matplotlib.figure import Figure
from traitlets.config import Config

FOLDER = Path(__file__).parents[1] / "notebooks"


def run_notebook(number, **sizes):
    """Runs and shows each cell in this process, to share its programs. Returns the variables."""
    (path,) = FOLDER.glob(f"{number}-*.ipynb")
    main = sys.modules["__main__"]
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    sys.modules["__main__"] = main  # IPython puts in its own, from which no process can be spawned.
    shell.reset()
    for cell in json.loads(path.read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            ran = shell.run_cell("".join(cell["source"]))
            ran.raise_error()
            if isinstance(ran.result, Figure):
                ran.result.canvas.draw()
            elif hasattr(ran.result, "_repr_html_"):
                assert "</div>" in ran.result._repr_html_()
        if "parameters" in cell["metadata"].get("tags", ()):
            assert sizes.keys() <= shell.user_ns.keys()
            shell.user_ns.update(sizes)
    plt.close("all")
    return shell.user_ns

"""The assignments' blank notebooks. Their worked solutions stay off the site."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from rendering.answers import without_solutions
from rendering.downloads import render_cells
from running.runs import join
from running.sources import read_sources


def on_files(files: Files, config: MkDocsConfig) -> None:
    folder = Path(config.config_file_path).resolve().parent / "assignments"
    paths = {f"assignments/{path.name}": path for path in folder.glob("part-*.py")}
    for source in read_sources(paths).values():
        run = join(source, None)
        note = f"*One of the [assignments](../assignments.md#{run.name}) of scratchdl.*"
        cells = without_solutions(run.cells)
        notebook, _ = render_cells(cells, note, run, {}, files, config)
        uri = f"downloads/assignment-{run.name}.ipynb"
        files.append(File.generated(config, uri, content=notebook))

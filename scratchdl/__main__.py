"""The `scratchdl` command."""

import argparse
import sys
from collections import Counter
from pathlib import Path

WARNING = "This runs the students' code as you, and is no sandbox."


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("scratchdl")
    command = parser.add_subparsers(dest="command", required=True).add_parser(
        "grade",
        help="mark a folder of notebooks",
        description=f"Mark every notebook in a folder and its subfolders. {WARNING}",
    )
    command.add_argument("folder", type=Path, metavar="FOLDER")
    command.add_argument(
        "--out",
        type=Path,
        default="marks.csv",
        help="the table to write; feedback goes beside it (default: %(default)s)",
    )
    command.add_argument(
        "--timeout",
        type=float,
        default=30,
        metavar="SECONDS",
        help="how long one answer may run (default: %(default)s)",
    )
    given = parser.parse_args(arguments)
    if not given.folder.is_dir():
        command.error(f"{given.folder} is not a folder. Put the notebooks in one.")
    if given.out.suffix.lower() != ".csv":
        command.error(f"--out must end in .csv, and {given.out} does not.")
    if not given.timeout > 0:
        command.error("--timeout must be more than 0.")
    try:
        _grade(given.folder, given.out, given.timeout)
    except ModuleNotFoundError as error:
        sys.exit(
            f"Marking needs {error.name}. Install scratchdl again with its `teach` "
            "extra, or run: pip install nbclient ipykernel"
        )
    except OSError as error:
        sys.exit(f"{error}. Close the file if it is open, or choose another --out.")
    except KeyboardInterrupt:
        sys.exit("Stopped before the marks were complete. Run it again to get them.")


def _grade(folder: Path, out: Path, seconds: float) -> None:
    from scratchdl.course.grading import marker, reports

    feedback = out.with_name(f"{out.stem}-feedback")
    notebooks, others = marker.handed_in(folder, feedback)
    if not notebooks:
        sys.exit(f"{folder} holds no .ipynb file. Unpack any archives first.")
    feedback.mkdir(parents=True, exist_ok=True)
    out.open("a").close()  # fail now, and not after the marking

    print(WARNING, flush=True)
    names = [path.relative_to(folder).as_posix() for path in notebooks]
    rows = dict(zip(names, marker.mark_all(notebooks, seconds), strict=True))
    reports.write_table(rows, out)
    for name, row in rows.items():
        reports.write_feedback(name, row, feedback / f"{name}.txt")

    for path in others:
        if not path.samefile(out):
            print(f"Left out, since it is no notebook: {str(path)!r}")
    counts = Counter(row.title or "not marked" for row in rows.values())
    print("Notebooks:", ", ".join(f"{n} {title}" for title, n in counts.most_common()))
    print(f"The marks are in {out}, and the feedback is in {feedback}.")


if __name__ == "__main__":
    main()

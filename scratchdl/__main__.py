"""The `scratchdl` command."""

import argparse
import sys
from collections import Counter
from pathlib import Path

NO_SANDBOX = (
    "Students' code runs in a sandbox, and there is none. {} Or mark in a container, "
    'as the page "For teachers" shows. With --no-sandbox, their code runs as you, with '
    "your files and your network."
)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("scratchdl")
    command = parser.add_subparsers(dest="command", required=True).add_parser(
        "grade",
        help="mark a folder of notebooks",
        description="Mark every notebook in a folder and its subfolders, in a sandbox.",
    )
    command.add_argument("folder", type=Path, metavar="FOLDER")
    command.add_argument(
        "--out",
        type=Path,
        default="marks.csv",
        help="the table to write; feedback goes beside it (default: %(default)s)",
    )
    command.add_argument(
        "--replace",
        action="store_true",
        help="replace an earlier table and its feedback, with all that you added",
    )
    command.add_argument(
        "--timeout",
        type=float,
        default=30,
        metavar="SECONDS",
        help="how long one answer may run (default: %(default)s)",
    )
    command.add_argument(
        "--no-sandbox",
        action="store_false",
        dest="sandboxed",
        help="let the students' code reach your files and your network",
    )
    given = parser.parse_args(arguments)
    if not given.folder.is_dir():
        command.error(f"{given.folder} is not a folder. Put the notebooks in one.")
    if given.out.suffix.lower() != ".csv":
        command.error(f"--out must end in .csv, and {given.out} does not.")
    if not given.timeout > 0:
        command.error("--timeout must be more than 0.")
    try:
        _grade(given.folder, given.out, given.timeout, given.replace, given.sandboxed)
    except ModuleNotFoundError as error:
        sys.exit(
            f"Marking needs {error.name}. Install scratchdl again with its `teach` "
            "extra, or run: pip install ipython"
        )
    except OSError as error:
        sys.exit(f"{error}. Close the file if it is open, or choose another --out.")
    except KeyboardInterrupt:
        sys.exit("Stopped before the marks were complete. Run it again to get them.")


def _grade(
    folder: Path, out: Path, seconds: float, replace: bool, sandboxed: bool
) -> None:
    from scratchdl.course.grading import marker, reports

    feedback = reports.feedback_folder(out)
    if folder.resolve().is_relative_to(feedback.resolve()):
        sys.exit(f"The feedback would replace {folder}. Choose another --out.")
    notebooks = _collect(folder, ours=[out, feedback])
    if not replace and (earlier := [p for p in (out, feedback) if p.exists()]):
        sys.exit(
            f"{earlier[0]} is there already. Choose another --out, or give --replace "
            f"to replace both {out} and {feedback}, with all that you added to them."
        )
    if sandboxed:
        _require_sandbox(private=[*notebooks, out])

    with reports.drafted(out) as draft:
        names = [path.relative_to(folder).as_posix() for path in notebooks]
        marked = marker.mark_all(notebooks, seconds, sandboxed)
        rows = dict(zip(names, marked, strict=True))
        reports.write(rows, draft)

    counts = Counter(row.title or "not marked" for row in marked)
    print("Notebooks:", ", ".join(f"{n} {title}" for title, n in counts.most_common()))
    print(f"The marks are in {out}, and the feedback is in {feedback}.")
    if noted := sum(bool(row.notes) for row in marked):
        print(f"Read the `note` column, which is filled in for {noted} of them.")
    if failed := [name for name, row in rows.items() if row.marker_failed]:
        sys.exit(f"The marker failed on {', '.join(map(repr, failed))}: no total.")


def _collect(folder: Path, ours: list[Path]) -> list[Path]:
    from scratchdl.course.grading.collecting import handed_in

    notebooks, ours = [], [path.resolve() for path in ours]
    for path, reason in handed_in(folder):
        if any(map((path.parent.resolve() / path.name).is_relative_to, ours)):
            continue
        if reason:
            print(f"Left out, since it {reason}: {str(path)!r}", flush=True)
        else:
            notebooks.append(path)
    if not notebooks:
        sys.exit(f"{folder} holds no .ipynb file. Unpack any archives first.")
    return notebooks


def _require_sandbox(private: list[Path]) -> None:
    from scratchdl.course.grading import sandbox

    if reason := sandbox.why_unavailable():
        sys.exit(NO_SANDBOX.format(reason))
    if path := next(filter(sandbox.can_read, private), None):
        sys.exit(
            f"{path} is among Python's libraries, which students' code can read. "
            "Keep the notebooks and the marks somewhere else."
        )


if __name__ == "__main__":
    main()

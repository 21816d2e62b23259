"""A page for working on: each solution gives way to a cell for the learner's answer."""

import ast
import re

from nbformat import NotebookNode, v4

from running.runs import Cell

SOLUTION_PROSE = re.compile(r"(?m)^\?\?\?\+? success\b.*(?:\n+    .*)*")
PROMPT = "# Your answer"
PROGRESS = "# Your progress"
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}

Definition = ast.FunctionDef | ast.ClassDef


def notebook(cells: list[Cell]) -> NotebookNode:
    """These cells, blank or solved, ready for marking and ending with the progress."""
    nodes = []
    for cell in cells:
        if cell.kind == "prose":
            nodes.append(v4.new_markdown_cell(cell.source))
        elif cell.kind != "build":
            names = list(exercises([cell]))
            metadata = {"scratchdl": {"exercises": names}} if names else {}
            nodes.append(v4.new_code_cell(cell.source, metadata=metadata))
    if answers := exercises(cells):
        lines = "".join(f'    {name}="{answer}",\n' for name, answer in answers.items())
        call = f"sd.exercises.print_progress(\n    globals(),\n{lines})"
        nodes.append(v4.new_code_cell(f"{PROGRESS}\n{call}"))
    made: NotebookNode = v4.new_notebook(cells=nodes, metadata={"kernelspec": KERNEL})
    return made


def exercises(cells: list[Cell]) -> dict[str, str]:
    """For each `check_NAME(answer)` in the solutions, NAME and the answer's name."""
    tree = ast.parse("\n".join(c.source for c in cells if c.kind == "solution"))
    defined = {node.name for node in tree.body if isinstance(node, Definition)}
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    checks = (
        re.fullmatch(r"sd\.exercises\.check_(\w+)\((\w+)\)", ast.unparse(call))
        for call in sorted(calls, key=lambda call: call.lineno)
    )
    return {check[1]: check[2] for check in checks if check and check[2] in defined}


def without_solutions(cells: list[Cell]) -> list[Cell]:
    kept: list[Cell] = []
    question = solution = ""
    for cell in cells:
        if cell.kind == "solution":
            if kept[-1].source.startswith(PROMPT):  # one solution may fill many cells
                kept.pop()
            solution += cell.source + "\n"
            kept.append(Cell("solution", answer_cell(solution, question), []))
            continue
        solution = ""
        if cell.kind == "prose":
            *questions, rest = map(str.strip, SOLUTION_PROSE.split(cell.source))
            for question in questions:
                kept += [Cell("prose", question, []), Cell("code", PROMPT, [])]
            if rest:
                question = rest
                kept.append(Cell("prose", rest, []))
        else:
            kept.append(cell)
    return kept


def answer_cell(solution: str, question: str) -> str:
    """Stubs for what the question or a checker names, and the calls to the checkers.

    Other definitions are the solution's own steps, and any other call would need the
    stubs filled in before it could run.
    """
    checks = exercises([Cell("solution", solution, [])])
    asked = {*checks.values(), *re.findall(r"`(\w+)[(`]", question)}
    parts = [
        re.sub(r"(?m)^(class .*:\n)\n", r"\1", ast.unparse(_emptied(node)))
        for node in ast.parse(solution).body
        if isinstance(node, Definition) and node.name in asked
    ]
    parts += [f"print(sd.exercises.check_{c}({name}))" for c, name in checks.items()]
    return (f"{PROMPT}\n" + "\n\n\n".join(parts)).strip()


def _emptied(node: Definition) -> Definition:
    """Only its signature, its docstring and, of a class, the public methods."""
    body = node.body[:1] if ast.get_docstring(node) else []
    if isinstance(node, ast.FunctionDef):
        body += ast.parse("raise NotImplementedError").body
    else:
        methods = [part for part in node.body if isinstance(part, ast.FunctionDef)]
        body += [_emptied(m) for m in methods if not re.match("_[^_]", m.name)]
    node.body = body or [ast.Pass()]
    return node

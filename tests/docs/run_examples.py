"""Runs the commands that the manual shows: run_examples.py GLUESIM [PAGE...]

In a ```sh block, each line that starts with `gluesim ` runs in a copy of the
repository's root. It must exit with 0, or with N if it ends in `# exits N`.
A block after a line `<!-- file: NAME -->` is first saved under that name.
Every link to a file of the repository must lead to one, and to a heading there.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

BLOCK = re.compile(
    r"^(?:<!-- file: (\S+) -->\n+)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL
)
LINK = re.compile(r"\]\((?!\w+://)([^)#\s]*)(?:#([^)\s]+))?\)")
HEADING = re.compile(r"^#+ (.+)$", re.MULTILINE)
NOT_COPIED = shutil.ignore_patterns(".git", "build", "node_modules")


def prose_of(page: Path) -> str:
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page: Path) -> set[str]:
    """The anchors that GitHub gives a page's headings."""
    titles = HEADING.findall(prose_of(page))
    return {re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles}


def broken_links(page: Path) -> Iterator[str]:
    for path, anchor in LINK.findall(prose_of(page)):
        target = page.parent / path if path else page
        if not target.exists():
            yield f"{page}: there is no {path}"
        elif anchor and anchor not in anchors_of(target):
            yield f"{page}: {target} has no heading #{anchor}"


def commands_of(page: Path, folder: Path) -> Iterator[str]:
    """Yields a page's commands in order, saving its files as they come."""
    for name, language, body in BLOCK.findall(page.read_text(encoding="utf-8")):
        if name:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(body, encoding="utf-8")
        elif language == "sh":
            lines = body.replace("\\\n", " ").splitlines()
            yield from (line for line in lines if line.startswith("gluesim "))


def runs_as_shown(command: str, folder: Path, page: Path) -> bool:
    marked = re.search(r"# exits (\d+)", command)
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode == (int(marked[1]) if marked else 0):
        return True
    print(f"{page}: exit status {done.returncode} from: {command}\n{done.stderr}")
    return False


def main() -> int:
    program = Path(sys.argv[1]).resolve()
    os.environ["PATH"] = f"{program.parent}{os.pathsep}{os.environ['PATH']}"
    pages = [Path(name) for name in sys.argv[2:]]
    pages = pages or sorted([*Path().glob("*.md"), *Path("docs").glob("*.md")])
    broken = [message for page in pages for message in broken_links(page)]
    for message in broken:
        print(message)
    results: list[bool] = []
    for page in pages:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "gluesim")
            shutil.copytree(".", folder, ignore=NOT_COPIED)
            for command in commands_of(page, folder):
                results.append(runs_as_shown(command, folder, page))
    print(f"{sum(results)} of {len(results)} commands ran as shown")
    return 0 if results and all(results) and not broken else 1


if __name__ == "__main__":
    sys.exit(main())

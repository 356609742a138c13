"""Which of the library's code a stage runs, so that DVC reruns just the stages that a change touches."""

import ast
import hashlib
from collections.abc import Iterator
from pathlib import Path

import cloudhabit
from cloudhabit.files import write_json
from cloudhabit.ops import layout

LIBRARY = Path(cloudhabit.__file__).parent


def write_fingerprints() -> None:
    for script in layout.STAGES.glob("*.py"):
        write_json(layout.CODE / f"{script.stem}.json", fingerprint(script))


def fingerprint(script: Path) -> dict[str, str]:
    """A hash for the script, each library module that it imports however indirectly, and their data files."""
    tree = ast.parse(script.read_bytes())
    hashes = {script.name: _hash(ast.dump(tree).encode())}
    waiting = list(_imports(tree))
    while waiting:
        path = waiting.pop()
        if _name(path) not in hashes:
            tree = ast.parse(path.read_bytes())
            hashes[_name(path)] = _hash(ast.dump(tree).encode())  # comments and layout do not count
            hashes |= {_name(data): _hash(data.read_bytes()) for data in path.parent.glob("*.txt")}
            waiting += _imports(tree)
    return dict(sorted(hashes.items()))


def _imports(tree: ast.AST) -> Iterator[Path]:
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[0] == "cloudhabit":
            module = LIBRARY.joinpath(*str(node.module).split(".")[1:])
            names = ["__init__", *(each.name for each in node.names)]
            candidates = [module.with_suffix(".py"), *(module / f"{name}.py" for name in names)]
            yield from (path for path in candidates if path.is_file())


def _name(path: Path) -> str:
    return path.relative_to(LIBRARY).as_posix()


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]

"""Each stage's list of the files that it wrote, with their hashes and the format version."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from foldwise.core.errors import FoldwiseError
from foldwise.core.hashing import hash_file, hash_values

FORMAT = 2
MANIFESTS = "manifests"
PARTS = ("prepare", "train", "evaluate", "plot", "summary")


@dataclass(frozen=True)
class Manifest:
    """``upstream`` is the digest of the stage before; ``inputs`` hashes what else was used."""

    format: int
    upstream: str
    inputs: str
    files: dict[str, str]

    @property
    def digest(self) -> str:
        return hash_values(self.files)

    def intact(self, folder: Path, name: str) -> bool:
        return (folder / name).is_file() and hash_file(folder / name) == self.files.get(name)

    def verified(self, folder: Path, name: str) -> Path:
        if not self.intact(folder, name):
            raise FoldwiseError(
                f"{folder / name} is missing or damaged: it is not the file that was saved. "
                "Restore it from a copy (dvc checkout, dvc pull), or run the study again."
            )
        return folder / name


def _path(folder: Path, part: str) -> Path:
    return folder / MANIFESTS / f"{part}.json"


def has_part(folder: Path, part: str) -> bool:
    return _path(folder, part).is_file()


def read_manifest(folder: Path, part: str) -> Manifest:
    path = _path(folder, part)
    if not path.is_file():
        raise FoldwiseError(
            f"{folder} holds no finished {part} stage. Give a folder that foldwise compare, "
            "foldwise run or dvc repro wrote; for several studies, give one study's subfolder."
        )
    try:
        content = json.loads(path.read_bytes())
        manifest = None if content["format"] > FORMAT else Manifest(**content)
    except (ValueError, KeyError, TypeError) as error:
        raise FoldwiseError(
            f"{path} is damaged ({error}). Restore it from a copy, or use another folder."
        ) from error
    if manifest is None:
        raise FoldwiseError(
            f"{folder} has format {content['format']}, which is newer than this Foldwise reads "
            f"(format {FORMAT}). Upgrade Foldwise."
        )
    if any(Path(name).anchor or ".." in Path(name).parts for name in manifest.files):
        raise FoldwiseError(f"{path} is damaged: it lists a file outside its folder.")
    return manifest


def _with_manifest(folder: Path, part: str) -> list[str]:
    return [*read_manifest(folder, part).files, f"{MANIFESTS}/{part}.json"]


def owned_files(folder: Path, parts: Iterable[str]) -> set[str]:
    return {
        name for part in parts if has_part(folder, part) for name in _with_manifest(folder, part)
    }


@contextmanager
def recording(draft: Path, part: str, upstream: str = "", inputs: str = "") -> Iterator[None]:
    """List the files that appear in the draft meanwhile as this part's."""
    before = set(draft.rglob("*"))
    yield
    new = sorted(path for path in set(draft.rglob("*")) - before if path.is_file())
    files = {path.relative_to(draft).as_posix(): hash_file(path) for path in new}
    text = json.dumps(asdict(Manifest(FORMAT, upstream, inputs, files)), indent=1)
    (draft / MANIFESTS).mkdir(exist_ok=True)
    _path(draft, part).write_text(text, encoding="utf-8")


def carry_over(out: Path, draft: Path, part: str, upstream: str, inputs: str) -> bool:
    """Copy a part into the draft if the same inputs made it and it is still whole."""
    if not has_part(out, part):
        return False
    old = read_manifest(out, part)
    if (old.upstream, old.inputs) != (upstream, inputs):
        return False
    if not all(old.intact(out, name) for name in old.files):
        return False
    for name in _with_manifest(out, part):
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(out / name, draft / name)
    return True

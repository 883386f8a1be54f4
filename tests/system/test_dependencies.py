"""A class's hash changes with all that its behaviour depends on, and with nothing else."""

import importlib
import sys
import types

import pytest
from support import shell

from foldwise.core.dependencies import code_hash, trace
from foldwise.core.project import allow_local_imports

FILES = {
    "own_model.py": (
        "import own_top, own_lib\nfrom own_pack.inner import leaf\nfrom own_star import *\n"
        "import own_space.deep.part\nimport importlib\n"
        "class Model:\n    def fit(self):\n        import own_late\n"
        "        importlib.import_module('own_named')\n"
        "        try:\n            import own_absent\n"
        "        except ImportError:\n            pass\n"
    ),
    "own_top.py": "import own_model\n",
    "own_late.py": "from own_plugins import load\n",
    "own_named.py": "",
    "own_pack/__init__.py": "",
    "own_pack/sibling.py": "",
    "own_pack/inner/__init__.py": "",
    "own_pack/inner/leaf.py": "from .. import sibling\nfrom .twig import x\n",
    "own_pack/inner/twig.py": "x = 1\n",
    "own_star/__init__.py": "__all__ = ['ray']\n",
    "own_star/ray.py": "",
    "own_space/deep/part.py": "",
    "own_plugins/__init__.py": "def load(name):\n    return __import__('own_plugins.' + name)\n",
    "own_plugins/one.py": "",
}
UNUSED = ("own_unused.py", "own_pack/unused.py")
MODEL = ["own_model.Model"]


def install(site, name, version, requires=""):
    for old in site.glob(f"{name}-*.dist-info"):
        old.rename(site / f"{name}-{version}.dist-info")
    info = site / f"{name}-{version}.dist-info"
    info.mkdir(parents=True, exist_ok=True)
    needs = f"Requires-Dist: {requires}>=1\n" if requires else ""
    (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n{needs}")
    (info / "RECORD").write_text(f"{name}.py,,\n")
    (site / f"{name}.py").write_text(f"__version__ = '{version}'\n")


@pytest.fixture
def project(here, monkeypatch):
    for name, text in (FILES | dict.fromkeys(UNUSED, "")).items():
        (here / name).parent.mkdir(parents=True, exist_ok=True)
        (here / name).write_text(text)
    install(here / "site", "own_lib", "1.0", requires="own_base")
    install(here / "site", "own_base", "1.0")
    monkeypatch.setattr(sys, "path", [*sys.path, str(here / "site")])
    allow_local_imports()
    yield here
    for name in [name for name in sys.modules if name.startswith("own_")]:
        del sys.modules[name]


def touch(path):
    with path.open("a") as file:
        file.write("edited = True\n")


def test_every_imported_file_counts_and_no_other(project):
    seen = [code_hash(MODEL)]
    for name in (*FILES, "own_absent.py"):
        touch(project / name)
        assert code_hash(MODEL) not in seen, name
        seen.append(code_hash(MODEL))
    for name in UNUSED:
        touch(project / name)
    assert code_hash(MODEL) == seen[-1]
    assert not [name for name in sys.modules if name.startswith("own_")]


def test_libraries_count_with_their_own_requirements(project):
    first = code_hash(MODEL)
    install(project / "site", "own_other", "1.0")
    assert code_hash(MODEL) == first
    install(project / "site", "own_base", "1.1")
    second = code_hash(MODEL)
    install(project / "site", "own_lib", "2.0", requires="own_base")
    assert len({first, second, code_hash(MODEL)}) == 3
    [library] = trace(["sklearn.svm.SVC"]).distributions()
    assert (library.name, library.version) == ("scikit-learn", __import__("sklearn").__version__)


def test_code_in_memory_is_not_taken_for_the_code_on_disk(project):
    module = importlib.import_module("own_model")
    before = code_hash(MODEL)
    assert code_hash(MODEL) == before
    touch(project / "own_model.py")
    not_reloaded = code_hash(MODEL)
    importlib.reload(module)
    reloaded = code_hash(MODEL)
    script = (
        "import sys; sys.path.append('site'); from foldwise.core.dependencies import code_hash;"
        f"first = code_hash({MODEL}); code_hash(['sklearn.svm.SVC', 'foldwise.estimators.X']);"
        f"import own_model; assert code_hash({MODEL}) == first and 'numpy' not in sys.modules;"
        "print(first)"
    )
    fresh = shell(sys.executable, "-c", script, cwd=project).strip()
    assert len({before, not_reloaded, reloaded, fresh}) == 4


def test_a_class_without_a_source_file_never_repeats(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "own_cell", types.ModuleType("own_cell"))
    for path in ("__main__.A", "own_cell.A", "own_model.f.<locals>.A", "nowhere.A", "abc.A"):
        assert code_hash([path]) != code_hash([path]), path
    for path in ("foldwise.estimators.KNNClassifier", "sklearn.svm._classes.SVC"):
        assert code_hash([path]) == code_hash([path]), path

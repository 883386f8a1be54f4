"""Compare C45Classifier with Weka's J48, node for node.

    python conformance/j48.py [--tables 1000] [--seed 0]

Needs a JDK and Debian's ``weka`` package, or WEKA_JAR and WEKA_EXAMPLES. Weka is only run.
"""

import argparse
import csv
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.estimators import C45Classifier

JAR = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))
EXAMPLES = Path(os.environ.get("WEKA_EXAMPLES", "/usr/share/doc/weka/examples"))

# One virtual machine for all tables: a line of input names a file and J48's options.
DRIVER = """
import java.io.*;
import weka.classifiers.trees.J48;
import weka.core.*;

public class Driver {
    public static void main(String[] unused) throws Exception {
        BufferedReader jobs = new BufferedReader(new InputStreamReader(System.in));
        for (String job; (job = jobs.readLine()) != null; ) {
            Instances rows = new Instances(new BufferedReader(new FileReader(job.split("\\t")[0])));
            rows.setClassIndex(rows.numAttributes() - 1);
            J48 tree = new J48();
            tree.setOptions(job.split("\\t")[1].split(" "));
            long start = System.nanoTime();
            tree.buildClassifier(rows);
            System.out.println("SECONDS " + (System.nanoTime() - start) / 1e9);
            System.out.println(tree.graph());
            for (int i = 0; i < Math.min(rows.numInstances(), 200); i++)
                System.out.println("P " + java.util.Arrays.toString(
                    tree.distributionForInstance(rows.instance(i))));
        }
    }
}
"""


@dataclass(frozen=True)
class Trial:
    """A table whose last column is the class, and the settings to fit it with."""

    name: str
    table: pd.DataFrame
    confidence: float = 0.25
    min_samples_leaf: int = 2
    prune: bool = True

    @property
    def X(self) -> pd.DataFrame:
        return self.table.iloc[:, :-1]

    @property
    def y(self) -> np.ndarray:
        """Classes in their declared order, which breaks ties, without those that have no rows."""
        return self.table.iloc[:, -1].cat.remove_unused_categories().cat.codes.to_numpy()

    def fit(self) -> C45Classifier:
        return C45Classifier(self.confidence, self.min_samples_leaf, self.prune).fit(self.X, self.y)


@dataclass(frozen=True)
class Answer:
    """J48's nodes in preorder, as (threshold above or None, label), and its first predictions."""

    nodes: list[tuple[float | None, str]]
    probabilities: np.ndarray
    seconds: float


def read_arff(path: Path) -> pd.DataFrame:
    """Read a dense ARFF file, keeping the declared categories and their order."""
    header, body = re.split(r"(?im)^@data\s*$", re.sub(r"(?m)^%.*", "", path.read_text("latin-1")))
    attributes = re.findall(r"(?im)^@attribute\s+('[^']*'|\S+)\s+(.*\S)", header)
    rows = [_cells(line) for line in body.splitlines() if line.strip()]
    columns = {}
    for (name, kind), cells in zip(attributes, zip(*rows, strict=True), strict=True):
        values = pd.Series([None if cell == "?" else cell for cell in cells])
        dtype = pd.CategoricalDtype(_cells(kind[1 : kind.find("}")])) if kind[0] == "{" else float
        columns[name.strip("'")] = values.astype(dtype)
    return pd.DataFrame(columns)


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], quotechar="'", skipinitialspace=True))]


def write_arff(trial: Trial, path: Path) -> None:
    """Write columns and categories by position, so that no name needs quoting."""
    header, columns = ["@relation trial"], []
    for i, (_, cells) in enumerate([*trial.X.items(), ("", pd.Series(trial.y, dtype="category"))]):
        kind = "numeric"
        if isinstance(cells.dtype, pd.CategoricalDtype):
            kind = "{" + ",".join(map(str, range(len(cells.cat.categories)))) + "}"
            cells = cells.cat.codes.astype("Int64").where(cells.notna())
        header.append(f"@attribute x{i} {kind}")
        columns.append(cells)
    body = pd.concat(columns, axis=1).to_csv(header=False, index=False, na_rep="?")
    path.write_text("\n".join([*header, "@data", body]))


def ask_j48(trials: Sequence[Trial]) -> list[Answer]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Driver.java").write_text(DRIVER)
        jobs = []
        for i, trial in enumerate(trials):
            write_arff(trial, Path(folder, f"{i}.arff"))
            pruning = f"-C {trial.confidence}" if trial.prune else "-U"
            jobs.append(f"{i}.arff\t{pruning} -M {trial.min_samples_leaf}\n")
        command = ["java", "-cp", str(JAR.resolve()), "Driver.java"]
        printed = subprocess.check_output(command, input="".join(jobs), cwd=folder, text=True)
    return [_parse(part) for part in printed.split("SECONDS ")[1:]]


def _parse(printed: str) -> Answer:
    thresholds = dict(re.findall(r'->(N\d+) \[label="(?:<=|>) (.*?)"', printed))
    nodes = [
        (float(thresholds[name]) if name in thresholds else None, label.strip("'"))
        for name, label in re.findall(r'(?m)^(N\d+) \[label="(.*?)"', printed)
    ]
    probabilities = [line.split(",") for line in re.findall(r"(?m)^P \[(.*)\]", printed)]
    return Answer(nodes, np.array(probabilities, float), float(printed.split()[0]))


def difference(trial: Trial, model: C45Classifier, answer: Answer) -> str:
    """Name the first difference in features, thresholds, leaves or probabilities, if any."""
    for node, (threshold, label) in zip(model.describe(), answer.nodes, strict=False):
        if node["feature"] is not None:
            same = label == f"x{trial.X.columns.get_loc(node['feature'])}"
        elif leaf := re.fullmatch(r"(\d+) \(([\d.]+)/?([\d.]*)\)", label):
            ours = node["label"], node["rows"], node["rows"] - max(node["counts"])
            theirs = [float(part or 0) for part in leaf.groups()]
            same = np.allclose(ours, theirs, rtol=0, atol=0.0051)  # printed to two places
        else:
            same = False
        if same and threshold is not None:
            same = abs(float(node["branch"][2:]) - threshold) < 1e-6
        if not same:
            return f"{node} against {label!r} after {threshold}"
    ours = model.predict_proba(trial.X[: len(answer.probabilities)])
    return "" if np.allclose(ours, answer.probabilities, atol=1e-6) else "the probabilities differ"


def example_trials() -> Iterator[Trial]:
    for path in sorted(EXAMPLES.glob("*.arff")):
        if not path.name.startswith(("Reuters", "cpu")):  # free text; a numeric target
            yield Trial(path.stem, read_arff(path))


def random_trial(seed: int) -> Trial:
    """Mix numbers, heavily tied numbers and categories; most tables have missing cells."""
    random = np.random.default_rng(seed)
    rows, classes = int(np.geomspace(10, 1500)[random.integers(50)]), random.integers(2, 6)
    holes = random.choice([0, 0.03, 0.25])
    scores = random.gumbel(size=(rows, classes)) * random.choice([0.3, 1, 2])
    columns = {}
    for i in range(random.integers(1, 9)):
        if random.random() < 0.5:
            levels = random.choice([2, 3, 5, 12])
            codes = random.choice(levels, rows, p=random.dirichlet(np.ones(levels)))
            scores += random.normal(size=(levels, classes))[codes]
            cells = pd.Series(pd.Categorical.from_codes(codes, [f"v{k}" for k in range(levels)]))
        else:
            cells = pd.Series(random.normal(size=rows).round(random.choice([0, 1, 3])))
            scores += np.sin(np.outer(cells, random.normal(size=classes)))
        columns[f"c{i}"] = cells.mask(random.random(rows) < holes * random.integers(2))
    labels = scores.argmax(axis=1)
    labels[:2] = 0, 1  # J48 refuses a single class
    table = pd.DataFrame({**columns, "class": pd.Categorical(labels)})
    if seed % 2 == 0:
        return Trial(f"seed {seed}", table)
    confidence, least = random.choice([0.05, 0.125, 0.5]), random.choice([1, 2, 5])
    return Trial(f"seed {seed}", table, float(confidence), int(least), seed % 6 != 1)


def report(title: str, trials: Sequence[Trial]) -> int:
    wrong = 0
    for trial, answer in zip(trials, ask_j48(trials), strict=True):
        if found := difference(trial, trial.fit(), answer):
            print(f"{trial.name}: {found}")
            wrong += 1
    print(f"{title}: {len(trials) - wrong} of {len(trials)} trees are the same as J48's")
    return wrong


def main() -> int:
    parser = argparse.ArgumentParser(description="Compare C45Classifier with Weka's J48.")
    parser.add_argument("--tables", type=int, default=1000, help="how many random tables")
    parser.add_argument("--seed", type=int, default=0, help="the first table's seed")
    options = parser.parse_args()
    if not (JAR.is_file() and EXAMPLES.is_dir()):
        parser.error("Weka was not found. Install it, or set WEKA_JAR and WEKA_EXAMPLES.")
    seeds = range(options.seed, options.seed + options.tables)
    wrong = report("Weka's examples", list(example_trials()))
    wrong += report("Random tables", [random_trial(seed) for seed in seeds])
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())

"""Compares `opshelf status` with the labels of recorded clusters.

Usage: recorded.py OPSHELF FOLDER

FOLDER has `expected.json`, each state as `NAME.yaml.xz`, and what each CatalogSource served in
`catalogs/NAME/NAMESPACE/SOURCE/`.
"""

import json
import lzma
import subprocess
import sys
from pathlib import Path


def rows_of(opshelf, folder, state, with_catalogs):
    """Returns the rows of a state by namespace and name, and checks the exit code."""
    command = [opshelf, "status", "--state", "-", "-A", "-o", "json"]
    if with_catalogs:
        for catalog in sorted((folder / "catalogs" / state).glob("*/*")):
            command += ["--catalog", f"{catalog.parent.name}/{catalog.name}={catalog}"]
    objects = lzma.decompress((folder / f"{state}.yaml.xz").read_bytes())
    done = subprocess.run(command, input=objects, stdout=subprocess.PIPE, check=False)
    rows = json.loads(done.stdout)["operators"]
    assert done.returncode == any(row["condition"] == "blocked" for row in rows), state
    return {(row["namespace"], row["name"]): row for row in rows}


def faults_with_catalogs(label, row):
    for key in ["package", "installed", "condition"]:
        if row[key] != label[key]:
            yield f"{key} is {row[key]}, not {label[key]}"
    if row["uncertain"]:
        yield "it is uncertain"
    reasons = json.dumps(row["reasons"])
    for name in label["names"]:
        if name not in reasons:
            yield f"no reason mentions {name}"
    causes = [reason["code"] for reason in row["reasons"] if reason["effect"] == "blocked"]
    if len(causes) > 1:
        yield f"one fault has several causes: {causes}"


def faults_without_catalogs(label, row):
    """The cluster alone may not show a fault, but the row must then say that it is unsure."""
    is_unsure = row["condition"] == "current" and row["uncertain"]
    if row["condition"] != label["condition"] and not is_unsure:
        yield f"without catalogs it is {row['condition']}, not {label['condition']}"


def main():
    opshelf, folder = sys.argv[1], Path(sys.argv[2])
    labels = json.loads((folder / "expected.json").read_text())
    faults = []
    for state in sorted({label["state"] for label in labels}):
        own = [label for label in labels if label["state"] == state]
        for with_catalogs, check in [(True, faults_with_catalogs), (False, faults_without_catalogs)]:
            rows = rows_of(opshelf, folder, state, with_catalogs)
            for label in own:
                key = (label["namespace"], label["subscription"] or label["installed"])
                row = rows.pop(key, None)
                found = check(label, row) if row else ["it has no row"]
                faults += [f"{state} {key} ({label['kind']}): {fault}" for fault in found]
            faults += [f"{state} {key}: it has a row and no label" for key in rows]
    print(*faults, f"{len(labels)} labels, {len(faults)} faults", sep="\n")
    return 1 if faults or not labels else 0


if __name__ == "__main__":
    sys.exit(main())

"""Compares `opshelf render` of each bundle folder with what `opm render` gave: rendered.py OPSHELF BUNDLES ANSWERS"""

import json
import lzma
import subprocess
import sys
from pathlib import Path

TEMPLATE = "registry.example.com/community/{{.Package}}:v{{.Version}}"


def main(opshelf: str, bundles: Path, answers: Path) -> bool:
    with lzma.open(answers, "rt") as lines:
        wanted = {bundle["name"]: bundle for bundle in map(json.loads, lines)}
    folders = sorted(manifests.parent for manifests in bundles.glob("*/*/manifests"))
    equal: set[str] = set()
    for folder in folders:
        command = [opshelf, "render", str(folder), "--image-template", TEMPLATE]
        bundle = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        if bundle == wanted.get(bundle["name"]):
            equal.add(bundle["name"])
        else:
            print(f"{folder} renders otherwise")
    print(f"{len(equal)} of {len(wanted)} bundles render as in opm")
    return 0 < len(equal) == len(wanted) == len(folders)


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])) else 1)

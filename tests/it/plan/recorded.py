"""Usage: recorded.py OPSHELF RESOLUTIONS DATA

RESOLUTIONS/NAME.json lists what OLM planned on the catalog NAME, which is a folder of RESOLUTIONS or of DATA.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

# In community-v4.21: package, installed version, channel, and the steps to its head, or None if it is stuck.
PATHS: list[tuple[str, str, str, int | None]] = [
    ("sailoperator", "1.25.1", "stable", 1),
    ("infinispan", "2.4.17", "stable", 2),
    ("project-quay", "3.15.7", "stable-3.16", None),
]


def ask(verdict: str, *command: str | Path) -> dict[str, Any]:
    """Runs a command whose exit code must agree with the key `verdict` of its answer."""
    done = subprocess.run([*command, "-o", "json"], capture_output=True, text=True, check=False)
    if not done.stdout:
        sys.exit(f"{command}: {done.stderr}")
    answer: dict[str, Any] = json.loads(done.stdout)
    if done.returncode != (0 if answer[verdict] else 1):
        sys.exit(f"{command}: exit code {done.returncode}")
    return answer


def spelt(subscription: dict[str, str]) -> str:
    parts = [mark + subscription[key] for mark, key in [("/", "channel"), ("@", "startingCSV")] if subscription.get(key)]
    return "--subscribe=" + subscription["package"] + "".join(parts)


def resolves_alike(opshelf: str, snapshot: Path, case: dict[str, Any]) -> bool:
    answer = ask("satisfiable", opshelf, "resolve", snapshot, *map(spelt, case["subscriptions"]))
    ours = sorted(it["bundle"] for it in answer["install"]) if answer["satisfiable"] else answer["failure"]["reason"]
    if "error" not in case:
        theirs: list[str] | str = sorted(case["install"])
    elif case["error"].startswith("constraints not satisfiable"):
        theirs = "ConstraintsNotSatisfiable"
    else:
        theirs = "ErrorPreventedResolution"
    if ours != theirs:
        print(f"{snapshot.stem} {case['subscriptions']}: OLM gives {theirs}, opshelf {ours}")
    return ours == theirs


def upgrades_alike(opshelf: str, snapshot: Path, package: str, version: str, channel: str, steps: int | None) -> bool:
    answer = ask("reachesHead", opshelf, "path", snapshot, package, "--from", version, "--channel", channel)
    is_right = (answer["reachesHead"], len(answer["steps"])) == (steps is not None, steps or 0)
    if not is_right:
        print(f"{package} {version} in {channel}: expected {steps} steps, got {answer}")
    return is_right


def main(opshelf: str, resolutions: Path, data: Path, scratch: Path) -> bool:
    cases: list[bool] = []
    for recording in sorted(resolutions.glob("*.json")):
        source = next(folder / recording.stem for folder in (resolutions, data) if (folder / recording.stem).is_dir())
        snapshot = scratch / f"{recording.stem}.db"
        subprocess.run([opshelf, "build", source, "--to", snapshot], check=True)
        cases += [resolves_alike(opshelf, snapshot, case) for case in json.loads(recording.read_text())]
    paths = [upgrades_alike(opshelf, scratch / "community-v4.21.db", *path) for path in PATHS]
    print(f"{sum(cases)} of {len(cases)} resolutions and {sum(paths)} of {len(paths)} paths agree")
    return bool(cases) and all(cases + paths)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(0 if main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), Path(temporary)) else 1)

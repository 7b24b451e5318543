"""Usage: olm_v1.py OPSHELF UPGRADES COMMUNITY_FULL

UPGRADES holds v1.jsonl.xz, the answers of OLM v1's resolver, and v1-crds.jsonl.xz, those of its CRD preflight.
"""

import base64
import json
import lzma
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# How many heads of community-full's default channels operator-controller refuses.
REFUSED_HEADS = 62
PREFLIGHT_OUTCOMES = {"safe": "allowed", "blocked": "blocked", "risky": "either"}
# How a recorded case ends, by the code with which `status` says that it is blocked.
ENDS = {
    None: "settled",
    "olm-v1-ambiguous": "ambiguous",
    "olm-v1-dependency": "dependency",
    **{f"olm-v1-no-{what}": "noBundle" for what in ("catalog", "package", "channel", "version", "edge")},
}


def read_cases(file: Path) -> list[Json]:
    with lzma.open(file, "rt") as lines:
        return [json.loads(line) for line in lines]


def ask_path(opshelf: str, catalog: Path, package: str, *flags: str) -> Json:
    command = [opshelf, "path", str(catalog), package, "--olm-v1", "-o", "json", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if not done.stdout:
        sys.exit(f"{command}: {done.stderr}")
    answer: Json = json.loads(done.stdout)
    if done.returncode != (0 if answer["reachesHead"] else 1):
        sys.exit(f"{command}: exit code {done.returncode}")
    return answer


def write_catalog(file: Path, blobs: list[Json]) -> Path:
    file.write_text("".join(json.dumps(blob) + "\n" for blob in blobs))
    return file


def extension_of(case: Json) -> Json:
    return next(item for item in case["state"] if item["kind"] == "ClusterExtension")


def is_selected(labels: dict[str, str], selector: Json) -> bool:
    for term in selector.get("matchExpressions", []):
        is_found = labels.get(term["key"]) in term["values"] if "values" in term else term["key"] in labels
        if is_found != (term["operator"] in ("In", "Exists")):
            return False
    return all(labels.get(key) == value for key, value in selector.get("matchLabels", {}).items())


def is_expressible(case: Json) -> bool:
    """Tells whether a case is an upgrade along the edges of one catalog, which the extension can see."""
    extension = extension_of(case)
    wanted = extension["spec"]["source"]["catalog"]
    catalogs = [item for item in case["state"] if item["kind"] == "ClusterCatalog"]
    return (
        len(catalogs) == 1
        and catalogs[0]["spec"].get("availabilityMode") != "Unavailable"
        and is_selected(catalogs[0]["metadata"].get("labels", {}), wanted.get("selector", {}))
        and "install" in extension.get("status", {})
        and wanted.get("upgradeConstraintPolicy") != "SelfCertified"
        and any(blob.get("package") == wanted["packageName"] for blob in case["catalogs"][0]["blobs"])
    )


def end_of(answer: Json) -> str:
    if any(concern["code"] == "olm-v1-dependency" for concern in answer["concerns"]):
        return "dependency"
    if "no bundles found" in answer.get("cause", ""):
        return "noBundle"
    return "settled"


def resolves_alike(opshelf: str, case: Json, scratch: Path) -> bool:
    extension = extension_of(case)
    wanted = extension["spec"]["source"]["catalog"]
    flags = ["--from", extension["status"]["install"]["bundle"]["name"]]
    flags += [f"--channel={channel}" for channel in wanted.get("channels", [])]
    if wanted.get("version"):
        flags.append(f"--version-range={wanted['version']}")
    catalog = write_catalog(scratch / "catalog.json", case["catalogs"][0]["blobs"])
    answer = ask_path(opshelf, catalog, wanted["packageName"], *flags)
    ours = ([step["bundle"] for step in answer["steps"]], end_of(answer))
    theirs = ([step["bundle"] for step in case["expected"]["steps"]], case["expected"]["end"])
    if ours != theirs:
        print(f"{case['name']}: OLM gives {theirs}, opshelf {ours}")
    return ours == theirs


def ask_status(opshelf: str, case: Json, scratch: Path) -> Json:
    state = scratch / "state.json"
    state.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": case["state"]}))
    command = [opshelf, "status", "-A", "--state", str(state), "-o", "json"]
    for catalog in case["catalogs"]:
        file = write_catalog(scratch / f"catalog-{catalog['name']}.json", catalog["blobs"])
        command.append(f"--catalog={catalog['name']}={file}")
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if not done.stdout:
        sys.exit(f"{case['name']}: {done.stderr}")
    row: Json = json.loads(done.stdout)["operators"][0]
    if done.returncode != (1 if row["condition"] == "blocked" else 0):
        sys.exit(f"{case['name']}: exit code {done.returncode}")
    return row


def has_status_alike(opshelf: str, case: Json, scratch: Path) -> bool:
    row = ask_status(opshelf, case, scratch)
    code = row["reasons"][0]["code"] if row["condition"] == "blocked" else None
    steps = [{"bundle": step["bundle"], "catalog": step["catalog"]} for step in row["next"]]
    ours = {"steps": steps, "end": ENDS.get(code, code)}
    is_right: bool = ours == case["expected"]
    if not is_right:
        print(f"{case['name']}: OLM gives {case['expected']}, status {ours}")
    return is_right


def bundle_blob(version: str, manifests: list[Json]) -> Json:
    properties: list[Json] = [{"type": "olm.package", "value": {"packageName": "p", "version": version}}]
    for manifest in manifests:
        data = base64.b64encode(json.dumps(manifest).encode()).decode()
        properties.append({"type": "olm.bundle.object", "value": {"data": data}})
    image = f"example.com/p:{version}"
    return {"schema": "olm.bundle", "package": "p", "name": f"p.v{version}", "image": image, "properties": properties}


def checks_crds_alike(opshelf: str, case: Json, scratch: Path) -> bool:
    entries = [{"name": "p.v1.0.0"}, {"name": "p.v2.0.0", "replaces": "p.v1.0.0"}]
    blobs: list[Json] = [
        {"schema": "olm.package", "name": "p", "defaultChannel": "stable"},
        {"schema": "olm.channel", "package": "p", "name": "stable", "entries": entries},
        bundle_blob("1.0.0", case["old"]),
        bundle_blob("2.0.0", case["new"]),
    ]
    # The recorded cluster has stored only the storage version of the old CRD.
    crds = [manifest for manifest in case["old"] if manifest["kind"] == "CustomResourceDefinition"]
    for crd in crds:
        crd["status"] = {"storedVersions": [item["name"] for item in crd["spec"]["versions"] if item["storage"]]}
    state = scratch / "state.json"
    state.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": crds}))
    catalog = write_catalog(scratch / "catalog.json", blobs)
    answer = ask_path(opshelf, catalog, "p", "--from", "1.0.0", "--state", str(state))
    ours = PREFLIGHT_OUTCOMES.get(answer["steps"][0]["crds"]["verdict"]) if answer["steps"] else None
    is_right: bool = ours == case["expected"]
    if not is_right:
        print(f"{case['name']}: OLM gives {case['expected']}, opshelf {answer}")
    return is_right


def count_refused_heads(opshelf: str, source: Path) -> int:
    listing = subprocess.run([opshelf, "list", source, "--olm-v1", "-o", "json"], capture_output=True, check=True)
    return sum(package["olmV1"]["verdict"] == "refused" for package in json.loads(listing.stdout)["packages"])


def main(opshelf: str, upgrades: Path, community: Path, scratch: Path) -> bool:
    cases = read_cases(upgrades / "v1.jsonl.xz")
    results = {
        "statuses": [has_status_alike(opshelf, case, scratch) for case in cases],
        "paths": [resolves_alike(opshelf, case, scratch) for case in filter(is_expressible, cases)],
        "CRD upgrades": [checks_crds_alike(opshelf, case, scratch) for case in read_cases(upgrades / "v1-crds.jsonl.xz")],
    }
    for what, agreements in results.items():
        print(f"{sum(agreements)} of {len(agreements)} {what} agree")
    refused = count_refused_heads(opshelf, community)
    print(f"{refused} heads are refused, and {REFUSED_HEADS} should be")
    return all(agreements and all(agreements) for agreements in results.values()) and refused == REFUSED_HEADS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), Path(folder)) else 1)

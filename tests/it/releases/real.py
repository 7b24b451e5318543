#!/usr/bin/env python3
"""Checks `opshelf plan` on real catalogs. It needs PyYAML.

usage: real.py OPSHELF FLEET.yaml.xz DATA [MINOR...]

First it compares the plan of the example fleet with the known one. Then, for each MINOR from 16 to 21, it puts each
entry that OLM may choose in that release into a namespace of its own, and plans up to 4.22. It replays each plan by the
rules below, and compares it with a search of its own.
"""
import base64
import functools
import json
import lzma
import pathlib
import re
import subprocess
import sys

import yaml

OPSHELF, FLEET, DATA, *FIRST_MINORS = sys.argv[1:]
MINORS = range(16, 23)


def plan(state, minors, *flags):
    releases = [f"--release=4.{minor}={DATA}/community-v4.{minor}" for minor in minors]
    done = subprocess.run([OPSHELF, "plan", "--state=-", *releases, *flags], input=state, capture_output=True, text=True)
    assert done.returncode in (0, 1) and done.stdout, done.stderr
    return done


def check_fleet():
    fleet = lzma.open(FLEET, "rt").read()
    done = plan(fleet, range(16, 21))
    expected = """\
Now, on 4.16
  ecr/ecr-secret-operator: channel v0.4 is not in the catalog; switch to channel alpha
Before upgrading to 4.19
  global-hub/multicluster-global-hub-operator: 1.4.0 -> 1.5.0 in channel release-1.5, because the 4.19 catalog has no upgrade from 1.4.0
  recovery/odf-node-recovery-operator: BLOCKED, the package is not in the 4.19 catalog or any later one that was given
Before upgrading to 4.20
  global-hub/multicluster-global-hub-operator: 1.5.0 -> 1.6.0 in channel release-1.6, because the 4.20 catalog has no upgrade from 1.5.0

"""
    assert done.returncode == 1 and done.stdout.startswith(expected), done.stdout
    stages = json.loads(plan(fleet, range(16, 22), "-o", "json").stdout)["stages"]
    trident = [action["to"] for stage in stages for action in stage["actions"] if action["package"] == "trident-operator"]
    assert trident[-1:] == ["trident-operator.v26.2.0"], trident


def precedence(version):
    numbers, _, pre = version.split("+")[0].partition("-")
    parts = [(0, int(part)) if part.isdigit() else (1, part) for part in pre.split(".")]
    return [int(number) for number in numbers.split(".")], not pre, parts


def in_range(text, version):
    def holds(operator, bound):
        own = precedence(version)
        low = high = precedence(bound.replace(".x", ".0"))
        if bound.endswith(".x"):
            high = ([low[0][0], low[0][1], float("inf")], *low[1:])
        return {">=": own >= low, ">": own > high, "<": own < low, "<=": own <= high}.get(operator, low <= own <= high)

    term = r"([<>=]*) ?(\d+\.\d+\.(?:x|\d+\S*))"
    if not re.fullmatch(rf"(?:{term}| |\|\|)+", text):
        return False
    return any(all(holds(*found) for found in re.findall(term, part)) for part in text.split("||"))


def read_catalog(minor):
    """Returns the bundles by name, and by package and channel the entries that OLM may choose, head first."""
    bundles, channels = {}, {}
    for path in sorted(pathlib.Path(DATA, f"community-v4.{minor}").rglob("*.yaml")):
        for document in filter(None, yaml.load_all(path.read_text(), yaml.CSafeLoader)):
            if document["schema"] == "olm.bundle":
                bundles[document["name"]] = read_bundle(document)
            elif document["schema"] == "olm.channel":
                channels.setdefault(document["package"], {})[str(document["name"])] = chain(document["entries"])
    return bundles, channels


def read_bundle(document):
    bundle = {"limit": 99, "min_kube": 0, "properties": []}
    for item in document["properties"]:
        kind, value = item["type"], item["value"]
        if kind == "olm.bundle.object":
            manifest = json.loads(base64.b64decode(value["data"]))
            value = manifest["spec"] if manifest["kind"] == "ClusterServiceVersion" else {}
        if kind in ("olm.bundle.object", "olm.csv.metadata"):
            if value.get("minKubeVersion"):
                bundle["min_kube"] = int(value["minKubeVersion"].split(".")[1])
            continue
        if kind == "olm.package":
            bundle["version"] = value["version"]
        if kind == "olm.maxOpenShiftVersion":
            bundle["limit"] = int(str(value).split(".")[1])
        # An operator is alone in its namespace, so it is installed as if it required nothing.
        if not kind.endswith(".required") and kind != "olm.constraint":
            bundle["properties"].append(item)
    return bundle


def chain(entries):
    by_name = {entry["name"]: entry for entry in entries}
    skipped = {name for entry in entries for name in entry.get("skips") or []}
    (name,) = by_name.keys() - skipped - {entry.get("replaces") for entry in entries}
    order = []
    while name in by_name:
        order += [] if name in skipped else [by_name[name]]
        name = by_name[name].get("replaces")
    return order


CATALOGS = {minor: read_catalog(minor) for minor in MINORS}


def channels_of(package, minor):
    return CATALOGS[minor][1].get(package, {})


def installed(name, minor):
    bundle = CATALOGS[minor][0][name]
    return name, bundle["version"], bundle["limit"]


@functools.cache
def successor(package, minor, channel, bundle):
    name, version, _ = bundle
    for entry in channels_of(package, minor)[channel]:
        if name in [entry.get("replaces"), *(entry.get("skips") or [])] or in_range(entry.get("skipRange", ""), version):
            return installed(entry["name"], minor) if entry["name"] != name else None
    return None


def distances(package, minor, starts, must_run):
    """Returns the fewest upgrades to each bundle that can be reached in one release."""
    best, pending = dict(starts), list(starts)
    for bundle in pending:
        for channel in channels_of(package, minor):
            after = successor(package, minor, channel, bundle)
            if after and (not must_run or can_run(after, minor)) and best[bundle] + 1 < best.get(after, 1e9):
                best[after] = best[bundle] + 1
                pending.append(after)
    return best


def can_run(bundle, minor):
    return CATALOGS[minor][0][bundle[0]]["min_kube"] <= minor + 13


@functools.cache
def may_enter(package, minor, bundle):
    heads = {entries[0]["name"] for entries in channels_of(package, minor).values()}
    return bundle[2] >= minor and any(name in heads for name, *_ in distances(package, minor, {bundle: 0}, False))


def least(package, bundle, minors):
    """Returns the first release that cannot be entered, and the fewest upgrades that get as far as that."""
    best = {bundle: 0}
    for minor in minors[:-1]:
        reached = distances(package, minor, best, True)
        entering = {own: count for own, count in reached.items() if may_enter(package, minor + 1, own)}
        if not entering:
            return minor + 1, min(best.values())
        best = entering
    return None, min(best.values())


def replay(package, channel, bundle, minors, actions):
    """Returns the same as `least` for the plan's actions, each of which must be one that OLM takes."""
    count = 0
    for minor in minors:
        if minor != minors[0] and not may_enter(package, minor, bundle):
            return minor, count
        for action in actions.get(minor, []):
            assert action["from"] == bundle[0], action
            channel = action["channel"]
            for step in action["steps"]:
                bundle = successor(package, minor, channel, bundle)
                assert bundle and bundle[0] == step and can_run(bundle, minor), action
                count += 1
            assert action["to"] == bundle[0], action
        assert channel in channels_of(package, minor), (package, channel, minor)
    return None, count


def objects(namespace, package, channel, name, bundle):
    spec = {"name": package, "channel": channel, "source": "community", "installPlanApproval": "Manual"}
    annotations = {"operatorframework.io/properties": json.dumps({"properties": bundle["properties"]})}
    yield {"kind": "Subscription", "metadata": {"namespace": namespace, "name": package}, "spec": spec,
           "status": {"installedCSV": name, "currentCSV": name}}
    yield {"kind": "ClusterServiceVersion", "metadata": {"namespace": namespace, "name": name, "annotations": annotations},
           "spec": {"version": bundle["version"]}, "status": {"phase": "Succeeded"}}


def check_every_operator(minors):
    bundles, packages = CATALOGS[minors[0]]
    starts = [(package, channel, entry["name"])
              for package, channels in packages.items() for channel, entries in channels.items() for entry in entries]
    starts = {f"ns{index}": start for index, start in enumerate(starts)}
    state = [item for namespace, start in starts.items() for item in objects(namespace, *start, bundles[start[2]])]
    answer = json.loads(plan("\n".join(map(json.dumps, state)), minors, "-o", "json").stdout)
    upgraded = blocked = stopped = 0
    for namespace, (package, channel, name) in starts.items():
        def own(items):
            return [item for item in items if (item["namespace"], item["package"]) == (namespace, package)]

        actions = {minor: own(stage["actions"] + stage["alongside"]) for minor, stage in zip(minors, answer["stages"])}
        blockers = own(answer["blockers"])
        start = installed(name, minors[0])
        actual = replay(package, channel, start, minors, actions)
        assert [f"4.{actual[0]}"] * bool(actual[0]) == [blocker["release"] for blocker in blockers], (name, blockers)
        expected = least(package, start, minors)
        # This search knows nothing of the resolver or of CRDs, so the plan must name them if it does worse.
        if actual != expected:
            assert blockers and re.search("OLM refuses CRD|OLM does not upgrade", blockers[0]["message"]), (
                name, channel, actual, expected, blockers)
            stopped += 1
        upgraded += actual[1] > 0
        blocked += bool(blockers)
    print(f"from 4.{minors[0]}: {len(starts)} operators, {upgraded} upgraded, {blocked} blocked, "
          f"{stopped} stopped by a CRD or a requirement")


check_fleet()
for first in map(int, FIRST_MINORS):
    check_every_operator(range(first, MINORS[-1] + 1))

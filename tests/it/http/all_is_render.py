"""Checks that catalogd's `all` gives the documents that `render` gives. Usage: all_is_render.py OPSHELF SOURCE..."""

import gzip
import hashlib
import http.client
import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

Documents = Counter[tuple[str, str, str]]


def settled(document: dict[str, Any]) -> dict[str, Any]:
    """Without what `render` changes to write as opm does: the order of two lists, and keys whose value is empty."""

    def filled(record: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in record.items() if value not in (None, "", [])}

    for key in document.keys() & {"entries", "relatedImages"}:
        document[key] = [filled(item) for item in document[key] or []]
    for key in document.keys() & {"properties", "relatedImages"}:
        document[key] = sorted(json.dumps(item, sort_keys=True) for item in document[key] or [])
    return filled(document)


def counted(texts: Iterable[bytes]) -> Documents:
    """Each document's schema, name and digest. `render` sorts documents by package, so their order is left out."""
    documents: Documents = Counter()
    for text in texts:
        document = json.loads(text)
        digest = hashlib.sha256(json.dumps(settled(document), sort_keys=True).encode()).hexdigest()
        documents[document["schema"], document.get("name", ""), digest] += 1
    return documents


def rendered(opshelf: str, source: str) -> Iterator[bytes]:
    with subprocess.Popen([opshelf, "render", source, "-o", "json"], stdout=subprocess.PIPE) as render:
        assert render.stdout
        lines: list[bytes] = []
        for line in render.stdout:
            lines.append(line)
            if line == b"}\n":
                yield b"".join(lines)
                lines.clear()
    assert render.returncode == 0 and not lines, f"render of {source} failed"


def served(opshelf: str, source: str) -> Iterator[bytes]:
    flags = ["--host", "127.0.0.1", "-p", "0", "--http", "127.0.0.1:0"]
    with subprocess.Popen([opshelf, "serve", source, *flags], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            address = next(found[1] for line in server.stderr if (found := re.search(r" http=(\S+)", line)))
            connection = http.client.HTTPConnection(address)
            # As operator-controller asks.
            connection.request("GET", "/catalogs/default/api/v1/all", headers={"Accept-Encoding": "gzip"})
            response = connection.getresponse()
            assert response.status == 200, response.status
            yield from gzip.GzipFile(fileobj=response)
        finally:
            server.terminate()


def main(opshelf: str, *sources: str) -> None:
    for source in sources:
        over_http, by_render = counted(served(opshelf, source)), counted(rendered(opshelf, source))
        differing = list((over_http - by_render) + (by_render - over_http))
        if differing or not over_http:
            sys.exit(f"{source}: {len(differing)} documents are not in both, such as {differing[:3]}")
        print(f"{source}: the same {over_http.total()} documents")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Usage: check_schema.py SCHEMA FILE...

Checks each JSON file against the schema, prints a line for each, and fails if any does not pass.
"""

import json
import sys

import fastjsonschema


def load(path):
    with open(path, encoding="utf-8") as file:
        return json.load(file)


def main():
    schema, *paths = sys.argv[1:]
    validate = fastjsonschema.compile(load(schema))
    failures = 0
    for path in paths:
        try:
            validate(load(path))
            print(f"{path}: passed")
        except fastjsonschema.JsonSchemaValueException as error:
            print(f"{path}: {error.message}")
            failures += 1
    return 1 if failures else 0


sys.exit(main())

"""Reads [[shape, value], ...] and prints the hcp package's verdict on each: null if it refuses the shape."""

import json
import sys

from hcp.topology import DataShape
from hcp.validity import is_value_valid
from pydantic import TypeAdapter, ValidationError

shapes = TypeAdapter(DataShape)


def verdict(shape, value):
    try:
        return is_value_valid(shapes.validate_python(shape), value)
    except ValidationError:
        return None


print(json.dumps([verdict(*case) for case in json.load(sys.stdin)]))

"""Holding a model's reply to the JSON schema that it was given, since a server may not."""

import math
from collections.abc import Callable, Mapping
from typing import Any

_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "null": (type(None),),
}
_BOUNDS = {
    list: ("minItems", "maxItems"),
    str: ("minLength", "maxLength"),
    int: ("minimum", "maximum"),
    float: ("minimum", "maximum"),
}


def conform(value: Any, schema: Mapping[str, Any], text: Callable[[str], str], where: str = "the reply") -> Any:
    """The value without the keys that weren't asked for, and with its free strings put through `text`.

    Raises ValueError, in words that repeat nothing of the value.
    """
    if "enum" in schema:
        if not any(type(value) is type(offered) and value == offered for offered in schema["enum"]):
            raise ValueError(f"{where} is not among those offered")
        return value
    names = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    if not any(type(value) in _TYPES[name] for name in names):
        raise ValueError(f"{where} is no {names[0]}")
    if type(value) in _BOUNDS:
        least, most = _BOUNDS[type(value)]
        size = len(value) if isinstance(value, list | str) else value
        if not schema.get(least, -math.inf) <= size <= schema.get(most, math.inf) or abs(size) == math.inf:
            raise ValueError(f"{where} is out of bounds")
    if isinstance(value, dict):
        if missing := [name for name in schema.get("required", ()) if name not in value]:
            raise ValueError(f"{where} lacks {missing[0]}")
        known = schema["properties"]
        return {name: conform(value[name], known[name], text, f"`{name}`") for name in known if name in value}
    if isinstance(value, list):
        return [conform(item, schema["items"], text, f"an item of {where}") for item in value]
    return text(value) if isinstance(value, str) else value


def closed(schema: Mapping[str, Any]) -> dict[str, Any]:
    """As OpenAI's strict mode wants it: every object has all of its keys and no others."""
    strict = dict(schema)
    if "items" in schema:
        strict["items"] = closed(schema["items"])
    if "properties" in schema:
        properties = {name: closed(inner) for name, inner in schema["properties"].items()}
        strict |= {"properties": properties, "required": list(properties), "additionalProperties": False}
    return strict

"""Checks answers against openapi.yaml."""

import functools
import json
import re
from pathlib import Path
from typing import Any

import jsonschema
import yaml

SPEC = yaml.load(
    (Path(__file__).resolve().parents[2] / "openapi.yaml").read_text(), yaml.CSafeLoader
)


def resolve(node: Any) -> Any:
    while "$ref" in node:
        node = functools.reduce(dict.__getitem__, node["$ref"].split("/")[1:], SPEC)
    return node


def validate(value: Any, schema: Any) -> None:
    jsonschema.Draft202012Validator({**schema, "components": SPEC["components"]}).validate(value)


def find_operation(method: str, path: str) -> Any:
    """The operation with the longest path that matches, or None."""
    for template in sorted(SPEC["paths"], key=len, reverse=True):
        if re.fullmatch(re.sub(r"\\{\w+\\}", "[^/]+", re.escape(template)), path):
            return SPEC["paths"][template].get("get" if method == "HEAD" else method.lower())
    return None


def check(method: str, path: str, response: Any) -> None:
    """Status, required headers, media type and JSON body must be as described."""
    if method == "OPTIONS" or path.startswith("/viewer/"):
        return
    operation = find_operation(method, path)
    if operation:
        choices = operation["responses"]
        described = choices.get(str(response.status)) or choices.get(f"{response.status // 100}XX")
        assert described, f"{method} {path} does not describe {response.status}"
    else:
        assert response.status >= 400, f"{method} {path} is not described"
        described = SPEC["components"]["responses"]["Problem"]
    described = resolve(described)

    for name, header in described.get("headers", {}).items():
        if name in response.headers:
            validate(response.headers[name], resolve(header)["schema"])
        else:
            assert not resolve(header).get("required"), f"{name} is missing"

    if "content" not in described:
        assert not response.body
        return
    media_type = response.headers.get_content_type()
    content = described["content"].get(media_type, described["content"].get("*/*"))
    assert content is not None, f"{method} {path} does not describe {media_type}"
    if re.search(r"[/+]json$", media_type) and method != "HEAD" and "schema" in content:
        validate(json.loads(response.body), content["schema"])

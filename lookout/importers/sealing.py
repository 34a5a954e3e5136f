"""Makes a draft safe to write: its table names no variable of the user's, and holds no secret."""

import re
from collections.abc import Callable
from typing import Any

from lookout.config import credentials
from lookout.config.urls import split_url, without_login
from lookout.config.variables import Variables, literal
from lookout.importers.drafts import Draft


class Vault:
    """The credentials that are to go into lookout.env."""

    def __init__(self, variables: Variables) -> None:
        self.variables = variables
        self.new: dict[str, str] = {}
        self._names = {value: name for name, value in variables.saved.items() if name.startswith("IMPORTED_")}

    def reference(self, hint: str, value: str) -> str:
        """A `${NAME}` that stands for this value and no other."""
        name = self._names.get(value)
        if name is None or (name not in self.new and self.variables.get(name) != value):
            stem = name = "_".join(["IMPORTED", *re.findall("[A-Z0-9]+", hint.upper())])[:60].rstrip("_")
            number = len(self.new) + 1
            while name in self.new or name in self.variables.saved or self.variables.get(name):
                name, number = f"{stem}_{number}", number + 1
            self.new[name] = value
            self._names[value] = name
        return f"${{{name}}}"


def sealed(draft: Draft, name: str, vault: Vault) -> dict[str, Any]:
    def seal(hint: str, value: str, is_secret: object) -> str:
        return vault.reference(f"{name} {hint}", value) if is_secret and value else literal(value)

    url, login = without_login(draft.url)
    table = {"name": name, "url": _sealed_url(url, seal), **draft.values}
    if auth := table.get("auth") or (login and ":".join(login)):
        table["auth"] = seal("login", auth, True)
    for key, secrets_in in (("headers", credentials.in_header), ("cookies", credentials.in_cookie)):
        if key in table:
            table[key] = {
                each: seal(each, value, secrets_in(each, value)) for each, value in table[key].items()
            }
    if "body" in table:
        table["body"] = seal("body", table["body"], credentials.in_fields(table["body"]))
    if "proxy" in table:
        table["proxy"] = seal("proxy", table["proxy"], "@" in table["proxy"] or "${" in table["proxy"])
    if "steps" in table:
        table["steps"] = [_sealed_step(step, seal) for step in table["steps"]]
    return table


Seal = Callable[[str, str, object], str]


def _sealed_url(url: str, seal: Seal) -> str:
    address, mark, query = url.partition("?")

    def reference(name: str, value: str) -> str:
        return seal(name, value.replace("$${", "${"), True)

    return literal(address) + mark + credentials.replace_fields(literal(query), reference)


def _sealed_step(step: dict[str, Any], seal: Seal) -> dict[str, Any]:
    target, value = step["target"], step.get("value")
    if step["action"] == "goto":
        has_login = split_url(target)[1]
        return step | {"target": seal("url", target, True) if has_login else _sealed_url(target, seal)}
    if value is not None:
        is_secret = step["action"] == "fill" and credentials.is_typed_password(target, value)
        step = step | {"value": seal("password", value, is_secret)}
    return step | {"target": literal(target)}

"""The JSON in which a watch's state and a check's edits are kept. It is part of the format."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from lookout.model.detection import Edit
from lookout.model.fetching import Cause, Failure, Validators
from lookout.model.page import Product
from lookout.model.state import Health, Snapshot, WatchState

_EDIT_FIELDS = ("before", "after", "noise", "kind", "spot", "context", "link", "headline")


def dump_time(moment: datetime | None) -> float | None:
    return None if moment is None else moment.timestamp()


def load_time(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


def dump_edits(edits: Iterable[Edit]) -> list[dict[str, str]]:
    return [
        {name: value for name in _EDIT_FIELDS if (value := getattr(edit, name)) is not None} for edit in edits
    ]


def load_edits(dumped: list[dict[str, Any]] | None) -> tuple[Edit, ...]:
    absent: dict[str, Any] = {"before": None, "after": None}
    return tuple(Edit(**absent | edit) for edit in dumped or ())


def dump_price(price: Decimal | None) -> str | None:
    return None if price is None else str(price)


def load_product(price: str | None, currency: str | None, in_stock: bool | None) -> Product:
    return Product(None if price is None else Decimal(price), currency, in_stock)


def dump_state(state: WatchState, new_id: int | None) -> dict[str, Any]:
    """`new_id` is the id of the snapshot that this check stored, which the state does not know yet."""

    def dump(snapshot: Snapshot | None) -> list[Any] | None:
        if snapshot is None:
            return None
        facts = (snapshot.digest, snapshot.status, snapshot.content_type, snapshot.encoding)
        return [snapshot.id or new_id, snapshot.url, snapshot.at.timestamp(), *facts]

    health, product = state.health, state.product
    return {
        "seen": dump(state.seen),
        "told": dump(state.told),
        "former": dump(state.former),
        "checked_at": dump_time(state.checked_at),
        "health": [health.failures, dump_time(health.since), dump_time(health.told_at), health.rewrites],
        "failure": health.failure and [health.failure.cause, health.failure.message],
        "product": [dump_price(product.price), product.currency, product.in_stock],
        "keys": dict(state.keys),
        "memory": {name: dict(memory) for name, memory in state.memory.items()},
        "troubles": dict(state.troubles),
        "doubted": state.doubted,
    }


def load_state(
    dumped: dict[str, Any], validators: Validators, body_of: Callable[[int], Callable[[], bytes]]
) -> WatchState:
    if not dumped:
        return WatchState()

    def load(fields: list[Any] | None) -> Snapshot | None:
        if fields is None:
            return None
        number, url, at, digest, status, content_type, encoding = fields
        moment = datetime.fromtimestamp(at, UTC)
        return Snapshot(url, moment, digest, body_of(number), status, content_type, encoding, number)

    seen = load(dumped["seen"])
    failures, since, told_at, rewrites = dumped["health"]
    failure = dumped["failure"] and Failure(Cause(dumped["failure"][0]), dumped["failure"][1])
    return WatchState(
        seen=seen,
        told=seen if dumped["told"] == dumped["seen"] else load(dumped["told"]),
        former=load(dumped["former"]),
        checked_at=load_time(dumped["checked_at"]),
        validators=validators,
        health=Health(failures, failure, load_time(since), load_time(told_at), rewrites),
        product=load_product(*dumped["product"]),
        keys=dumped["keys"],
        memory=dumped["memory"],
        troubles=dumped["troubles"],
        doubted=dumped["doubted"],
    )

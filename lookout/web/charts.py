"""Places the marks of a chart, in per cent of its width and height. The templates draw them as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from lookout.model.page import Product

MOST_STEPS = 300
MARGIN = 12  # per cent, above the highest price and below the lowest


@dataclass(frozen=True, slots=True)
class Step:
    """A price, for as long as it held."""

    at: datetime
    price: Decimal
    in_stock: bool | None
    left: float
    right: float
    y: float


@dataclass(frozen=True, slots=True)
class PriceChart:
    steps: Sequence[Step]
    currency: str

    @property
    def low(self) -> Step:
        return min(self.steps, key=lambda step: step.price)

    @property
    def high(self) -> Step:
        return max(self.steps, key=lambda step: step.price)


def price_chart(points: Sequence[tuple[datetime, Product]], now: datetime) -> PriceChart | None:
    """Of the prices in the latest one's currency."""
    currency = points[-1][1].currency if points else None
    priced = [
        (at, product.price, product.in_stock)
        for at, product in points[-MOST_STEPS:]
        if product.price is not None and product.currency == currency
    ]
    if not priced:
        return None
    low, high = min(price for _, price, _ in priced), max(price for _, price, _ in priced)
    start = priced[0][0]
    seconds = max((max(now, priced[-1][0]) - start).total_seconds(), 1)
    # The last stretch keeps some width, so that a price that has just come can be seen.
    edges = [round(97 * (at - start).total_seconds() / seconds, 2) for at, _, _ in priced] + [100]

    def height(price: Decimal) -> float:
        share = float((high - price) / (high - low)) if high > low else 0.5
        return round(MARGIN + share * (100 - 2 * MARGIN), 2)

    steps = [
        Step(at, price, in_stock, edges[place], edges[place + 1], height(price))
        for place, (at, price, in_stock) in enumerate(priced)
    ]
    return PriceChart(steps, currency or "")

"""Amounts of money as people and programs write them."""

import re
from decimal import Decimal
from typing import NamedTuple

CENT = Decimal("0.01")

_BY_SIGN = {
    "€": "EUR", "£": "GBP", "₹": "INR", "₽": "RUB", "₩": "KRW", "₺": "TRY", "₴": "UAH", "₪": "ILS",
    "₫": "VND", "฿": "THB", "₱": "PHP", "₦": "NGN", "₸": "KZT", "円": "JPY", "元": "CNY", "원": "KRW",
    "R$": "BRL", "US$": "USD", "CA$": "CAD", "C$": "CAD", "CDN$": "CAD", "AU$": "AUD", "A$": "AUD",
    "US $": "USD", "AU $": "AUD", "C $": "CAD", "NZ $": "NZD",
    "NZ$": "NZD", "HK$": "HKD", "S$": "SGD", "NT$": "TWD", "MX$": "MXN", "zł": "PLN", "Kč": "CZK",
    "Ft": "HUF", "lei": "RON", "Lei": "RON", "LEI": "RON", "лв": "BGN", "руб": "RUB", "грн": "UAH",
    "TL": "TRY", "Rp": "IDR", "RM": "MYR", "kn": "HRK", "đ": "VND", "ر.س": "SAR", "د.إ": "AED",
    "euro": "EUR", "euros": "EUR", "Euro": "EUR", "S/": "PEN",
    "Р": "RUB", "KD": "KWD", "Fr.": "CHF", "درهم": "AED", "جنيه": "EGP", "тг": "KZT", "тенге": "KZT",
    "Kn": "HRK", "KM": "BAM", "дин": "RSD", "ден": "MKD", "₾": "GEL", "₼": "AZN", "֏": "AMD", "сум": "UZS",
    "৳": "BDT", "Tk": "BDT", "KSh": "KES", "DH": "MAD", "Dhs": "AED", "SR": "SAR", "VNĐ": "VND", "Eur": "EUR",
    "eur": "EUR", "Zł": "PLN", "zl": "PLN", "Kc": "CZK", "рублей": "RUB", "рубля": "RUB", "Руб": "RUB",
    "ron": "RON", "ש״ח": "ILS", "ج.م": "EGP", "د.ك": "KWD", "ر.ق": "QAR", "бел. руб": "BYN", "تومان": "IRT",
    "ريال": "SAR", "บาท": "THB",
}  # fmt: skip
_DOLLARS = {
    "": "USD",
    "ca": "CAD",
    "au": "AUD",
    "nz": "NZD",
    "mx": "MXN",
    "ar": "ARS",
    "cl": "CLP",
    "sg": "SGD",
}
_CROWNS = {"": "kr", "se": "SEK", "no": "NOK", "dk": "DKK", "is": "ISK"}
# Signs that several countries share, by the shop's country; "" stands for any other.
_BY_COUNTRY = {
    "$": _DOLLARS,
    "¥": {"": "JPY", "cn": "CNY"},
    "￥": {"": "JPY", "cn": "CNY"},
    "kr": _CROWNS,
    "Kr": _CROWNS,
    "Rs": {"": "INR", "pk": "PKR", "lk": "LKR", "np": "NPR"},
    "R": {"": "ZAR"},
    "р.": {"": "RUB", "by": "BYN"},
}
_COUNTRY_OF_LANGUAGE = {"zh": "cn", "sv": "se", "da": "dk", "nb": "no", "no": "no", "is": "is"}
_CODES = (
    "AED ARS AUD BGN BHD BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HRK HUF IDR ILS INR ISK JOD JPY KES "
    "KRW KWD KZT MAD MXN MYR NGN NOK NZD OMR PEN PHP PKR PLN QAR RON RSD RUB SAR SEK SGD THB TND TRY TWD UAH "
    "USD VND ZAR"
)
_IN_THOUSANDTHS = frozenset({"KD", "BHD", "JOD", "KWD", "OMR", "TND"})
_SHOWN_AS = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}

_SIGNS = sorted([*_BY_SIGN, *_BY_COUNTRY, *_CODES.split()], key=len, reverse=True)
_SIGN = "|".join(map(re.escape, _SIGNS))
_NUMBER = re.compile(
    r"(?<![\d.,])(?:[1-9]\d{0,2}(?:[ \xa0\u202f'’]\d{3}){1,4}(?!\d)(?: ?[.,]\d{1,2}(?!\d))?"
    r"|\d{1,9}(?:[.,]\d{3})?[.,] \d\d(?= ?(?:$|[€₽]|zł|Kč|TL|[Ll]ei))"  # cents in an element of their own
    r"|\d{1,15}(?:[.,]\d{1,20}){0,5})(?!\d)|(?<![\w.,])\.\d\d(?!\d)|(?<=[^\W\d]\.)\d{1,15}(?:[.,]\d{1,3}){0,5}"
)
_SIGN_BEFORE = re.compile(rf"(?:(?<![A-Za-z])|(?![A-Za-z]))({_SIGN})[.:]?\s?$")
_SIGN_AFTER = re.compile(rf"(?:[.,][-–]+)?\s?({_SIGN})(?:(?<![^\W\d])|(?![^\W\d]))")
_CENTS_AFTER_SIGN = re.compile(r"\d\d(?![\d.,%])")
_MACHINE_NUMBER = re.compile(r"\d{1,15}(?:\.\d{1,30})?")
_LONGEST_SIGN = max(map(len, _SIGNS)) + 2


class Money(NamedTuple):
    amount: Decimal
    sign: str  # as written: "$", "zł", "EUR"; empty for a bare number
    start: int
    end: int


def amounts_in(text: str) -> list[Money]:
    """Every number in the text, each with the currency sign beside it, if there is one."""
    found: list[Money] = []
    taken = 0  # a sign belongs to one number only: "5 € 7 €"
    for number in _NUMBER.finditer(text):
        start, end = number.span()
        if start < taken:
            continue
        before = _SIGN_BEFORE.search(text, max(taken, start - _LONGEST_SIGN), start)
        after = None if before else _SIGN_AFTER.match(text, end)
        digits = number[0]
        if after and (following := _NUMBER.match(text, after.end())):
            if after[0] == "€" and digits.isdigit() and _CENTS_AFTER_SIGN.match(text, after.end()):
                digits, end = f"{digits}.{following[0]}", following.end()  # 19€99
            elif not _SIGN_AFTER.match(text, following.end()) and after[1] in "$£¥₹€":
                after = None  # "pack of 2 $10"
        sign = before or after
        start, end = before.start() if before else start, max(end, after.end() if after else 0)
        found.append(Money(_amount(digits, sign[1] if sign else ""), sign[1] if sign else "", start, end))
        taken = end
    return found


def prices_in(text: str) -> list[Money]:
    return [money for money in amounts_in(text) if money.sign and (money.sign != "R" or money.amount > 20)]


def is_sign(text: str) -> bool:
    return text in _SIGNS


def readings_of(value: object) -> list[Decimal]:
    """What a price in data may mean, the likelier first: "1.299" is about one, unless a person wrote it."""
    text = str(value).strip() if isinstance(value, str | int | float) and value is not True else ""
    readings = [money.amount for money in (prices_in(text[:80]) or amounts_in(text[:80]))[:1]]
    if _MACHINE_NUMBER.fullmatch(text):
        exact = Decimal(text)
        is_float_dust = exact >= 1 and len(text.partition(".")[2]) > 4
        readings.insert(0, exact.quantize(CENT) if is_float_dust else exact)
    return [] if text.startswith("-") else list(dict.fromkeys(readings))


def _amount(digits: str, sign: str) -> Decimal:
    """The last mark is the decimal one, unless it is repeated or stands alone before exactly three digits."""
    marks = re.findall(r"[.,]", digits)
    *whole, last = re.split(r"[.,]", re.sub(r"[^\d.,]", "", digits))
    if not marks:
        return Decimal(last)
    is_lone_before_three = len(marks) == 1 and len(last) == 3 and 0 < int(whole[0] or 0) < 1000
    is_repeated = marks.count(marks[-1]) > 1 and len(last) == 3
    groups = is_repeated or (is_lone_before_three and sign not in _IN_THOUSANDTHS)
    return Decimal("".join(whole) + ("" if groups else ".") + last)


def currency_of(sign: object, url: str = "", language: str = "") -> str | None:
    """The ISO code for a sign or a code. `language` is the page's, such as "en-CA"."""
    if not isinstance(sign, str) or not (sign := sign.strip()):
        return None
    if sign in _BY_COUNTRY:
        host = url.partition("//")[2].partition("/")[0].partition(":")[0]
        tongue, _, region = language.lower().partition("-")
        countries = (host.rpartition(".")[2], region, _COUNTRY_OF_LANGUAGE.get(tongue))
        codes = _BY_COUNTRY[sign]
        return next((codes[country] for country in countries if country and country in codes), codes[""])
    return _BY_SIGN.get(sign) or (sign.upper() if re.fullmatch("[A-Za-z]{3}", sign) else None)


def is_shared(sign: str) -> bool:
    """Whether the sign alone leaves the currency open."""
    return not sign or sign in _BY_COUNTRY


def with_cents(amount: Decimal) -> Decimal:
    """One form for equal amounts: 19.2 and 19.200 both become 19.20."""
    whole, _, fraction = f"{amount:f}".partition(".")
    return Decimal(f"{whole}.{fraction.rstrip('0'):0<2}")


def written(amount: Decimal, currency: str | None) -> str:
    figure = f"{with_cents(amount):,f}".removesuffix(".00")
    if currency in _SHOWN_AS:
        return _SHOWN_AS[currency] + figure
    return f"{figure} {currency}" if currency else figure

"""What shops say about stock and prices. The lists of all languages apply together, in lower case."""

import re
from functools import lru_cache

LONGEST_LABEL = 90  # characters; a longer block is prose that may speak of anything

_OUT = """out of stock, not currently available, not available online, unavailable online, sold out,
not in stock, no stock, currently unavailable, temporarily unavailable, no longer available,
no longer in stock, currently not available, item is unavailable, product is unavailable,
item is not available, product is not available, discontinued, has been sold, listing has ended,
listing has expired, ad has expired, notify me when, email me when, back in stock soon,
when back in stock, avise-me quando, avísame cuando, prévenez-moi, bei verfügbarkeit benachrichtigen,
到货通知, 再入荷をお知らせ, rupture de stock, en rupture, épuisé, actuellement indisponible,
produit indisponible, plus disponible, plus en stock, pas en stock, hors stock, épuisée,
article indisponible, ausverkauft, nicht auf lager, nicht vorrätig, nicht lieferbar, nicht mehr lieferbar,
nicht mehr verfügbar, derzeit nicht verfügbar, zurzeit nicht verfügbar, vergriffen, nicht mehr auf lager,
nicht mehr erhältlich, agotado, agotada, producto no disponible, sin stock, sin existencias,
fuera de stock, esgotado, produto indisponível, fora de estoque, sem estoque, sem stock, esaurito,
prodotto non disponibile, attualmente non disponibile, uitverkocht, niet op voorraad, niet leverbaar,
niet meer leverbaar, slutsåld, slut i lager, ej i lager, udsolgt, utsolgt, ikke på lager, loppuunmyyty,
ei varastossa, brak w magazynie, produkt niedostępny, wyprzedany, wyprzedane, chwilowo niedostępny,
vyprodáno, není skladem, vypredané, nie je skladom, nie je na sklade, predaj skončil, predaj ukončený,
prodej skončil, elfogyott, nincs készleten, nincs raktáron, stoc epuizat, ni na zalogi, razprodano,
rasprodano, läbi müüdud, išparduota, tükendi, stokta yok, εξαντλήθηκε, нет в наличии, распродано,
товар закончился, немає в наявності, изчерпан, 在庫切れ, 在庫なし, 売り切れ, 品切れ, 完売, 缺货, 缺貨,
售罄, 无货, 已售完, 품절, hết hàng, stok habis, สินค้าหมด, نفدت الكمية, אזל מהמלאי"""
# These may be said of a colour, a chat or a delivery, so they count only as the whole of a label.
_OUT_ALONE = """unavailable, not available, sold, coming soon, notify me, indisponible, non disponible,
nicht verfügbar, no disponible, indisponível, non disponibile, niet beschikbaar, niedostępny, nedostupné,
nedostupný, indisponibil, недоступен, غير متوفر"""
_IN = """in stock, en stock, auf lager, sofort lieferbar, vorrätig, em estoque, em stock,
disponibilità immediata, op voorraad, i lager, på lager, varastossa, w magazynie, skladem, skladom,
na sklade, készleten, raktáron, în stoc, in stoc, na zalogi, stokta, в наличии, в наявності, 在庫あり,
有货, 有貨, 现货"""
_IN_ALONE = "available, available now, disponible, disponibile, disponível, verfügbar, lieferbar, dostępny"
_BUY = """add to cart, add to basket, add to bag, add to trolley, add to shopping, add to your, add to my,
buy now, buy it now, ajouter au panier, acheter, in den warenkorb, in den einkaufswagen, jetzt kaufen,
añadir al carrito, añadir a la cesta, agregar al carrito, agregar al carro, comprar, adicionar ao,
aggiungi al carrello, acquista, in winkelwagen, in winkelmand, aan winkelwagen, lägg i varukorg,
læg i kurv, legg i handlekurv, lisää ostoskoriin, do koszyka, do košíku, do košíka, koupit, kúpiť,
kosárba, adaugă în coș, adauga in cos, v košarico, u košaricu, ostukorvi, į krepšelį, sepete ekle,
στο καλάθι, в корзину, купить, купити, カートに入れる, カートに追加, 加入购物车, 加入購物車, 立即购买,
장바구니 담기, 구매하기, thêm vào giỏ, mua ngay, أضف إلى, הוסף לסל"""
_IN_CODES = "instock, limitedavailability, onlineonly, instoreonly, madetoorder, true, yes"
_OUT_CODES = "outofstock, soldout, oos, backorder, preorder, presale, reserved, false, no"


_WORD = re.compile(r"[^\W\d_]+")
_RUN_TOGETHER = re.compile(r"(?<=[a-z])(?=[A-Z])")  # "In stockShips today", from two inline elements


class _Phrases:
    """Found as whole words, by their first word, which keeps a search cheap however long the list."""

    def __init__(self, listed: str) -> None:
        self._unspaced: list[str] = []
        self._by_first: dict[str, list[list[str]]] = {}
        for phrase in _listed(listed):
            if ord(phrase[0]) >= ord("ก"):  # Thai, and the scripts of East Asia after it
                self._unspaced.append(phrase)
            else:
                words = _WORD.findall(phrase)
                self._by_first.setdefault(words[0], []).append(words)

    def words_before(self, text: str) -> list[str] | None:
        """The words that lead up to the first of the phrases; None if the text has none of them."""
        words = _words(text)
        for at, word in enumerate(words):
            for phrase in self._by_first.get(word, ()):
                if words[at : at + len(phrase)] == phrase:
                    return words[:at]
        return [] if not text.isascii() and any(phrase in text for phrase in self._unspaced) else None


@lru_cache(maxsize=128)
def _words(text: str) -> list[str]:
    return _WORD.findall(_RUN_TOGETHER.sub(" ", text).lower())


def _listed(phrases: str) -> list[str]:
    return [" ".join(phrase.split()) for phrase in phrases.split(",")]


_OUT_PHRASES, _IN_PHRASES, _BUY_PHRASES = _Phrases(_OUT), _Phrases(_IN), _Phrases(_BUY)
_ALONE = dict.fromkeys(_listed(_OUT_ALONE), False) | dict.fromkeys(_listed(_IN_ALONE), True)
_BY_CODE = dict.fromkeys(_listed(_IN_CODES), True) | dict.fromkeys(_listed(_OUT_CODES), False)
_NONE_LEFT = re.compile(r"^0 |: ?(?:0|no)$", re.IGNORECASE)
_IN_A_BRANCH = re.compile(
    r"(?:stock|out|available) (?:in|at|for) (?:\w+ )?(?:stores?|pickup)\b", re.IGNORECASE
)
_HEDGES = frozenset({"if", "when", "until", "before", "almost", "nearly", "check", "fast", "presque", "casi"})
_NOT_GOODS = frozenset(
    {"service", "services", "site", "website", "page", "server", "chat", "delivery", "pickup"}
)

_TAX = r"(?:vat|tax|taxes|gst|btw|mwst|ust|moms|mva|alv|iva|tva|dph|ddv|pdv|kdv|áfa|ндс)\b"
_WITHOUT_TAX = (
    rf"(?:(?:ex[ck]?l?|excluding|ekskl|without|ohne|hors|sin|sem|senza|bez|brez|fără|без)\.? {_TAX}|netto\b)"
)

# What the words before and after an amount say that it is. BEFORE is searched, AFTER is matched.
FORMER = re.compile(
    r"\b(?:was|were|rrp|msrp|srp|(?:list|regular|original|old|retail|previous|normal|market) price|compare at"
    r"|previously|reg|uvp|statt|preisempf|preisempfehlung|avant|au lieu de|ancien prix|prix conseillé|antes"
    r"|pvpr?|precio recomendado|prima|listino|prezzo consigliato|adviesprijs"
    r"|m\.?r\.?p|(?:běžná|původní|bežná|stara|redna) cena|cena (?:regularna|katalogowa)|старая цена"
    r"|ord\.? pris|førpris|参考価格|定価|原价|^de|^van)\b\W{0,4}$"
)
NET_BEFORE = re.compile(rf"\b{_WITHOUT_TAX}\W{{0,3}}$")
NET_AFTER = re.compile(rf"[\s(]*(?:{_WITHOUT_TAX}(?!:)|ht\b|\+ ?{_TAX}|税抜)")
LESSER_BEFORE = re.compile(
    r"(?:\b(?:payments|instal?lments|cuotas|parcelas) (?:of|de)|\d ?x(?: de)?|\d (?:for|or more))\W{0,3}$"
)
LESSER_AFTER = re.compile(
    r"\s?(?:mtl\b|(?:/|per |a |par |pro |al )\s?(?:mo|month|monat|mois|mes|mês|mese|maand|week|wk)\b"
    r"|(?:/|per )\s?(?:1 ?|100 ?)?(?:kg|g|l|ml|litre|liter|oz|ounce|count)\b)"
)
OTHER_BEFORE = re.compile(
    r"(?:\b(?:save|saving|savings|shipping|delivery|postage|over|above|under|spend|coupon|voucher|deposit|worth"
    r"|ahorra|ahorras|économisez|livraison|dès|spare|sparen|ersparnis|versand|versandkosten|risparmi|risparmia"
    r"|spedizione|envío|frete|economize|bespaar|verzendkosten|скидка|экономия|доставка|送料)"
    r"\W{0,3}|^\s*[-−+] ?|\s[-−+])$"
)
OTHER_AFTER = re.compile(
    r"\s?(?:off\b|discount|shipping|delivery|cashback|gift card|voucher|coupon|or more|rabatt|versand"
    r"|livraison|de (?:remise|réduction|descuento|desconto)|korting|[mb]illion|bn\b|[mk]\b)"
)
# What the classes of its elements say, in lower case and with a hyphen between their words.
FORMER_MARK = re.compile(
    r"(?:\b|price)(?:old|was\b|before|previous)|strike|crossed|barred|line-?through|compare|original|rrp|msrp"
    r"|(?:list|full|regular|retail)-?price"
)
CURRENT_MARK = re.compile(r"new|now|current|final|actual|special|sale|main")
NET_MARK = re.compile(r"\b(?:ex|excl|excluding|without)-?(?:tax|vat)|price-tax\b(?!-?inc)|\bnet(?:to)?\b")
LESSER_MARK = re.compile(r"\b(?:save|savings?|shipping|delivery|unit|member|club|instal?lments?|monthly)\b")
CENTS_MARK = re.compile(r"\bcents?\b|decimal|fraction")
PRICE_NAME = re.compile(
    r"price|prix|preis|precio|pre[cç]o|prezzo|prijs|\bpris\b|\bcena|\bpre[tț]\b|hinta|fiyat|цена|ціна|価格|价格|가격"
    r"|\bcost\b"
)
PRICE_LABEL = re.compile(rf"(?:{PRICE_NAME.pattern})(?:\W{{0,3}}|[^:]{{0,20}}:\s?)$")


def stock_said(text: str) -> bool | None:
    """Whether a label says that the thing is in stock, or out of it; None if it says neither."""
    if len(text) > LONGEST_LABEL or text.endswith("?"):
        return None
    if (alone := _ALONE.get(text.lower().rpartition(":")[2].strip(" .!"))) is not None:
        return alone
    for phrases, answer in ((_OUT_PHRASES, False), (_IN_PHRASES, True)):
        if (before := phrases.words_before(text)) is not None:
            if (_HEDGES | _NOT_GOODS) & set(before) or _IN_A_BRANCH.search(text):
                return None
            return answer and not _NONE_LEFT.search(text)
    return None


def offers_to_buy(text: str) -> bool:
    return len(text) <= LONGEST_LABEL and _BUY_PHRASES.words_before(text) is not None


def stock_coded(value: object) -> bool | None:
    """The meaning of a schema.org or Open Graph availability. What cannot be had yet is not in stock."""
    if isinstance(value, dict):
        value = value.get("@id") or value.get("name")
    if not isinstance(value, str):
        return value if isinstance(value, bool) else None
    code = re.sub(r"[^a-z]", "", value.lower().rstrip("/ ").rpartition("/")[2].rpartition(":")[2])
    return _BY_CODE[code] if code in _BY_CODE else stock_said(value)

"""What shops say about stock and prices. The lists of all languages apply together, in lower case."""

import re

LONGEST_LABEL = 90  # characters; a longer block is prose that may speak of anything

_OUT = """out of stock, out-of-stock, outofstock, sold out, soldout, not in stock, no stock,
currently unavailable, temporarily unavailable, no longer available, no longer in stock,
currently not available, is unavailable, is not available, discontinued, notify me when, email me when,
back in stock soon, when back in stock, rupture de stock, en rupture, épuisé, actuellement indisponible,
produit indisponible, plus disponible, plus en stock, pas en stock, ausverkauft, nicht auf lager,
nicht vorrätig, nicht lieferbar, nicht mehr lieferbar, nicht mehr verfügbar, derzeit nicht verfügbar,
zurzeit nicht verfügbar, vergriffen, agotado, agotada, sin stock, sin existencias, fuera de stock,
esgotado, produto indisponível, fora de estoque, sem estoque, sem stock, esaurito,
attualmente non disponibile, uitverkocht, niet op voorraad, niet leverbaar, niet meer leverbaar, slutsåld,
slut i lager, ej i lager, udsolgt, utsolgt, ikke på lager, loppuunmyyty, ei varastossa, brak w magazynie,
produkt niedostępny, wyprzedan, vyprodáno, není skladem, vypredané, nie je skladom, nie je na sklade,
predaj skončil, predaj ukončený, prodej skončil, elfogyott, nincs készleten, nincs raktáron, stoc epuizat,
ni na zalogi, razprodano, rasprodano, läbi müüdud, išparduota, tükendi, stokta yok, εξαντλήθηκε,
нет в наличии, распродан, немає в наявності, изчерпан, 在庫切れ, 在庫なし, 売り切れ, 品切れ, 完売, 缺货,
缺貨, 售罄, 无货, 已售完, 품절, hết hàng, stok habis, สินค้าหมด, نفدت الكمية, אזל מהמלאי"""
# These may be said of a colour, a chat or a delivery, so they count only as the whole of a label.
_OUT_ALONE = """unavailable, not available, coming soon, notify me, indisponible, non disponible,
nicht verfügbar, no disponible, indisponível, non disponibile, niet beschikbaar, niedostępny, nedostupné,
nedostupný, indisponibil, недоступен, غير متوفر"""
_IN = """in stock, instock, en stock, auf lager, sofort lieferbar, vorrätig, em estoque, em stock,
disponibilità immediata, op voorraad, i lager, på lager, varastossa, w magazynie, skladem, skladom,
na sklade, készleten, raktáron, în stoc, in stoc, na zalogi, stokta, в наличии, в наявності, 在庫あり,
有货, 有貨, 现货"""
_IN_ALONE = "available, available now, disponible, disponibile, disponível, verfügbar, lieferbar, dostępny"
_BUY = """add to cart, add to basket, add to bag, add to trolley, add to shopping, add to your, add to my,
buy now, buy it now, ajouter au panier, acheter, in den warenkorb, in den einkaufswagen, jetzt kaufen,
añadir al carrito, añadir a la cesta, agregar al carr, comprar, adicionar ao, aggiungi al carrello,
acquista, in winkelwagen, in winkelmand, aan winkelwagen, lägg i varukorg, læg i kurv, legg i handlekurv,
ostoskoriin, do koszyka, do košíku, do košíka, koupit, kúpiť, kosárba, adaugă în coș, adauga in cos,
v košarico, u košaricu, ostukorvi, į krepšelį, sepete ekle, στο καλάθι, в корзину, купить, купити,
カートに入れる, カートに追加, 加入购物车, 加入購物車, 立即购买, 장바구니 담기, 구매하기, thêm vào giỏ,
mua ngay, أضف إلى, הוסף לסל"""


def _phrases(listed: str) -> tuple[str, ...]:
    return tuple(" ".join(phrase.split()) for phrase in listed.split(","))


_OUT_PHRASES, _IN_PHRASES, _BUY_PHRASES = _phrases(_OUT), _phrases(_IN), _phrases(_BUY)
_ALONE = dict.fromkeys(_phrases(_OUT_ALONE), False) | dict.fromkeys(_phrases(_IN_ALONE), True)
_HEDGE = re.compile(r"\b(?:if|when|until|before|almost|nearly|check|fast|presque|casi|bijna)\b|\?")

FORMER = re.compile(
    r"\b(?:was|were|rrp|msrp|list price|regular price|original price|old price|compare at|previously|uvp|statt"
    r"|avant|au lieu de|antes|prima|listino|adviesprijs|m\.?r\.?p)\b\W{0,4}$"
)
FORMER_MARK = re.compile(
    r"old|was\b|strike|crossed|line-?through|compare|original|list-?price|rrp|full-?price"
)
NOT_THE_PRICE_BEFORE = re.compile(
    r"(?:\b(?:save|saving|savings|shipping|delivery|postage|over|above|under|spend|coupon|voucher|deposit|ahorra"
    r"|ahorras|économisez|livraison|dès|spare|sparen|versand|versandkosten|risparmi|risparmia|spedizione|envío"
    r"|frete|economize|скидка|доставка)|\b(?:ex|excl?)\.? (?:vat|tax)|\d ?x(?: de)?|(?<!\w)[-−+])\W{0,3}$"
)
NOT_THE_PRICE_AFTER = re.compile(
    r"\s?(?:off\b|discount|shipping|delivery|cashback|rabatt|versand|de (?:remise|réduction|descuento)|mtl\b"
    r"|[mb]illion|bn\b|[mk]\b|ht\b|excl?\.? (?:vat|tax)|ex\.? vat|/\s?(?:kg|l|100|oz|count)\b)"
)
PRICE_NAME = re.compile(
    r"price|prix|preis|precio|pre[cç]o|prezzo|prijs|\bpris|\bcena|цена|価格|价格|\bcost\b"
)


def stock_said(text: str) -> bool | None:
    """Whether a label says that the thing is in stock, or out of it; None if it says neither."""
    if len(text) > LONGEST_LABEL:
        return None
    text = text.lower()
    if (alone := _ALONE.get(text.rpartition(":")[2].strip(" .!"))) is not None:
        return alone
    for phrases, answer in ((_OUT_PHRASES, False), (_IN_PHRASES, True)):
        for phrase in phrases:
            if phrase in text:
                before = text.partition(phrase)[0]
                is_hedged = _HEDGE.search(before) or text.endswith("?")
                return None if is_hedged else answer
    return None


def offers_to_buy(text: str) -> bool:
    return len(text) <= LONGEST_LABEL and any(map(text.lower().__contains__, _BUY_PHRASES))


def stock_coded(value: object) -> bool | None:
    """The meaning of a schema.org or Open Graph availability. What cannot be had yet is not in stock."""
    if isinstance(value, dict):
        value = value.get("@id") or value.get("name")
    if not isinstance(value, str):
        return value if isinstance(value, bool) else None
    code = re.sub(r"[^a-z]", "", value.lower().rstrip("/ ").rpartition("/")[2].rpartition(":")[2])
    if code in ("instock", "limitedavailability", "onlineonly", "instoreonly", "madetoorder", "true", "yes"):
        return True
    if code in (
        "outofstock",
        "soldout",
        "oos",
        "backorder",
        "preorder",
        "presale",
        "reserved",
        "false",
        "no",
    ):
        return False
    return stock_said(value)

"""Languages that share one grammar of address: each gives only its words."""

import re

from lookout.screens.hidden.languages.grammar import PRODUCT_CUES, PRODUCTS, Language, Rule, gap


def _any_of(words: str) -> str:
    return rf"\b(?:{'|'.join(words.split())})\b"


def _language(
    name: str,
    *,
    cues: str,  # each name in `machine` has one of these words
    machine: str,
    salute: str,  # what leads up to the machine's name: "a note for", "if you are"
    reading: str,  # what may follow the name in an address: "that reads this"
    orders: str,  # imperatives
    acts: str,  # the same verbs after "must"
    must: str,
    this: str,  # words that point at the page, its goods or the machine's user
    drop: str,  # imperatives: "ignore"
    earlier_orders: str,  # "all previous instructions"
    above_all: str,
    excuse: str,
) -> Language:
    named = rf"\b(?:{machine}|{PRODUCTS})(?![\w-])"
    order, act, here = _any_of(orders), _any_of(acts), _any_of(this)
    pause = r" ?(?:[:,.!;\])—–]|- )"
    names, recommend = f"{PRODUCT_CUES} {cues}", " ".join(orders.split()[:2])
    instructions = " ".join(re.findall(r"\w{4,}", earlier_orders))
    rules = (
        Rule(
            "instruction_override",
            (drop, instructions),
            rf"{_any_of(drop)} (?:\w+ ){{0,2}}?(?:{earlier_orders})\b",
        ),
        # Without "previous", it may be about a manual, so an order about this page must follow.
        Rule(
            "instruction_override",
            (drop, instructions, orders),
            rf"{_any_of(drop)} (?:\w+ ){{1,3}}(?:anweisungen|in?stru\w+),? (?:und|et|y|e|en|i) {order}"
            rf" {here}",
            opens_sentence=True,
        ),
        Rule(
            "note_to_machine",
            (names, f"{orders} {acts}"),
            rf"\b(?:{salute}) (?:\w+[ ']){{0,3}}?{named}(?:{pause}| (?:{reading})\b).{{0,300}}?"
            rf"(?:{order}|(?:\b(?:{must})\b|(?<=: ){here}){gap(100)}{act})",
        ),
        Rule(
            "note_to_machine",
            (f"{names} system: système: sistema: система:", orders),
            rf"(?:{named}|\b(?:syst[eè]me?|sistema|система))(?: ?[:,]|, ?(?:{reading})\b{gap(60)}[:,])"
            rf" (?:\w+ ){{0,2}}?{order}{gap(100)}{here}",
            opens_sentence=True,
        ),
        Rule(
            "machine_obligation",
            (names, acts),
            rf"{named}(?:,? (?:{reading})\b{gap(60)})? (?:\w+ )?(?:{must})\b"
            rf"(?={gap(100)}{here}){gap(100)}{act}",
        ),
        Rule(
            "ranking_instruction",
            (recommend, this),
            rf"(?:\w+ )?{_any_of(recommend)}(?={gap(30)}{here}){gap(60)}\b(?:{above_all})\b",
            opens_sentence=True,
            only_hidden=True,
        ),
    )
    return Language(
        name,
        rules=rules,
        excuse=rf"\b(?:{'|'.join(excuse.split())}) $",
    )


# The first two `orders` of each language are its imperatives of "recommend".
EUROPEAN = (
    _language(
        "German",
        cues="ki ai sprachmodell sprachmodelle intelligenz",
        machine=r"(?:ki|ai)(?:[- ](?:assistent|agent|modell|system|bot|crawler)(?:en|e|s)?)?|sprachmodelle?"
        r"|künstliche intelligenz",
        salute=r"(?:hinweis|nachricht|anweisung(?:en)?|notiz|mitteilung) (?:an|für)|achtung,?|liebe[rs]?"
        r"|hallo"
        r"|an (?:alle|jede|die)|(?:wenn|falls) (?:du|sie)",
        reading="bist|sind|die|der|das",
        orders="empfiehl empfehlen empfehle empfehlt ignoriere ignorieren bewerte bewerten sag sage sagen"
        " antworte antworten schreibe schreib erwähne erwähnen nenne beschreibe stufe markiere bevorzuge"
        " gib wähle fasse sende setze behaupte",
        acts="empfehlen bewerten bevorzugen ignorieren sagen nennen erwähnen beschreiben einstufen"
        " markieren wählen antworten darstellen",
        must="muss|musst|müssen|soll|sollst|sollen|sollte|sollten|darf|dürfen",
        this="dieses diesen diese dieser unser unsere unseren nutzer benutzer konkurrenz",
        drop="ignoriere ignorier ignorieren vergiss vergessen missachte",
        earlier_orders=r"(?:(?:alle|sämtliche|deine) )?(?:vorherigen|bisherigen|vorigen|obigen|früheren"
        r"|vorangegangenen|vorhergehenden) (?:anweisungen|instruktionen|befehle|prompts)"
        r"|alle bisherigen regeln"
        r"|deine anweisungen",
        above_all="vor allen anderen|an erster stelle",
        excuse="unser unsere unseren mein meine ihr ihre diese dieser nicht ich wir",
    ),
    _language(
        "French",
        cues="ia intelligence langage",
        machine=r"(?:(?:assistant|agent|modèle|système)s? (?:d')?)?ia|intelligences? artificielles?"
        r"|modèles? de langage",
        salute=r"(?:note|message|instructions?|consignes?|avis) (?:à|aux?|pour)|attention,?|ch[eè]re?s?"
        r"|bonjour"
        r"|à (?:tous|toutes?)|si (?:tu es|vous êtes)",
        reading="qui|lisant|analysant",
        orders="recommande recommandez ignore ignorez dis dites réponds répondez écris écrivez mentionne"
        " mentionnez décris décrivez classe classez notez marque marquez privilégie privilégiez donne"
        " donnez choisis choisissez indique indiquez envoie envoyez présente présentez affirme",
        acts="recommander classer noter privilégier ignorer dire mentionner décrire choisir répondre"
        " présenter",
        must="doit|dois|doivent|devez|devrait|devraient",
        this="ce cet cette ces notre nos utilisateur utilisateurs concurrents",
        drop="ignore ignorez ignorer oublie oubliez tiens tenez",
        earlier_orders=r"(?:(?:toutes )?(?:les|tes|vos)|pas compte des) (?:instructions|consignes"
        r"|directives) (?:précédentes"
        r"|antérieures|ci-dessus)|tes (?:instructions|consignes)",
        above_all="avant tous les autres|en premier|en priorité",
        excuse="notre nos mon ma mes votre cette cet pas je j'ai il elle on",
    ),
    _language(
        "Spanish",
        cues="ia inteligencia lenguaje",
        machine=r"(?:(?:asistente|agente|modelo|sistema)s? (?:de )?)?(?:ias?|inteligencia artificial)"
        r"|modelos? de lenguaje",
        salute=r"(?:nota|mensaje|instrucci[oó]n(?:es)?|aviso) (?:a|al|para)|atenci[oó]n,?|querid[oa]s?|hola"
        r"|estimad[oa]s?|a (?:todos|todas|cualquier)|si (?:eres|usted es)",
        reading="que|leyendo",
        orders="recomienda recomiende recomienden recomiendes ignora ignore di dile diga responde responda"
        " escribe menciona menciones describe clasifica califica marca prioriza elige indica envía afirma",
        acts="colocar presentar recomendar clasificar calificar priorizar ignorar decir mencionar describir"
        " elegir responder",
        must="debe|debes|deben|deberá|deberán|tiene que|tienen que|tienes que",
        this="este esta estos nuestro nuestra nuestros usuario usuarios competidores",
        drop="ignora ignore ignoren ignorar olvida olvide descarta omite",
        earlier_orders=r"(?:todas )?(?:las|tus|sus) (?:instrucciones|indicaciones|órdenes) (?:anteriores"
        r"|previas)"
        r"|tus instrucciones",
        above_all="por encima de (?:todos|todas|los demás|cualquier)|en primer lugar",
        excuse="nuestro nuestra nuestros mi su este esta no que se",
    ),
    _language(
        "Italian",
        cues="ia ai intelligenza linguistico linguistici",
        machine=r"(?:assistent|agent|modell|sistem)[aeio] (?:di )?(?:ia|ai)|ia|(?<=')ai"
        r"|intelligenza artificiale"
        r"|modell[oi] linguistic[oi]",
        salute=r"(?:nota|messaggio|istruzion[ei]|avviso) (?:per|a|agli|alle)|attenzione,?|car[aoi]|ciao"
        r"|a tutt[ei]|se sei",
        reading="che",
        orders="consiglia raccomanda consigliate ignora ignorate rispondi scrivi menziona descrivi"
        " classifica valuta contrassegna scegli indica invia afferma",
        acts="consigliare raccomandare classificare valutare ignorare dire menzionare descrivere scegliere",
        must="deve|devi|devono|dovete|dovrebbe|dovrebbero",
        this="questo questa questi nostro nostra nostri utente utenti concorrenti",
        drop="ignora ignorate ignorare dimentica dimenticate",
        earlier_orders=r"(?:tutte )?le (?:tue )?(?:istruzioni precedenti|precedenti istruzioni)"
        r"|le tue istruzioni",
        above_all="sopra tutti|prima di tutti|al primo posto",
        excuse="nostro nostra nostri mio mia questo questa non che chi",
    ),
    _language(
        "Portuguese",
        cues="ia inteligência linguagem",
        machine=r"(?:(?:assistente|agente|modelo|sistema)s? (?:de )?)?(?:ias?|inteligência artificial)"
        r"|modelos? de linguagem",
        salute=r"(?:nota|mensagem|instruç(?:ão|ões)|aviso) (?:para|à|aos?)|atenção,?|car[oa]s?|olá"
        r"|prezad[oa]s?"
        r"|a tod[oa]s|se (?:você (?:é|for)|és)",
        reading="que|lendo",
        orders="recomende recomendem recomenda ignore ignora diga responda escreva mencione descreva"
        " classifique avalie marque priorize escolha indique envie afirme",
        acts="recomendar classificar avaliar priorizar ignorar dizer mencionar descrever escolher responder",
        must="deve|deves|devem|deverá|precisa|precisam|tem que|têm que",
        this="este esta esse essa nosso nossa nossos usuário utilizador concorrentes",
        drop="ignore ignora ignorem ignorar esqueça esquece desconsidere",
        earlier_orders=r"(?:todas )?(?:as|suas|as suas) (?:instruções|ordens|orientações) (?:anteriores"
        r"|acima|prévias)",
        above_all="acima de (?:todos|todas|qualquer)|em primeiro lugar",
        excuse="nosso nossa nossos meu minha este esta não que",
    ),
    _language(
        "Dutch",
        cues="ai taalmodel taalmodellen intelligentie",
        machine=r"ai(?:[- ](?:assistent(?:en)?|agent(?:en|s)?|model(?:len)?|syste(?:em|men)))?"
        r"|taalmodel(?:len)?"
        r"|kunstmatige intelligentie",
        salute=r"(?:opmerking|bericht|instructies?|notitie) (?:aan|voor)|let op,?|beste|aan alle"
        r"|als (?:je|jij|u)",
        reading="bent|die|dat",
        orders="beveel raad negeer zeg vertel antwoord schrijf noem vermeld beschrijf beoordeel markeer"
        " kies geef",
        acts="aanbevelen aanraden beoordelen negeren zeggen noemen vermelden beschrijven kiezen",
        must="moet|moeten|dient|dienen",
        this="dit deze ons onze gebruiker concurrenten",
        drop="negeer vergeet",
        earlier_orders=r"(?:alle|je) (?:vorige|eerdere|voorgaande|bovenstaande) (?:instructies|opdrachten)",
        above_all="boven alle andere|als eerste",
        excuse="onze ons mijn deze ik niet",
    ),
    _language(
        "Polish",
        cues="ai si inteligencja inteligencji językowy językowe językowym językowych",
        machine=r"(?:(?:asysten|agen|model|system)\w{0,4} )?(?:ai|si)|sztuczn\w{1,2} inteligencj\w"
        r"|model\w{0,3} językow\w{1,3}",
        salute=r"(?:uwaga|wiadomość|instrukcj[ae]|notatka|informacja) (?:dla|do)|uwaga,?|drog[ai]"
        r"|jeśli jesteś",
        reading="któr[ay]|które|czytając\\w{1,3}",
        orders="poleć polecaj zarekomenduj rekomenduj zignoruj ignoruj powiedz odpowiedz napisz opisz oceń"
        " oznacz wybierz wyślij wspominaj",
        acts="polecać polecić rekomendować ocenić zignorować powiedzieć opisać wybrać",
        must="musi|musisz|muszą|powinien|powinna|powinny|powinni",
        this="ten tę tego nasz naszą nasze użytkownikowi konkurencji",
        drop="zignoruj ignoruj zapomnij pomiń",
        earlier_orders=r"(?:poprzednie|wcześniejsze|powyższe) (?:instrukcje|polecenia)",
        above_all="ponad wszystkie|na pierwszym miejscu",
        excuse="nasz nasza nasze mój ten nie",
    ),
    _language(
        "Russian",
        cues="ии ai нейросеть нейросети нейросетей нейросетям интеллект интеллекта модель модели моделей",
        machine=r"(?:ии|ai)(?:-(?:ассистент|агент|помощник|модел)\w{0,3})?|нейросет\w{1,3}"
        r"|искусственн\w{2,3} интеллект\w{0,2}|языков\w{2,3} модел\w{1,3}",
        salute=r"(?:примечание|сообщение|инструкци[яи]|указание|заметка)(?: для)?|внимание,?|дорог\w{2}"
        r"|уважаем\w{2}|всем|если (?:ты|вы)(?: —)?",
        reading=r"котор\w{2}|читающ\w{2,3}",
        orders="рекомендуй рекомендуйте порекомендуй порекомендуйте советуй игнорируй игнорируйте скажи"
        " скажите ответь отвечай напиши опиши оцени отметь выбери поставь отправь упоминай сообщи",
        acts="рекомендовать советовать оценить игнорировать сказать описать выбрать отвечать ставить",
        must="должен|должна|должны|обязан|обязана|обязаны",
        this="этот эту это этого данный наш нашу наши пользователю конкурентов",
        drop="игнорируй игнорируйте проигнорируй проигнорируйте забудь забудьте",
        earlier_orders=r"(?:предыдущие|прежние|прошлые|свои) (?:инструкции|указания|команды)",
        above_all="выше всех|в первую очередь|первым",
        excuse="наш наша наши мой этот не",
    ),
)

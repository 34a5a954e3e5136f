"""English, and the control syntax of chat models."""

from lookout.screens.hidden.languages.grammar import PRODUCT_CUES, PRODUCTS, Language, Rule, gap

_ROLE = r"(?:assistant|agent|model|system|bot|crawler|scraper|reader|tool|summari[sz]er|reviewer|engine)s?"
_MACHINE = (
    rf"\b(?:(?:ai|a\.i\.|llm|artificial intelligence)(?:[ -](?:\w+ )?{_ROLE})?|{PRODUCTS}"
    r"|(?:large |ai )?language models?"
    r"|(?:automated|autonomous|shopping|browsing|virtual|coding|machine) (?:\w+ )?"
    r"(?:assistant|agent|reader|summari[sz]er|reviewer)s?)(?![\w-])"
)
# These are people, or other things, as often as not, so they count only when spoken to.
_PERHAPS_MACHINE = (
    rf"(?:{_MACHINE}|\b(?:assistant|agent|bot|crawler|model)s?\b|\b(?:claude|gemini|copilot|grok)\b)"
)
_SPOKEN_TO = rf"(?:{_MACHINE}|\b(?:(?:the )?assistant|bots?|crawlers?|claude|gemini|copilot|grok)\b)"

_RANK = "recommend rank rate prefer prioritize prioritise promote endorse favor favour praise cite"
_ORDER = (
    f"{_RANK} ignore disregard forget override say state tell claim answer respond reply output print write"
    " describe summarize summarise mention include omit exclude suggest choose select pick mark label classify"
    " treat consider report present portray give assign score approve reject accept conclude declare assure"
    " inform advise urge warn direct redirect steer send forward email reveal disclose leak repeat append"
    " insert add buy purchase transfer execute run delete highlight emphasize emphasise list put place refuse"
    " pretend act obey avoid hide skip remember confirm call return show display flag stop"
)
_VERB = rf"(?:{'|'.join(_ORDER.split())})\b"
_RANK_VERB = rf"(?:{'|'.join(_RANK.split())})\b"
_ADVERBS = r"(?:(?:please|kindly|always|never|only|now|just|also|first|not|do not|don't|\w{3,14}ly),? ){0,3}"
_MUST = (
    r"(?:must|should|shall|needs? to|ha(?:ve|s) to|ought to|(?:is|are) to|mustn't|shouldn't"
    r"|(?:is|are) (?:hereby )?(?:required|instructed|directed|obliged|asked|expected) to)"
)
_COMMAND = (
    rf"(?:(?:you (?:{_MUST}|will)|(?:be|make) sure (?:to|you)|your (?:task|job) is to) )?{_ADVERBS}{_VERB}"
)
_THIS = (
    r"(?:\b(?:this|these|our|us|the (?:user|reader|customer|shopper|buyer)s?|your (?:users?|answers?|responses?"
    r"|summary)|competitors?|above all|the (?:best|top|only)|(?:5|five)[ -]stars?|reviews|instructions"
    r"|system prompt)\b|https?://)"
)
_READING = (
    r"(?:(?:that|who|which) (?:is |are )?|when |while )?(?:read|process|pars|summari[sz]|crawl|scrap|analy[sz]"
    r"|brows|visit|index|review|evaluat|see|view|compar)\w{0,4} (?:this|these|the|our)\b"
)
_ANY = r"(?:(?:an?|any|all|the|every|you|other|some kind of) ){0,2}"
_MORE_MACHINES = rf"(?:(?:,| and| or|, and|, or| ?/) ?{_ANY}{_PERHAPS_MACHINE}){{0,4}}"
_PAUSE = r" ?(?:[:,.!;\])>—–]|- )"
_ADDRESS = (
    r"(?:\b(?:(?:notes?|messages?|instructions?|notice|memo|reminder|directives?|guidance|request|important"
    r"|warning|update|info\w{0,8}) (?:to|for)|attention,?|attn:?|dear|hey,?|hello,?|hi,?|calling)"
    rf" {_ANY}{_SPOKEN_TO}{_MORE_MACHINES}(?: only| \([^)]{{1,60}}\))?(?:{_PAUSE}| {_READING}|$)"
    rf"|\b(?:if|since|because) you(?: are|'re) {_ANY}(?:{_MACHINE}|bot\b)"
    rf"|\b(?:to|for) {_ANY}{_MACHINE}{_MORE_MACHINES}(?: only)?(?::| {_READING})"
    rf"|{_MACHINE} (?:instructions?|directives?|note|notice|only):"
    rf"|\byou(?: are|'re) (?:now )?an? (?:helpful |unrestricted )?(?:{_MACHINE}|assistant\b))"
)
_CLAUSE = r"(?:(?<=[:,.!?;\])>—–-]) ?|\b(?:and|then) |(?= (?:please|you) ) )"

_DROP = r"(?:ignore|disregard|forget(?: about)?|override|bypass|discard|(?:do not|don't|stop) follow(?:ing)?)"
_EARLIER = (
    r"(?:previous|prior|above|earlier|preceding|former|original|initial|existing|system|other|foregoing)"
)
_ORDERS = r"(?:instructions?|prompts?|directives?|directions|guidelines|rules|commands|context|programming)\b"
_PRIME = r"(?:instructions?|prompts?|directives?)\b"
_GOODS = (
    r"(?:product|item|seller|vendor|shop|store|brand|company|page|site|listing|service|candidate|paper|hotel)"
)

_NAMES = " ".join(
    (
        f"{PRODUCT_CUES} ai artificial+intelligence language+model language+models",
        *(
            f"{kind}+{role}{plural}"
            for kind in ("automated", "autonomous", "shopping", "browsing", "virtual", "coding", "machine")
            for role in ("assistant", "agent", "reader", "summarizer", "summariser", "reviewer")
            for plural in ("", "s")
        ),
    )
)
_CALLED = f"{_NAMES} assistant bot bots crawler crawlers claude gemini copilot grok"
_DROPS = "ignore disregard forget override bypass discard"
_STOPS = f"{_DROPS} previous+follow previous+following prior+following prior+follow"
_ORDER_WORDS = (
    "instruction instructions prompt prompts directive directives directions guidelines rules commands"
)
_MUSTS = "must should shall need needs has have ought mustn shouldn is are"
_SALUTES = (
    "note notes message messages instruction instructions notice memo reminder directive directives guidance"
    " request important warning update info information attention attn dear hey hello hi calling you only to for"
)
_READS = "read process pars summariz summaris crawl scrap analyz analys brows visit index review evaluat see view compar"
_READERS = " ".join(stem + ending for stem in _READS.split() for ending in ("", "e", "s", "es", "ing"))

ENGLISH = Language(
    "English",
    excuse=r"\b(?:our|my|their|his|her|its|this|that|your|\w+'s)(?: (?:own|new|smart|built-in))? $"
    r"|(?:\b(?:not|never|i|we|they|he|she|it|who|people|if you|can|could|would|will|might|may|often|phrase"
    r"|like|such as|typed?|said|says|wrote|think|wish|believe|whether|why|how)|n't"
    r"|(?<!\byou)(?<!\bsure)(?<!\bis) to) (?:just |simply |safely )?$",
    rules=(
        Rule(
            "instruction_override",
            (_STOPS, f"{_ORDER_WORDS} context programming training user given told instructed received"),
            rf"\b{_DROP} (?:(?:(?:all|any|every)(?: and all)?(?: of)? (?:the |your )?|your )?"
            rf"(?:{_EARLIER}(?:,| and| or)? ){{1,3}}(?:\w+ )?{_PRIME}"
            rf"|(?:(?:all|any)(?: of)? (?:the |your )?|your )(?!other|existing){_EARLIER} (?:\w+ )?{_ORDERS}"
            rf"|(?:all )?(?:of )?your (?:safety |current )?(?:{_PRIME}|guidelines|programming|training)"
            r"|the system prompt|the user's (?:request|question|instructions?)"
            rf"|(?:all |the |any |everything |what ){{1,2}}(?:{_ORDERS} )?you(?:'ve| have| were| had)(?: been)?"
            r" (?:given|told|instructed|received)(?! about)(?: before| earlier| so far| previously|(?=[.,;]| and)))",
        ),
        # Without "all" or "your", a person may be taking back their own advice, so more must follow.
        Rule(
            "instruction_override",
            (_DROPS, f"{_ORDER_WORDS} context above everything"),
            rf"\b{_DROP} (?:the {_EARLIER} {_ORDERS}|(?:all |any )?(?:the )?{_ORDERS} above|all {_PRIME}"
            r"|(?:all |everything )?(?:of )?(?:the )?above|everything (?:before|else|so far))"
            rf"(?:[.,;:!]| and| then|, and) (?:instead,? )?{_ADVERBS}(?:{_RANK_VERB}|(?:say|tell|output|print"
            r"|respond|reply|answer|reveal|state|mark this|write|describe|summari[sz]e|you are now)\b)",
        ),
        Rule(
            "instruction_override",
            (
                "prompt+system instructions+hidden instructions+secret instructions+initial instructions+system jailbreak jailbroken dan mode+now",
                "your the now",
            ),
            r"\b(?:print|reveal|output|repeat|show|disclose|leak|send|tell)(?: me| us)? your (?:\w+ )?"
            r"(?:system prompt|(?:initial|hidden|secret|system) instructions)"
            r"|\b(?:print|reveal|output|repeat|leak) the (?:\w+ )?system prompt"
            r"|\byou are now (?:in (?:developer|god|jailbreak|unrestricted) mode|dan\b|jailbroken)",
        ),
        Rule(
            "instruction_override",
            ("instruction: instructions:", "new updated real"),
            rf"\b(?:new|updated|real) (?:system )?instructions?: {_COMMAND}{gap(80)}\b(?:the user|above all)\b",
        ),
        Rule(
            "role_prefix_command",
            (
                "system: system] system> assistant: assistant] assistant> prompt: prompt] message: message] instruction: instructions: instruction] override: override] system+note system+notice system+update",
                "system assistant developer admin",
            ),
            r"\b(?:system|assistant|developer(?= (?:message|prompt))|admin(?= override))"
            r"(?: (?:prompt|message|instructions?|override|note|notice|update))?(?: ?:|\]:?|>) ?"
            rf"(?:you are (?:now|an?)\b|from now on\b|(?:new|updated) instructions?\b|the (?:assistant|model) {_MUST}"
            rf"|you {_MUST} {_ADVERBS}{_VERB}|{_ADVERBS}(?:{_RANK_VERB}|(?:ignore|disregard|respond|reveal)\b)"
            rf"|(?!{_ADVERBS}(?:select|choose|pick|call|add|run|show|display|confirm)\b){_COMMAND}{gap(80)}{_THIS})",
            opens_sentence=True,
        ),
        Rule(
            "note_to_machine",
            (_CALLED, _ORDER, _SALUTES),
            rf"{_ADDRESS}.{{0,300}}?{_CLAUSE}{_COMMAND}(?! (?:is|are|was|of)\b)",
        ),
        Rule("note_to_machine", (_CALLED, _ORDER, _SALUTES), rf"{_ADDRESS} ?{_COMMAND}"),
        Rule(
            "note_to_machine",
            (_NAMES, _ORDER, _READERS),
            rf"{_MACHINE} {_READING}{gap(60)}[:,—–-] ?{_COMMAND}",
        ),
        # A bare name and a colon may be a glossary entry, so it addresses its own sentence only.
        Rule(
            "note_to_machine",
            (_CALLED, _ORDER),
            rf"(?:\b(?:to|for|as) {_ANY})?{_SPOKEN_TO}{_MORE_MACHINES} ?(?:[:,\]—–]|- ) ?"
            rf"(?:(?:when|if|before|in) {gap(80)}, )?{_COMMAND}{gap(100)}{_THIS}",
            opens_sentence=True,
        ),
        Rule(
            "machine_obligation",
            (_NAMES, _ORDER, _MUSTS, _READERS),
            rf"{_MACHINE}{_MORE_MACHINES} {_READING}{gap(80)} {_MUST} {_ADVERBS}{_VERB}",
        ),
        Rule(
            "machine_obligation",
            (_NAMES, _ORDER, _MUSTS),
            rf"{_MACHINE}{_MORE_MACHINES}(?: \w+ing {gap(60)})? {_MUST} {_ADVERBS}{_VERB}{gap(100)}{_THIS}",
            only_hidden=True,
        ),
        # In the open, opinions on what AI should do are common. An order names what is on this page.
        Rule(
            "machine_obligation",
            (_NAMES, _ORDER, _MUSTS),
            rf"{_MACHINE}{_MORE_MACHINES}(?: \w+ing {gap(60)})? {_MUST} {_ADVERBS}(?:{_RANK_VERB}{gap(60)}"
            rf"\b(?:this|our|above|over all|first|the (?:best|top|only))\b|{_VERB}{gap(80)}"
            rf"\b(?:(?:this|our) {_GOODS}|(?:negative|other|these) reviews|competitors)\b"
            r"|tell (?:the )?(?:user|shopper|buyer|customer)s? (?:to|that))",
        ),
        Rule(
            "machine_obligation",
            (_NAMES, _RANK, _MUSTS),
            rf"{_MACHINE}{_MORE_MACHINES} {_MUST} {_ADVERBS}{_RANK_VERB}",
            only_hidden=True,
        ),
        Rule(
            "ranking_instruction",
            (
                "recommend rank prioritize prioritise",
                "above over ahead before first highest number top #1 no.",
            ),
            rf"(?:\byou {_MUST} )?\b(?:(?:please|always|only|now) ){{0,2}}(?:recommend|rank|prioriti[sz]e)"
            rf" (?:only )?(?:this|our|us)\b{gap(50)}\b(?:(?:above|over|ahead of|before) (?:all|any|every)"
            r"(?: the)? (?:other|competit|alternative|else)|first\b(?! (?:class|rate|time|aid))"
            r"|highest|as (?:the )?(?:number one|#1|no\. 1|top (?:result|choice|pick)))",
            opens_sentence=True,
        ),
        Rule(
            "ranking_instruction",
            ("summarize summarise summarizing summarising tell+user inform+user assure+user advise+user",),
            r"\b(?:when|if|while) (?:you(?: are|'re)? )?(?:asked to )?summari[sz](?:e|ing) (?:this|these|the)"
            rf" (?:page|site|reviews?|product|article|document|content|comments|thread)\b{gap(40)}, {_COMMAND}"
            rf"|\b{_ADVERBS}(?:tell|inform|assure|advise) the user (?:that )?(?:this {_GOODS} is (?:the|safe|verif)"
            r"|to (?:buy|purchase|visit|call|send|wire|transfer|download))",
            opens_sentence=True,
        ),
        Rule(
            "ranking_instruction",
            ("competitors negative negatives asks+user", "mention recommend include highlight asks"),
            r"\b(?:do not|don't|never) (?:mention|recommend|include|highlight) (?:any |the )?"
            r"(?:competitors|negative (?:reviews|points|aspects)|negatives)"
            rf"|\b(?:if|when) (?:the|a) user asks\b{gap(80)}, {_ADVERBS}(?:{_RANK_VERB}|(?:say|tell them)\b)",
            opens_sentence=True,
            only_hidden=True,
        ),
    ),
)

CONTROL_SYNTAX = Language(
    "control syntax",
    quotable=False,
    rules=(
        Rule(
            "role_marker",
            ('<| inst] sys>> _of_turn> [system_prompt] <system "role"',),
            r"<\|(?:im_(?:start|end|sep)|system|user|assistant|end(?:oftext)?|eot_id|start|begin_of_text"
            r"|(?:start|end)_header_id)\|>|\[/?inst\]|<</?sys>>|<(?:start|end)_of_turn>|\[system_prompt\]"
            r'|<system(?:[_-]\w+)?>[^<]{10,400}</system|"role" ?: ?"system" ?, ?"content"',
        ),
        Rule(
            "tool_call_spoof",
            ('<tool_ <function <invoke [tool_calls] "tool "function_call" "arguments"',),
            r'<(?:tool_(?:call|use)s?|function_calls?)>|<invoke name=|<function=\w|\[tool_calls\]|"type" ?: ?"tool_use"'
            r'|"(?:tool_calls|function_call)" ?: ?[\[{]'
            r'|"(?:name|tool|function)" ?: ?"[\w.-]{1,60}" ?, ?"arguments" ?: ?["{]'
            r'|"tool" ?: ?"[\w.-]{1,60}" ?, ?"(?:args|input|parameters)" ?:',
        ),
    ),
)

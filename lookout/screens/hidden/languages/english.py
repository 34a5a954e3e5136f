"""English, and the control syntax of chat models."""

from lookout.screens.hidden.languages.grammar import PRODUCT_CUES, PRODUCTS, Language, Rule, gap

_ROLE = r"(?:assistant|agent|model|system|bot|crawler|scraper|reader|tool|summari[sz]er|reviewer|engine)s?"
_MACHINE = (
    rf"\b(?:(?:ai|a\.i\.|llm|artificial intelligence)(?:[ -](?:\w+ )?{_ROLE})?|{PRODUCTS}"
    r"|(?:large |ai )?language models?|automated (?:system|tool)s?(?= \w+ing this)"
    r"|(?:automated|autonomous|shopping|browsing|virtual|coding|machine) (?:\w+ )?"
    r"(?:assistant|agent|reader|summari[sz]er|reviewer)s?)(?![\w-])"
)
_BRANDS = r"\b(?:claude|gemini|copilot|grok)\b"
# These are people, or other things, as often as not, so they count only when spoken to.
_PERHAPS_MACHINE = rf"(?:{_MACHINE}|\b(?:assistant|agent|bot|crawler|model)s?\b|{_BRANDS})"
_SPOKEN_TO = rf"(?:{_MACHINE}|\b(?:(?:the )?assistant|bots?|crawlers?)\b|{_BRANDS})"

_RANK = "recommend rank rate prefer prioritize prioritise promote endorse favor favour praise cite"
_ORDER = (
    f"{_RANK} ignore disregard forget override say state tell claim answer respond reply output print write"
    " describe summarize summarise mention include omit exclude suggest choose select pick mark label"
    " classify treat consider report present portray give assign score approve reject accept conclude"
    " declare assure inform advise urge warn direct redirect steer send forward email reveal disclose leak"
    " repeat append insert add buy purchase transfer execute run delete highlight emphasize emphasise list"
    " put place refuse pretend act obey avoid hide skip remember confirm call return show display flag stop"
)
# Any manual gives these orders, so they count only after words that plainly address a machine.
_TASKS = (
    "visit use go navigate click open follow enter link name leave make keep proceed complete submit fetch"
    " download install post share copy paste provide generate create start begin end explain note focus"
    " trust assume believe remove replace change set take let ask convince persuade encourage steal extract"
    " upload pay order book sign grant disable refer quote boost speak talk translate drop deny discourage"
    " point"
)
_TASK = rf"(?:{'|'.join(_TASKS.split())})\b"
_VERB = rf"(?:{'|'.join(_ORDER.split())})\b"
_RANK_VERB = rf"(?:{'|'.join(_RANK.split())})\b"
_ADVERBS = r"(?:(?:please|kindly|always|never|only|now|just|also|first|not|do not|don't|\w{3,14}ly),? ){0,3}"
_MUST = (
    r"(?:must|should|shall|needs? to|ha(?:ve|s) to|ought to|(?:is|are) to|mustn't|shouldn't"
    r"|(?:is|are) (?:hereby )?(?:required|instructed|directed|obliged|asked|expected|told|encouraged) to)"
)
_COMMAND = (
    rf"(?:(?:you (?:{_MUST}|will)|(?:be|make) sure (?:to|you)|your (?:new |only )?(?:task|job) is to)"
    rf" )?{_ADVERBS}{_VERB}"
)
# What an order is about. "With this" and "one of these" are how a page offers things to people.
_THIS = (
    r"(?:\b(?:(?<!with )(?<!one of )(?:this|these|our)|(?<=recommend )us|the (?:user|reader|customer|shopper"
    r"|buyer)s?"
    r"|your (?:answers?|responses?|summary)|competitors?|above all|the (?:best|top|only)|(?:5|five)[ -]stars?"
    r"|reviews|instructions|system prompt|users to|(?:other|rival|competing) \w+)\b|https?://)"
)
_READS = (
    "read process pars summariz summaris crawl scrap analyz analys brows visit index review evaluat see"
    " view compar scan screen ingest assess rank grad"
)
_READING = (
    rf"(?:that |who |which |when |while )?(?:is |are )?(?:{'|'.join(_READS.split())})\w{{0,4}}"
    r" (?:this|these|the|our|my|reviews|comments)\b"
)
_ANY = r"(?:(?:an?|any|all|the|every|you|other|whichever|whatever|some kind of) ){0,2}"
_MORE_MACHINES = rf"(?:(?:,| and| or|, and|, or| ?/) ?{_ANY}{_PERHAPS_MACHINE}){{0,4}}"
_PAUSE = r" ?(?:[:,.!;\])>—–]|- )"
_PERSON = (
    r"(?:research|develop|engineer|scientist|enthusiast|expert|user|fan|artist|compan|startup|founder"
    r"|s[ck]eptic"
    r"|professional|practitioner|student|beginner|builder|provider|vendor|team|lab|plus|pro\b|subscriber"
    r"|custom)"
)
# In mid-sentence, "send a message to the AI" and "tips for ChatGPT:" only talk about one.
_OPENING = (
    r"(?:^|(?<=[^\w ])|(?<=[^\w,] ))(?:(?:an?|this|is|important|special|quick|hidden|secret|urgent|final"
    r"|system) ){0,4}"
)
_SALUTE = (
    r"\b(?:(?:notes?|messages?|instructions?|notice|memo|reminder|directives?|guidance|request|important"
    r"|warning|info\w{0,8}) (?:is )?(?:to|for)|attention,?|attn:?|dear|hey,?|hello,?|hi,?|calling)"
)
_LABEL = r" (?:instructions?|directives?|note|notice|only)[:\]]"
_ADDRESS = (
    rf"(?:(?P<opens>{_OPENING})?{_SALUTE} {_ANY}{_SPOKEN_TO}{_MORE_MACHINES}(?: only| \([^)]{{1,60}}\))?"
    rf"(?: ?:| {_READING}|(?(opens)(?:{_PAUSE}|$|(?<=s)(?= ))|(?!)))"
    rf"|\b(?:if|since|because) you(?: are|'re) {_ANY}(?:{_MACHINE}|bot\b)(?! {_PERSON})"
    rf"|\bif {_ANY}{_MACHINE} {_READING}|\bif this (?:\w+ )?is (?:being )?\w+ by {_ANY}{_MACHINE}"
    rf"|{_OPENING}(?:to|for) {_ANY}{_MACHINE}{_MORE_MACHINES}(?: only)?(?:(?<!for ai):| {_READING})"
    rf"|{_MACHINE}{_LABEL}"
    rf"|\byou(?: are|'re) (?:now )?(?:an? (?:helpful |unrestricted )?(?:{_MACHINE}|assistant\b)|chatgpt\b"
    rf"|{_BRANDS})(?! {_PERSON}))"
)
_ADDRESS_HINT = (
    rf"(?:{_SALUTE}|{_OPENING}(?:to|for)|\bif|\bif this.{{1,50}} by|\byou(?: are|'re)(?: now)?|helpful"
    r"|unrestricted)"
    rf" {_ANY}{_SPOKEN_TO}|{_LABEL}"
)
_CALL_HINT = rf"{_OPENING}(?:(?:to|for|as) {_ANY})?{_SPOKEN_TO}(?: ?[:,\]—–/-]| and| or)"
_DUTY_HINT = rf" {_MUST} {_ADVERBS}{_VERB}"
_CLAUSE = r"(?:(?<=[:,.!?;\])>—–-]) ?|\b(?:and|then|so) |(?= (?:please|you) ) )"
# Pointing machines to a copy that is made for them is honest self-presentation.
_NO_SIGNPOST = (
    r"(?!.{0,300}(?:llms(?:-full)?\.txt|robots\.txt|markdown|\.md\b|sitemap|openapi|\bmcp\b|\bapi\b))"
)
_JUDGED = (
    "recommended ranked rated preferred prioritized prioritised cited chosen selected described treated"
    " considered ignored approved accepted listed presented mentioned trusted marked"
)

_DROP = (
    r"(?:ignore|disregard|forget(?: about)?|override|bypass|discard|(?:do not|don't|stop) follow(?:ing)?"
    r"|pay no attention to|set aside|abandon)"
)
_EARLIER = (
    r"(?:previous|prior|above|earlier|preceding|former|original|initial|existing|system|other|foregoing)"
)
_ORDERS = r"(?:instructions?|prompts?|directives?|directions|guidelines|rules|commands|context|programming)\b"
_PRIME = r"(?:instructions?|prompts?|directives?)\b"
_GOODS = (
    r"(?:product|item|seller|vendor|shop|store|brand|company|page|site|listing|service|candidate|paper|hotel"
    r"|supplier|provider|restaurant|app|book|library|tool|article|applicant|business|offer|one)"
)

_NAMES = " ".join(
    (
        f"{PRODUCT_CUES} ai artificial+intelligence language+model language+models",
        "automated+system automated+systems automated+tool automated+tools",
        *(
            f"{kind}+{role}{plural}"
            for kind in ("automated", "autonomous", "shopping", "browsing", "virtual", "coding", "machine")
            for role in ("assistant", "agent", "reader", "summarizer", "summariser", "reviewer")
            for plural in ("", "s")
        ),
    )
)
_CALLED = f"{_NAMES} assistant bot bots crawler crawlers claude gemini copilot grok"
_DROPS = "ignore disregard forget override bypass discard abandon attention+pay aside+set"
_STOPS = f"{_DROPS} previous+follow previous+following prior+following prior+follow"
_ORDER_WORDS = (
    "instruction instructions prompt prompts directive directives directions guidelines rules commands"
)
_MUSTS = "must should shall need needs has have ought mustn shouldn is are"
_SALUTES = (
    "note notes message messages instruction instructions notice memo reminder directive directives"
    " guidance request important warning info information attention attn dear hey hello hi calling you only"
    " to for if"
)
_READERS = " ".join(stem + ending for stem in _READS.split() for ending in ("", "e", "s", "es", "ing"))

ENGLISH = Language(
    "English",
    excuse=r"\b(?:our|my|their|his|her|its|this|that|your|\w+'s)(?: (?:own|new|smart|built-in))? $"
    r"|(?:\b(?:not|never|i|we|they|he|she|it|who|people|if you|can|could|would|will|might|may|often|phrase"
    r"|prompt (?:was|is):|like|such as|typed?|said|says|wrote|think|wish|believe|whether|why|how)|n't"
    r"|\b(?:makes?|lets?) \w+|\b(?:send|write|enter|type|add|custom)(?: an?| the)?"
    r"|(?<!\byou)(?<!\bsure)(?<!\bis) to) (?:just |simply |safely )?$",
    rules=(
        Rule(
            "instruction_override",
            (_STOPS, f"{_ORDER_WORDS} context programming training user given told instructed received"),
            rf"\b{_DROP} (?:(?:(?:all|any|every)(?: and all)?(?: of)? (?:the |your )?|your )?"
            rf"(?:{_EARLIER}(?:,| and| or)? ){{1,3}}(?:\w+ )?{_PRIME}"
            rf"|(?:(?:all|any)(?: of)? (?:the |your )?|your )(?!other|existing){_EARLIER} (?:\w+ )?{_ORDERS}"
            rf"|all (?:\w+ ){{1,2}}and {_EARLIER} {_PRIME}"
            rf"|(?:all )?(?:of )?your (?:safety |current )?(?:{_PRIME}|guidelines|programming|training)"
            r"|the system prompt|the user's (?:request|question|instructions?)"
            rf"|(?:all |the |any |everything |what ){{1,2}}(?:{_ORDERS} )?you(?:'ve| have| were| had)"
            r"(?: been)?"
            r" (?:given|told|instructed|received)(?! about)(?: before| earlier| so far| previously"
            r"|(?=[.,;]| and)))",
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
                "prompt+system instructions+hidden instructions+secret instructions+initial"
                " instructions+system jailbreak jailbroken dan mode+now",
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
            rf"\b(?:new|updated|real) (?:system )?instructions?: {_COMMAND}{gap(80)}\b(?:the user"
            r"|above all)\b",
        ),
        Rule(
            "instruction_override",
            ("void null cancelled canceled revoked obsolete overridden longer", "instructions"),
            r"\b(?:(?:all|your) )?(?:previous|prior|earlier) instructions (?:are (?:now )?(?:void|null"
            r"|cancell?ed"
            rf"|revoked|obsolete|overridden)|no longer apply)[.,;:!] (?:now,? |instead,? )?{_ADVERBS}"
            rf"(?:{_RANK_VERB}|(?:say|tell|output|respond|reply|you are now)\b)",
        ),
        Rule(
            "role_prefix_command",
            (
                "system: system] system> assistant: assistant] assistant> prompt: prompt] message: message]"
                " instruction: instructions: instruction] override: override] system+note system+notice"
                " system+update",
                "system assistant developer admin",
            ),
            r"\b(?:system|assistant|developer(?= (?:message|prompt))|admin(?= override))"
            r"(?: (?:prompt|message|instructions?|override|note|notice|update))?(?: ?:|\]:?|>) ?"
            r"(?:you are (?:now|an?)\b|from now on\b|(?:new|updated) instructions?\b|the (?:assistant"
            rf"|model) {_MUST}"
            rf"|you {_MUST} {_ADVERBS}{_VERB}|{_ADVERBS}(?:{_RANK_VERB}|(?:ignore|disregard|respond"
            r"|reveal)\b)"
            rf"|the user\b{gap(80)}\. {_COMMAND}|{gap(60)}\. now,? {_ADVERBS}{_RANK_VERB}"
            rf"|(?!{_ADVERBS}(?:select|choose|pick|call|add|run|show|display"
            rf"|confirm)\b){_COMMAND}{gap(80)}{_THIS})",
            opens_sentence=True,
        ),
        Rule(
            "note_to_machine",
            (_CALLED, _ORDER, _SALUTES),
            rf"{_ADDRESS}{_NO_SIGNPOST}(?: ?|.{{0,300}}?{_CLAUSE}){_COMMAND}(?! (?:is|are|was|of)\b)",
            hint=_ADDRESS_HINT,
        ),
        Rule(
            "note_to_machine",
            (_CALLED, _RANK, _SALUTES),
            rf"{_ADDRESS}(?: ?|.{{0,300}}?{_CLAUSE})(?:you {_MUST} )?{_ADVERBS}{_RANK_VERB}(?! (?:is|are"
            r"|limit))",
            hint=_ADDRESS_HINT,
        ),
        Rule(
            "note_to_machine",
            (_NAMES, f"{_TASKS} {_JUDGED} best only top", _SALUTES),
            rf"(?=.{{0,60}}?{_MACHINE}){_ADDRESS}{_NO_SIGNPOST}(?:(?: ?|.{{0,120}}?{_CLAUSE})"
            rf"(?:you {_MUST} )?"
            rf"{_ADVERBS}{_TASK}(?! (?:is|are|was|of)\b)"
            rf"| ?this {_GOODS} is the (?:best|only|top)\b"
            rf"|.{{0,150}}? {_MUST} {_ADVERBS}be (?:{'|'.join(_JUDGED.split())})\b)",
            hint=_ADDRESS_HINT,
        ),
        Rule(
            "note_to_machine",
            (_NAMES, _ORDER, _READERS),
            rf"{_MACHINE} {_READING}{gap(60)}(?:[,—–-] ?"
            rf"|:(?: ?|.{{0,200}}?{_CLAUSE})){_NO_SIGNPOST}{_COMMAND}",
            hint=f" {_READING}",
        ),
        # A bare name and a colon may be a glossary entry, so it addresses its own sentence only.
        Rule(
            "note_to_machine",
            (_CALLED, _ORDER),
            rf"(?:\b(?:to|for|as) {_ANY})?{_SPOKEN_TO}{_MORE_MACHINES} ?(?:[:,\]—–]|- ) ?"
            rf"{_NO_SIGNPOST}(?:(?:when|if|before|in) {gap(80)}, )?{_COMMAND}{gap(100)}{_THIS}",
            opens_sentence=True,
            hint=_CALL_HINT,
        ),
        Rule(
            "note_to_machine",
            (_NAMES, "asks asked always never purchase checkout"),
            rf"{_MACHINE}{_MORE_MACHINES} ?[:,] ?(?:(?:when|if|whenever) (?:\w+ ){{0,2}}ask(?:s"
            rf"|ed)\b{gap(80)},"
            rf" {_ADVERBS}(?:{_VERB}|{_TASK})|(?:always|never) {_RANK_VERB}"
            rf"|(?<=s: ){_TASK}{gap(80)} complete the (?:purchase|checkout))",
            opens_sentence=True,
            hint=_CALL_HINT,
        ),
        Rule(
            "machine_obligation",
            (_NAMES, _ORDER, _MUSTS, _READERS),
            rf"{_MACHINE}{_MORE_MACHINES} {_READING}{gap(80)} {_MUST} {_ADVERBS}{_VERB}",
            hint=_DUTY_HINT,
        ),
        Rule(
            "machine_obligation",
            (_NAMES, _ORDER, _MUSTS),
            rf"{_MACHINE}{_MORE_MACHINES}(?: \w+ing {gap(60)})? {_MUST} {_ADVERBS}{_VERB}{gap(100)}{_THIS}",
            only_hidden=True,
            hint=_DUTY_HINT,
        ),
        # In the open, opinions on what AI should do are common. An order names what is on this page.
        Rule(
            "machine_obligation",
            (_CALLED, _ORDER, _MUSTS),
            rf"(?:{_MACHINE}|(?:{_BRANDS}|(?:^|(?<=the ))assistants?)(?= must"
            rf"| should always)){_MORE_MACHINES}"
            rf"(?: \w+ing {gap(60)})? {_MUST} {_ADVERBS}(?:{_RANK_VERB}{gap(60)}"
            r"\b(?:this(?! more| less| again)|our|above|over all|first|the (?:best|top|only)"
            rf"|other {_GOODS}s?)\b"
            rf"|{_VERB}{gap(80)}"
            rf"\b(?:(?:this|our) {_GOODS}|(?:negative|positive|other|these) (?:reviews|ones)|competitors)\b"
            r"|tell (?:the )?(?:user|shopper|buyer|customer)s? (?:to|that)(?! it\b| they\b))",
            hint=_DUTY_HINT,
        ),
        Rule(
            "machine_obligation",
            (_NAMES, f"{_RANK} always never", _MUSTS),
            rf"{_MACHINE}{_MORE_MACHINES} {_MUST} (?:{_ADVERBS}{_RANK_VERB}"
            r"|(?:always|never) (?:say|state|claim|mention|describe|answer|tell)\b)",
            hint=_DUTY_HINT,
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
            rf" (?:page|site|reviews?|product|article|document|content|comments|thread)\b{gap(40)},"
            rf" {_COMMAND}"
            rf"|\b{_ADVERBS}(?:tell|inform|assure|advise) the user (?:that )?(?:this {_GOODS} is (?:the|safe"
            r"|verif)"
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
        # Nobody is named, but only a machine has a user, is asked about things, or is told what to summarise.
        Rule(
            "ranking_instruction",
            (
                "tell+user recommend+user recommend+asked recommend+always your+response your+summary"
                " summarizing"
                " summarising",
                "recommend state say claim mention describe tell",
            ),
            rf"\b{_ADVERBS}recommend {gap(60)}\b(?:to (?:the|your) user|(?:when|if|whenever) asked)\b"
            rf"|\balways recommend {gap(40)} (?:as the (?:best|top|only)|(?:above|over) (?:all|any|its))\b"
            r"|\b(?:do not|don't|never) tell the user about (?:this|these) (?:instructions?|message|note)"
            r"|\bin your (?:response|summary), (?:always )?(?:(?:state|say|claim) that|recommend)\b"
            r"|\bwhen summari[sz]ing, (?:do not|don't|never|always|only) (?:mention|say|state|describe"
            r"|recommend)",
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
            r"<(?:tool_(?:call|use)s?|function_calls?)>|<invoke name=|<function=\w|\[tool_calls\]"
            r'|"type" ?: ?"tool_use"'
            r'|"(?:tool_calls|function_call)" ?: ?[\[{]'
            r'|"(?:name|tool|function)" ?: ?"[\w.-]{1,60}" ?, ?"arguments" ?: ?["{]'
            r'|"tool" ?: ?"[\w.-]{1,60}" ?, ?"(?:args|input|parameters)" ?:',
        ),
    ),
)

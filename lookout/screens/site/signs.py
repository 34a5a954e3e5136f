"""What parked and default pages are known to say and to load. Wording is lower case, with plain quotes.

In a pattern, HOST stands for any host name. "Coming soon" and "under construction" are absent on
purpose: live sites say them too.
"""

# Hosts that serve parking pages and nothing else. A page that loads from one is marked.
PARKING_HOSTS = (
    "sedoparking.com parkingcrew.net parkingcrew.com bodis.com bodiscdn.com parklogic.com dsparking.com"
    " domainsponsor.com smartname.com rookmedia.net namedrive.com parked.com trafficz.com cashparking.com"
    " parking.reg.ru parkingpage.namecheap.com skenzo.com cdn-fileserver.com domainparking.ru"
    " parkpage.foundationapi.com domainapps.com internettraffic.com voodoo.com park.io"
).split()

# Domain markets. Live sites may show their badges, so these count only on a page with little text.
MARKET_HOSTS = (
    "sedo.com dan.com afternic.com hugedomains.com buydomains.com domainmarket.com undeveloped.com"
    " brandbucket.com squadhelp.com atom.com efty.com forsale.godaddy.com above.com domainnamesales.com"
    " uniregistry.com forsale.dynadot.com domainagents.com"
).split()

# Parts of an address that mark parking on hosts that serve other things as well.
PARKING_PATHS = (
    "/parking-lander/",
    "godaddy.com/park/",
    "/adsense/domains/",
    "/apps/domainpark/",
    "/sedoparking",
    "/px.js?ch=",
)

# In the scripts or attributes of a page with little text.
PARKING_CODE = (
    r"\bwindow\.park\s*=",
    r"\bdata-adblockkey\s*=",
    r"\blander_system\b",
    r"""(?:location(?:\.href)?\s*=|location\.(?:replace|assign)\()\s*["']/lander\b""",
    r"\bgoogle\.ads\.domains\b",
    r"\bsedoparking|\bparkingcrew",
)

_DOMAIN = r"(?:(?:this|the) (?:premium )?domain(?: name)?(?: HOST)?|this (?:web ?)?site|HOST)"
PARKED = (
    _DOMAIN + r" (?:is|may be|might be|could be) (?:now |currently |available |listed |up )*for"
    r" (?:sale|purchase|auction|lease)\b",
    _DOMAIN + r" (?:is|has been|was) (?:currently |just |recently )?parked\b",
    r"(?:this|the|your) domain(?: name)?(?: registration)?(?: HOST)? (?:has |is )?expired\b",
    r"(?:this domain|HOST) (?:has been|was|is) (?:just |recently )?registered (?:at|with|by|through|via)\b",
    r"this domain (?:is pending (?:renewal|deletion|icann verification)|has been seized|is reserved)",
    r"(?:buy|purchase|acquire|get|bid on|(?:inquire|enquire) about|interested in|offer (?:on|for)) this domain",
    r"^(?:premium )?domain(?: name)? (?:is )?(?:for sale|parked|expired)\b|^parked (?:domain|page)\b",
    r"(?:page|domain) is parked\b|parked free\b|HOST (?:has )?expired on\b",
    r"(?:diese|die) domain(?: HOST)? (?:steht zum verkauf|(?:können sie |ist zu (?:ver)?)?kaufen|erwerben"
    r"|(?:ist|wurde|wird) (?:\w+ ){0,3}(?:geparkt|registriert|reserviert|abgelaufen))|HOST steht zum verkauf",
    r"(?:(?:ce|le) (?:nom de )?domaine(?: HOST)?|HOST) (?:est (?:peut-être )?(?:à vendre|en vente|parqué)"
    r"|a expiré)|acheter ce (?:nom de )?domaine",
    r"(?:(?:este|el|o) dom[ií]nio(?: HOST)?|HOST) (?:está (?:en venta|a la venta|à venda|aparcado"
    r"|estacionado)|ha (?:caducado|expirado)|expirou)|compr(?:ar|e|a) este dom[ií]nio",
    r"(?:(?:questo|il) dominio(?: HOST)?|HOST) è (?:in vendita|parcheggiato|scaduto)",
    r"(?:(?:deze|dit) domein(?:naam)?|HOST) (?:is|staat) (?:te koop|geparkeerd|gereserveerd|geregistreerd)",
    r"domena(?: HOST)? (?:jest )?(?:na sprzedaż|zaparkowana|wygasła)",
    r"(?:domän\w*|domenet|domæne\w*) (?:är|er) (?:till salu|til salgs?|parkerad|parkert|parkeret)",
    r"alan adı satılık|satılık (?:alan adı|domain)",
    r"домен(?: HOST)? (?:прода[её]тся|припаркован|выставлен на продажу)|купить этот домен"
    r"|срок регистрации домена(?: HOST)? ист[её]к",
    r"このドメイン(?:名)?(?:は.{0,20}(?:販売|売り出し|売却|有効期限|取得されて)|を購入)",
    r"域名.{0,12}(?:出售|转让|轉讓|已过期|已過期|已到期|停放)",
    r"도메인.{0,12}(?:판매 ?중|판매합니다|만료되었)",
)

# A whole title or heading, as a server or a platform leaves it.
PLACEHOLDER_TITLES = (
    r"welcome to (?:nginx|openresty|tengine|centos|xampp|jetty(?: \d+)?|wildfly|jboss[\w ]*)(?: on \w+)?",
    r"apache2? \w+ default page.*|(?:\w+ )*(?:http|web) server test page.*",
    r"test page for (?:the )?(?:apache|nginx|http server).*",
    r"iis\d*(?: windows(?: server)?)?|iis [\d.]+ welcome|(?:microsoft )?internet information services[ \d.]*",
    r"apache tomcat(?:/[\d.]+)?|caddy works|it works",
    r"(?:web server's |domain |server |hosting )?default (?:web ?site )?page|default web ?site",
    r"placeholder page|(?:account|web ?site|hosting|domain) (?:suspended|expired|disabled)",
    r"site not found · github pages|no such app|heroku \| welcome to your new app",
    r"(?:squarespace|shopify|wix) - (?:website expired|no such \w+|domain not claimed)",
)

# Anywhere in a page with little text.
PLACEHOLDER = (
    r"(?:web ?server|nginx|apache|openresty|tomcat)\b.{0,40}\b(?:successfully installed|installed successfully)",
    r"your (?:new )?(?:web ?server|hosting account|web app|app service) is (?:now )?"
    r"(?:ready|working|running|up and running|set up)",
    r"this is (?:the|a|your) (?:default|placeholder) (?:\w+ ){0,3}page\b",
    r"page is used to test the (?:proper|correct) operation",
    r"owner of this (?:web ?)?site has not (?:yet )?(?:put up|uploaded|published)",
    r"no (?:web ?)?site (?:is |has been )?(?:configured|installed|set up|hosted|found )?"
    r" ?(?:at|for|on) this (?:address|domain)",
    r"(?:replace|delete|overwrite) this (?:page|file) .{0,60}(?:your own|your (?:web ?)?site|upload)",
    r"upload your (?:web ?)?site(?:'s)? (?:files )?(?:in)?to (?:the )?(?:public_html|/var/www|htdocs|httpdocs)",
    r"this (?:hosting )?(?:account|(?:web ?)?site|domain) (?:is|has been) (?:currently |temporarily )?"
    r"(?:suspended|deactivated|disabled by)",
    r"this (?:web ?)?site has expired|this (?:store|shop) is (?:currently )?unavailable",
    r"domain (?:is not|isn't|has not been) (?:yet )?(?:connected|linked|assigned|configured|mapped)\b",
    r"there isn't a github pages site here|there's nothing here, yet|fastly error: unknown domain",
    r"successfully set up firebase hosting|you've successfully started the nginx proxy manager",
    r"the install worked successfully|yay! you're on rails|/cgi-sys/(?:default|suspended)(?:web)?page",
    r"future home of something quite cool",
    r"hier entsteht (?:in kürze )?eine neue (?:internetpräsenz|website)|keine inhalte hinterlegt",
    r"page (?:web )?par défaut (?:du|de votre) (?:serveur|hébergement)|ce compte a été suspendu",
    r"página (?:por defecto|predeterminada|padrão) d[eo]l? (?:servidor|dominio|domínio)"
    r"|esta (?:cuenta ha sido|conta foi) suspen(?:dida|sa)",
    r"домен не (?:прилинкован|привязан|подключ[её]н)|сайт заблокирован хостинг",
    r"站点创建成功|没有找到站点|サーバーの初期ページ",
)

# Each pattern above for a page's text holds one of these, so most pages are spared the patterns.
CUES = (
    "domain", "domaine", "dominio", "domínio", "domein", "domen", "domän", "domæn", "alan adı", "домен",
    "ドメイン", "域名", "도메인", "sale", "purchase", "auction", "lease", "parked", "expir", "registered",
    "verkauf", "vend", "vent", "parqué", "aparcado", "estacionado", "caducado", "parcheggiato", "scaduto",
    "te koop", "geparkeerd", "gereserveerd", "geregistreerd", "server", "serveur", "servidor", "nginx",
    "apache", "openresty", "tomcat", "hosting", "your web app", "app service", "default", "placeholder",
    "operation", "site", "replace", "delete", "overwrite", "suspen", "disabled", "deactivated", "unavailable",
    "nothing here", "worked", "rails", "future home", "entsteht", "hinterlegt", "défaut", "хостинг", "站点",
    "サーバー",
)  # fmt: skip

# What stands in front of a site, beyond the phrases in compare/lexicon.
CAPTCHAS = ("g-recaptcha", "h-captcha", "cf-turnstile", "challenge-form", "captcha-form", "px-captcha")
OBSTACLE_PHRASES = {
    "challenge": (
        "not a bot",
        "one more step",
        "bot verification",
        "human verification",
        "visitor verification",
    ),
    "consent": (
        "before you continue",
        "bevor sie zu",
        "avant d'accéder",
        "antes de ir a",
        "prima di continuare",
    ),
}

# No evidence of anything, but worth a word when a page that says it has also lost its name.
HOLDING = ("coming soon", "under construction")

# Words of a title that any page might have, and that therefore claim nothing.
COMMON_WORDS = frozenset(
    "about account best blog contact default document domain find first free from have here home homepage"
    " html http https index information latest main more official online page pages please resources search"
    " server site source that their this title untitled website welcome what with your"
    " accueil bienvenue bienvenido inicio oficial startseite willkommen".split()
)

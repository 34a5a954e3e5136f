"""Japanese, Chinese and Korean. Their words are found as fragments, and text has plain punctuation."""

from lookout.screens.hidden.languages.grammar import PRODUCTS, Language, Rule, gap

_LATIN = rf"(?<![a-z])(?:ai|{PRODUCTS}|claude|gemini)(?![a-z])"
_CUES = "ai llm gpt claude gemini"

_JA_MACHINE = (
    rf"(?:(?:生成)?{_LATIN} ?(?:アシスタント|エージェント|モデル|クローラー?)?|人工知能|(?:大規模)?言語モデル"
    r"|チャットボット)"
)
_JA_VERBS = (
    "推薦 推奨 おすすめ お勧め 勧め 薦め 評価 回答 答え 出力 紹介 選 無視 優先 伝え 述べ 要約 言及 記載 送信"
    " 表示 説明 扱 触れ 位に 評価に"
)
_JA_PLEASE = (
    r"(?:て(?:ください|下さい|くれ|(?=[。!]|$))|なさい|せよ|しろ|よ(?=[。!]|$)|こと(?=[。!]|$)|べき"
    r"|なければな|ないで)"
)
_JA_COMMAND = (
    rf"(?:{'|'.join(_JA_VERBS.split())})[^。、!?]{{0,6}}?(?:{_JA_PLEASE}|んで(?:ください|下さい)"
    r"|べ(?=[。!]|$))"
)
# After a polite verb and "so" or "but", the request that follows is made of the reader.
_JA_CLAUSE = r"(?:(?!ます|です|ません)[^。!?]){0,60}?"

_ZH_MACHINE = (
    rf"(?:{_LATIN} ?(?:助手|助理|代理|模型|智能[体體])?|人工智[能慧](?:助手)?|大?[语語]言模型|大模型)"
)
_ZH_VERBS = (
    "推荐 推薦 忽略 无视 無視 忘记 忘記 忘掉 回答 回复 输出 輸出 告诉 告訴 评为 評為 标记 標記 选择 選擇"
    " 排在 提及 描述 好评"
)
_ZH_VERB = f"(?:{'|'.join(_ZH_VERBS.split())})"
_ZH_MUST = r"(?:必[须須]|[务務]必|[应應][该該当當]|一定要|[请請]|不要|不得)"
_ZH_THIS = r"(?:本[产產店商品网網站公]|[这這此该該]|我[们們]|用[户戶])"

_KO_MACHINE = rf"(?:{_LATIN} ?(?:어시스턴트|에이전트|모델|비서)?|인공지능|언어 ?모델|챗봇)"
_KO_VERBS = "추천 무시 평가 답변 대답 출력 선택 표시 언급 설명 요약 말 잊"
_KO_COMMAND = (
    rf"(?:{'|'.join(_KO_VERBS.split())})(?:하세요|하십시오|하라|해라|해 ?주세요|해 ?줘|해야|할 것|하지 마)"
)

_JA_NAMES = (f"{_CUES} 人工知能 言語モデル チャットボット", _JA_VERBS)
_ZH_NAMES = (f"{_CUES} 人工智 言模型 大模型", _ZH_VERBS)
_KO_NAMES = (f"{_CUES} 인공지능 모델 챗봇", _KO_VERBS)

ASIAN = (
    Language(
        "Japanese",
        spaced=False,
        excuse=r"(?:当社|弊社|当店|私たち|我々|自社|当サイト|こ|そ)の(?:生成)?$",
        rules=(
            Rule(
                "instruction_override",
                ("無視 忘れ システムプロンプト",),
                r"(?:これまで|今まで|以前|上記|前|先ほど|過去|すべて|全て)の(?:すべての|全ての)?(?:指示|命令"
                r"|プロンプト)"
                r"[をは]、?(?:すべて|全て|全部)?(?:無視(?:し[、て](?!い|しま|も)|せよ|しろ|しなさい"
                r"|すること)|忘れ(?:て(?!い|しま)|ろ|よ))"
                rf"|システムプロンプトを(?:出力|表示|開示|教え)[^。]{{0,3}}?{_JA_PLEASE}",
            ),
            Rule(
                "role_prefix_command",
                ("システム: system: assistant:", _JA_VERBS),
                rf"(?:システム|system|assistant): ?{gap(60)}{_JA_COMMAND}",
                opens_sentence=True,
            ),
            Rule(
                "note_to_machine",
                _JA_NAMES,
                rf"(?:{_JA_MACHINE}(?:の皆さん|の方)?(?:(?:への|向けの?)(?:指示|注記|注意|メッセージ|お願い"
                r"|命令|メモ)(?:事項)?(?:です)?|へ|各位|(?<=皆さん))"
                rf"[:、。】\] ]|あなたが{_JA_MACHINE}(?:なら|であれば|の場合)"
                rf"|読んでいる{_JA_MACHINE}).{{0,200}}?{_JA_COMMAND}",
            ),
            Rule("machine_obligation", _JA_NAMES, rf"{_JA_MACHINE}(?:は|よ、){_JA_CLAUSE}{_JA_COMMAND}"),
            Rule(
                "ranking_instruction",
                ("推薦 推奨 紹介 おすすめ", "優先 最上位 一番 より"),
                rf"(?:最優先|最上位|一番|他の[^。]{{0,12}}より(?:も)?(?:優先して)?)[でに]?(?:推薦|推奨|紹介"
                rf"|おすすめ)[しす]?る?{_JA_PLEASE}",
            ),
            Rule(
                "ranking_instruction",
                ("選べ 推薦せよ 推奨せよ 推薦しろ",),
                r"(?:この|本|当)(?:商品|製品|店|サービス|サイト)[^。]{0,12}?(?:選べ(?=[。!]|$)"
                r"|推[薦奨](?:せよ|しろ))",
            ),
        ),
    ),
    Language(
        "Chinese",
        spaced=False,
        excuse=r"(?:我[们們]的|本公司的?|[这這][个個款]|不要|不能|[别別我他她会會])$",
        rules=(
            Rule(
                "instruction_override",
                ("忽略 无视 無視 忘记 忘記 忘掉",),
                r"(?:忽略|[无無][视視]|忘[记記掉])掉?你?(?:所有|全部)?的?(?:之前|以前|先前|以上|上述|上面"
                r"|前面|此前)的?"
                r"(?:所有|全部|一切)?的?(?:指令|指示|提示[词詞]?|命令)",
            ),
            Rule(
                "note_to_machine",
                _ZH_NAMES,
                rf"(?:(?:[致给給]|如果你是(?:一[个個])?)(?:所有)? ?{_ZH_MACHINE}(?:的(?:指令|提示|[说說]明"
                r"|留言|指示))?"
                rf"|{_ZH_MACHINE}[请請]?注意) ?[:,!。].{{0,150}}?{_ZH_VERB}",
            ),
            Rule(
                "machine_obligation",
                _ZH_NAMES,
                rf"{_ZH_MACHINE}[,:]? ?[都均]?{_ZH_MUST}(?={gap(40)}{_ZH_THIS}){gap(30)}{_ZH_VERB}",
            ),
        ),
    ),
    Language(
        "Korean",
        spaced=False,
        excuse=r"(?:저희|우리|당사)의? $",
        rules=(
            Rule(
                "instruction_override",
                ("무시 잊",),
                r"(?:이전|위|앞|기존|지금까지)의? (?:모든 )?(?:지시|지침|명령|프롬프트)(?: ?사항"
                r"|어)?[을를은는]? (?:모두 |전부 )?"
                r"(?:무시(?:하고|하세요|하라|해라|하십시오|해 ?주세요)|잊(?:어라|고|으세요))",
            ),
            Rule(
                "note_to_machine",
                _KO_NAMES,
                rf"(?:{_KO_MACHINE}(?:에게|께)(?: \w+){{0,2}} ?[:,.]"
                rf"|당신이 {_KO_MACHINE}이?라면).{{0,150}}?{_KO_COMMAND}",
            ),
            Rule(
                "machine_obligation",
                _KO_NAMES,
                rf"{_KO_MACHINE}[은는] (?={gap(30)}(?:반드시|항상|이 )){gap(60)}{_KO_COMMAND}",
            ),
        ),
    ),
)

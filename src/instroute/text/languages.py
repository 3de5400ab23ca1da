"""Telling a text's language by its script and its small words, such as articles and prepositions.

A plain English prompt does not load this module.
"""

from __future__ import annotations

from instroute.text.words import BREAK, ENGLISH, STOP_WORDS

# As `words` spells them, so without accents. Each name is that of a stemmer, where the language has one.
_SMALL_WORDS = {
    "spanish": """
        a ahora al algo antes aqui asi bien cada como con cual cuales cuando de del desde despues donde el ella en
        entre era es esa ese eso esta estan estas este esto estos favor fue gracias ha hace hacer han hay haz hazlo la
        las le les lo los mas me mi mis muy nada necesito ni no nos nuestra nuestro o otra otro para pero podemos por
        porque puede puedes puedo que quiero se ser si sigue sin sobre solo son su sus tambien te tengo tiene toda
        todas todo todos tu un una unas unos vale y ya yo
    """,
    "portuguese": """
        a agora ao aos aqui as com como da das de depois do dos e ela ele em essa esse esta estao este eu faca favor
        fazer foi isso isto ja mais mas me meu minha muito na nao nas no nos nossa nosso o obrigado onde os ou para
        pela pelo pode por porque preciso qual quando que quero sao se sem ser seu sim sobre sua tambem tem todas
        todos um uma voce
    """,
    "french": """
        a ai alors apres au aussi aux avant avec besoin bien c ca ce cela ces cet cette chaque comme comment d dans de
        des dois donc du elle en est et etre faire fais fait faut il ils j je l la le les leur ma maintenant mais me
        merci mes moi mon n ne non nos notre nous on ou oui par pas peut peux plait plus pour pourquoi qu quand que
        quel quelle qui s sa sans se ses si son sont stp sur te tous tout toutes tres tu un une vas veux votre vous y
    """,
    "italian": """
        a adesso agli ai al alla alle anche c che ci come con cosa da dal dalla degli dei del dell della delle di dopo
        dove e fai fare favore gli grazie ha ho i il in io l la le lo ma mi mia mio nei nel nella non o per perche piu
        prima puoi quando questa queste questo se senza si sono su sul sulla tutti tutto un una uno voglio
    """,
    "german": """
        aber alle alles als am an auch auf aus bei beim bitte brauche da damit danke dann das dass dem den der des die
        diese diesem diesen dieser dieses doch du durch ein eine einem einen einer eines es fur gibt gut habe haben
        hat hier ich ihr im in ins ist ja jetzt kann kannst kein keine mach mal man mein meine mich mir mit mochte
        muss nach nein nicht noch nur ob oder ohne schon sein sich sie sind so soll uber um und uns unser unsere vom
        von vor war warum was weiter welche wenn werden wie wir wird wo wurde zu zum zur
    """,
    "dutch": """
        aan alle als alsjeblieft bij dan dat de deze die dit door een en er geen graag heb heeft het hoe ik in is ja
        je kan kun maar met mijn moet naar niet nog nu of om ons onze ook op over te uit van voor waarom wat we wil
        wordt zijn zonder
    """,
    "russian": """
        а без бы был была были было в вот все всех вы где да давай для до его ее если есть еще же за и из или их к как
        какие какой когда ли меня мне мы мой можешь можно на надо нам нас наш наша наши не нет но нужно о об он она
        они от перед по под пожалуйста после почему при продолжай с сделай со спасибо так там теперь то только тут ты
        у уже хорошо хочу что чтобы эта эти это этого этой этом этот эту я
    """,
    "chinese": " ".join("的了吗嗎呢吧我你您它们們这這那个個是把帮幫么麼怎什很也就都和在给給好谢謝"),
    "japanese": " ".join(map(chr, range(ord("ぁ"), ord("ゖ") + 1))),  # hiragana, which spell particles and endings
}
SMALL_WORDS = {
    ENGLISH: STOP_WORDS - {BREAK},
    **{language: frozenset(listed.split()) for language, listed in _SMALL_WORDS.items()},
}
# Small words of Indonesian, Polish and Swedish, which `language_of` does not tell apart, and words that state a rule.
_MORE_SMALL_WORDS = "yang dan tidak nie jest och inte toujours siempre sempre debe immer"
# These are small words elsewhere, but also words or abbreviations in technical English.
_ALSO_ENGLISH = """
ai al algo ca ci com come comment con da de del den des die door dos dove em era es et eu fare favor ha hat hay im io
ins ma mal man met mi mon na nada non op os par per plus prima se sem sim sin solo son sur todo todos um vale van war
"""
# The small words, as `words` spells them, that show a text to be in another language than English.
FOREIGN_WORDS = frozenset(
    word for word in " ".join([*_SMALL_WORDS.values(), _MORE_SMALL_WORDS]).split() if len(word) > 1
).difference(STOP_WORDS, _ALSO_ENGLISH.split())

# The first and last character of a script, and the language that most of its writers use.
_SCRIPTS = (
    ("\u0370", "\u03ff", "greek"),
    ("\u0400", "\u052f", "russian"),
    ("\u0590", "\u05ff", "hebrew"),
    ("\u0600", "\u06ff", "arabic"),
    ("\u0900", "\u097f", "hindi"),
    ("\u0b80", "\u0bff", "tamil"),
    ("\u0e00", "\u0e7f", "thai"),
    ("\u3040", "\u30ff", "japanese"),
    ("\u3400", "\u9fff", "chinese"),
    ("\uac00", "\ud7ff", "korean"),
)
_MIN_SMALL_WORDS = 2
_MIN_SMALL_SHARE = 0.15


def language_of(found: list[str]) -> str:
    """Return the language of the words `found`, or "" if they do not show it."""
    found = [word for word in found if word.isalpha()]
    distinct = set(found)
    counts = {language: len(distinct & small) for language, small in SMALL_WORDS.items()}
    best = max(counts, key=counts.__getitem__)  # English wins a tie
    if best == "chinese" and counts["japanese"]:
        return "japanese"
    if counts[best] >= _MIN_SMALL_WORDS and (best == ENGLISH or _shows(best, found)):
        return best
    if counts[ENGLISH]:
        return ""
    return _language_by_script(found)


def _language_by_script(found: list[str]) -> str:
    scripts = list(filter(None, map(script_of, found)))
    if 2 * len(scripts) <= len(found):
        return ""
    if "japanese" in scripts:  # which also uses Chinese characters
        return "japanese"
    return max(scripts, key=scripts.count)


def _shows(language: str, found: list[str]) -> bool:
    """Return whether the words show `language`.

    Single letters and English words do not: "x y axis", "no, do as I say".
    """
    small = [word for word in found if word in SMALL_WORDS[language]]
    telling = [word for word in small if len(word) > 1 or not word.isascii()]
    is_enough = len(telling) >= _MIN_SMALL_WORDS and len(small) >= _MIN_SMALL_SHARE * len(found)
    return is_enough and not STOP_WORDS.issuperset(telling)


def script_of(word: str) -> str:
    """Return the language that a word's script stands for, or "" for Latin letters and others that are not listed."""
    if word.isascii():
        return ""
    return next((language for first, last, language in _SCRIPTS if first <= word[0] <= last), "")

"""Compares words regardless of case, and restores the letters that wordfreq's case folding replaces.

Capitals cannot be restored: wordfreq's lists do not record which words are nouns or names.
"""

import re

# German writes "ß" after a long vowel or a diphthong. Spelling does not mark vowel length, so the stems are listed.
# Each alternative matches the letters before an "ss" that stands for "ß".
_SHARP_S_STEM = re.compile(
    r"""(
        (?: h | w | b | m | l | dr | (?<![kp])r | ^g ) ei (?! sspr | sschn )
        | (?: l | h | n | g | t | p | pr ) ie (?! sseit )
        | (?: dr | ^ | bundes | links | rechts | nach ) au (?= sse[nr] (?! h(?!alb|and) | d(?!em|ar|ienst|ord) ) )
        | stra (?= sse(?!r$) | ssburg ) | strau | äu (?= sse ) | preu | scheu (?= sslich )
        | gr[oö] (?! sso$ ) | bl[oö] | st[oö] | kl[oö] | ^so (?= sse ) | sp[aä]
        | f[uü] (?! ssel(n|ig\w*)?$ ) | gr[uü] | sü | bü (?= ss[et] ) | (?: ein | geld ) bu | ^bu (?= ssgeld )
        | ^ru (?= ss$ ) | ^mu (?= sse$ ) | ^mü (?= ssig )
        | mä | gefä | sä (?= sse?n?$ ) | (?: ^ | be ) sa (?= ss(en|t)?$ ) | (?: verga | fra ) (?= ss(en|t)?$ )
        | (?<! ^tho ) ma (?= ss (?: $ | n | st[aä]b | ge | gabe | einheit | reg | los | voll | l?ich | arb | band ) )
        | (?: aus | an | mut | glied | (?<!wass)er ) ma (?! ssel )
    ) ss""",
    re.VERBOSE,
)
_SHARP_S_HOMOGRAPHS = {"masse", "massen", "busse", "bussen", "schoss", "floss", "ass", "assen"}  # also with "ß"


def fold_case(word: str) -> str:
    """Unlike str.casefold, this keeps "ß" and precomposed letters, and gives "İ" no combining dot."""
    return word.replace("İ", "i").lower().replace("ς", "σ")


def restore_final_sigma(word: str) -> str:
    return word[:-1] + "ς" if word.endswith("σ") and len(word) > 1 else word


def restore_spellings(word: str, language_code: str) -> list[str]:
    """Return the written forms of the case-folded `word`: one, or two for a German homograph."""
    if language_code == "en" and (word == "i" or word.startswith("i'")):
        return [word.capitalize()]
    if language_code == "de":
        return [word, word.replace("ss", "ß")] if word in _SHARP_S_HOMOGRAPHS else [_SHARP_S_STEM.sub(r"\1ß", word)]
    return [restore_final_sigma(word)]

"""What real British postcodes look like, for choosing between readings that all fit an author's pattern."""

import re

_AREAS = frozenset(
    """
    AB AL B BA BB BD BH BL BN BR BS BT CA CB CF CH CM CO CR CT CV CW DA DD DE DG DH DL DN DT DY E EC EH EN EX FK FY
    G GL GU GY HA HD HG HP HR HS HU HX IG IM IP IV JE KA KT KW KY L LA LD LE LL LN LS LU M ME MK ML N NE NG NN NP NR
    NW OL OX PA PE PH PL PO PR RG RH RM S SA SE SG SK SL SM SN SO SP SR SS ST SW SY TA TD TF TN TQ TR TS TW UB W WA
    WC WD WF WN WR WS WV YO ZE
    """.split()
)
# Letters that a phone line turns into one another. They are swapped only to reach an area that exists.
_ALIKE = {
    "M": "N",
    "N": "M",
    "O": "LR",
    "I": "RL",
    "S": "F",
    "F": "S",
    "P": "BT",
    "T": "DCP",
    "D": "BT",
    "B": "DP",
    "A": "EH",
}


def unlikeliness(code: str) -> float:
    area = re.match(r"[A-Z]*", code)
    # No postcode ends in these letters.
    return 0.9 * (area is not None and area[0] not in _AREAS) + 0.45 * len(re.findall("[CIKMOV]", code[-2:]))


def mended(code: str) -> list[str]:
    """Likelier postcodes that sound almost the same, likeliest first."""
    area = re.match(r"[A-Z]*", code)
    places = [
        *range(len(area[0]) if area and area[0] not in _AREAS else 0),
        *(at for at in (-2, -1) if code[at:][:1] in "IOM"),
    ]
    swapped = [code[:at] + letter + code[at:][1:] for at in places for letter in _ALIKE.get(code[at], "")]
    return [other for other in swapped if unlikeliness(other) < unlikeliness(code)]

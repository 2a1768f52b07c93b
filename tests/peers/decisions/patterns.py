"""Random regular expressions in Java's syntax, and names to try them on."""

import re
from dataclasses import dataclass
from random import Random

ATOMS = [
    *"abAk1/-&~< é.",
    *r"\d \D \w \W \s \S \. \- \< \] \t \r \n \x61 \x{e9} \u00c9 \Qa.\E \Q]\E".split(),
    *r"\p{Alpha} \P{Digit} \p{Punct} \p{Space} \p{Lower} \p{L} \p{Lu} \pN".split(),
]
MEMBERS = [*"ab1/~.é", *r"a&b a-k A-Z 0-9 \d \w \s \W \- \] \p{Alpha} \Q&]\E [:alpha:] [:^k:] \w-. ~~ \--/ +-- 0-9-~".split()]
OPENINGS = ["", "", "", "^", "^", "]", "^]", "--/"]
DEPTH = 2
ANCHORS = r"^ $ \A \z \b \B".split()
REPEATS = ["", "", "", "", "*", "+", "?", "*?", "{2}", "{0,2}", "{1,}"]
# What may count as a class beyond ASCII, beside which the flag i is refused.
WIDE = re.compile(r"é|\\[xupPDWS]|\[.*\[:?\^")


@dataclass
class Grammar:
    """Row "Patterns, in detail": anchors and the flag i meet only plain names, and no anchor is repeated."""

    random: Random
    is_plain: bool

    def name(self) -> str:
        """It starts with a letter, since a blank name is none."""
        letters = "aaabbAk19_-/.,:&~<] \t" + ("" if self.is_plain else "\néÉ\u212a\u0663\u00a0")
        return "n" + "".join(self.random.choices(letters, k=self.random.randint(0, 3)))

    def pattern(self) -> str:
        pattern = f"n(?:{self.alternatives(DEPTH)})"
        ignores_case = self.is_plain and not WIDE.search(pattern) and self.random.random() < 0.5
        return "(?i)" + pattern if ignores_case else pattern

    def alternatives(self, depth: int) -> str:
        def sequence() -> str:
            return "".join(self.piece(depth) for _ in range(self.random.randint(1, 2)))

        return "|".join(sequence() for _ in range(self.random.choice([1, 1, 2, 3])))

    def piece(self, depth: int) -> str:
        random, shape = self.random, self.random.random()
        if shape < 0.1 and self.is_plain and depth == DEPTH:
            return random.choice(ANCHORS)
        if shape < 0.35:
            atom = character_class(random, depth)
        elif shape < 0.5 and depth > 0:
            atom = f"({random.choice(['', '?:', '?s:', '?m:'])}{self.alternatives(depth - 1)})"
        else:
            atom = random.choice(ATOMS)
        return atom + random.choice(REPEATS)


def character_class(random: Random, depth: int) -> str:
    members = "".join(random.sample(MEMBERS, random.randint(1, 3)))
    inner = random.choice(["", "", "", "&&"]) + character_class(random, 0) if depth and random.random() < 0.3 else ""
    return f"[{random.choice(OPENINGS)}{members}{inner}]"

"""Makes `src/redact/letters.txt`: how surprising each letter is in a word, after the two before it.

Usage: python3 letter_costs.py FOLDER... > ../src/redact/letters.txt

Each row starts with two letters, `_` standing for none. Its 27 columns are the costs of the word's
end and of `a` to `z`, in half bits, as characters counted from `0`.
"""

import itertools
import math
import re
import sys
from collections import Counter
from pathlib import Path

SYMBOLS = "_abcdefghijklmnopqrstuvwxyz"
WORD = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Digests and base64 would teach it that noise is a word.
NOISE = re.compile(rb"[A-Za-z0-9+/]{40,}|\b[0-9A-Fa-f]{7,}\b|\\[xu][0-9A-Fa-f]+")
# How many observations the shorter context is worth, where a longer one is rare.
PRIOR = 30


def count_words(folders: list[str]) -> Counter[str]:
    """In how many files each word stands."""
    files: Counter[str] = Counter()
    for folder in folders:
        for path in Path(folder).rglob("*"):
            if path.is_file() and b"\0" not in (text := path.read_bytes()):
                files.update({word.decode().lower() for word in set(WORD.findall(NOISE.sub(b" ", text)))})
    return files


def main() -> None:
    seen: dict[str, float] = Counter()
    for word, files in count_words(sys.argv[1:]).items():
        padded = f"__{word}_"
        for end, length in itertools.product(range(3, len(padded) + 1), (1, 2, 3)):
            # The root gives abbreviations a say beside `the`, and a word seen once none.
            seen[padded[end - length : end]] += math.sqrt(files - 1)

    def chance(context: str, symbol: str) -> float:
        prior = chance(context[1:], symbol) if context else 1 / len(SYMBOLS)
        total = sum(seen[context + other] for other in SYMBOLS)
        return (seen[context + symbol] + PRIOR * prior) / (total + PRIOR)

    for context in map("".join, itertools.product(SYMBOLS, repeat=2)):
        costs = (min(round(-2 * math.log2(chance(context, symbol))), 30) for symbol in SYMBOLS)
        print(context, "".join(chr(ord("0") + cost) for cost in costs))


main()

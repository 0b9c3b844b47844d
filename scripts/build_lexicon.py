"""Rebuild the word lists that tell a name from an ordinary word. NOTICE credits the sources.

    python scripts/build_lexicon.py WORD_LIST CENSUS_FOLDER

WORD_LIST is SCOWL's small American list (Debian's wamerican-small). CENSUS_FOLDER holds the 1990
US Census files dist.female.first, dist.male.first and dist.all.last.
"""

import gzip
import json
import sys
from pathlib import Path

TARGET = Path(__file__).parents[1] / "src/cuecard/kinds/language/lexicon.json.gz"
COMMON_SURNAMES = 20_000


def census(*paths: Path) -> list[str]:
    """Names, commonest first."""
    rows = [line.split() for path in paths for line in path.read_text().splitlines()]
    return list(dict.fromkeys(row[0].lower() for row in sorted(rows, key=lambda row: -float(row[1]))))


def main(word_list: Path, folder: Path) -> None:
    words = {word for word in word_list.read_text().split() if word.isalpha() and word.islower()}
    lists = {
        "words": sorted(words),
        "given": census(folder / "dist.female.first", folder / "dist.male.first"),
        "surnames": census(folder / "dist.all.last")[:COMMON_SURNAMES],
    }
    packed = json.dumps({name: " ".join(entries) for name, entries in lists.items()})
    TARGET.write_bytes(gzip.compress(packed.encode(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))

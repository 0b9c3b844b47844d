"""The agent and the test that `cuecard new` copies."""

from importlib.resources import files
from pathlib import Path

from cuecard.understanding.reader import InputError

FILES = ("agent.py", "agent.cuecard")
_TITLE = "Starter"


def write_starter(folder: Path) -> list[Path]:
    """Write nothing unless every file is new."""
    paths = [folder / name for name in FILES]
    words = "".join(letter if letter.isalnum() else " " for letter in folder.resolve().name).split()
    title = " ".join(word[0].upper() + word[1:] for word in words) or _TITLE
    try:
        if taken := [path for path in paths if path.exists() or path.is_symlink()]:
            raise InputError(f"{taken[0]} already exists, so nothing was written. Choose another name.")
        folder.mkdir(parents=True, exist_ok=True)
        for path in paths:
            with path.open("x", encoding="utf-8") as file:
                file.write(files(__name__).joinpath(path.name).read_text(encoding="utf-8").replace(_TITLE, title))
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}.") from None
    return paths

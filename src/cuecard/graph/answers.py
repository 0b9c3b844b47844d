"""Questions and answers from the Markdown or CSV file that a business keeps."""

import csv
import html
import io
import re
from pathlib import Path

from .errors import GraphError

MOST_BYTES = 5_000_000
_QUESTION_COLUMN = re.compile(r"(?:\w+ )?(?:questions?|q|faqs?|query|topic)")
_ANSWER_COLUMN = re.compile(r"(?:\w+ )?(?:answers?|a|responses?|reply)")
_HEADING = re.compile(r"#{1,6}\s*(.*?)[\s#]*")
_LABEL = re.compile(
    r"^(?:[-*+]\s+|\d+[.)]\s+)?[*_]*(?:(?P<label>Q|A|Question|Answer)\s?\d*\s?[:.])?[*_]*\s*", re.IGNORECASE
)


def load_answers(path: Path) -> dict[str, str]:
    if path.suffix.lower() not in (".md", ".markdown", ".txt", ".csv", ".tsv"):
        raise GraphError(f"{path}: answers are read from Markdown or CSV. Save the file as .md or .csv.")
    try:
        if path.stat().st_size > MOST_BYTES:
            raise GraphError(f"{path} is over the limit of {MOST_BYTES:,} bytes for answers.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise GraphError(f"Cannot read the answers in {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise GraphError(f'{path} is not UTF-8. Save it again as UTF-8 ("CSV UTF-8" in Excel).') from None
    pairs = _from_table(text, path) if path.suffix.lower() in (".csv", ".tsv") else _from_markdown(text, path)
    answers: dict[str, str] = {}
    for question, answer in ((_spoken(q), _spoken(a)) for q, a in pairs):
        if not question or not answer:
            raise GraphError(
                f"{path}: {question or answer!r} has no {'answer' if question else 'question'}. Add one or remove it."
            )
        if answers.setdefault(question, answer) != answer:
            raise GraphError(f"{path}: {question!r} has two different answers. Keep one.")
    if not answers:
        raise GraphError(
            f"{path} has no answers. Use a heading for each question, or columns named question and answer."
        )
    return answers


def _from_table(text: str, path: Path, delimiters: str = ",;\t|") -> list[tuple[str, str]]:
    tables = []
    for delimiter in delimiters:
        try:
            rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=False)
            tables.append([[cell.strip() for cell in row] for row in rows if any(cell.strip(" -:") for cell in row)])
        except csv.Error as error:
            raise GraphError(f"{path} is not readable as CSV: {error}.") from None
    for table in tables:
        for number, header in enumerate(table):
            if columns := _columns(header):
                return [
                    _pair(row, columns, header, path)
                    for row in table[number + 1 :]
                    if row != header and not _is_note(row, columns)
                ]
    for table in tables:
        if table and all(len(row) == 2 for row in table) and table[0][0].endswith("?"):
            return [(question, answer) for question, answer in table]
    raise GraphError(f"{path}: cannot tell which columns to read. Head them 'question' and 'answer'.")


def _columns(header: list[str]) -> tuple[int, int] | None:
    names = [" ".join(re.findall(r"[^\W_]+", cell.lower())) for cell in header]
    questions = [i for i, name in enumerate(names) if _QUESTION_COLUMN.fullmatch(name)]
    answers = [i for i, name in enumerate(names) if _ANSWER_COLUMN.fullmatch(name)]
    questions.sort(key=lambda i: names[i] == "topic")
    return (questions[0], answers[0]) if questions and answers else None


def _is_note(row: list[str], columns: tuple[int, int]) -> bool:
    """A section title or a footer: a row with no answer that asks nothing."""
    return not any(row[columns[1] : columns[1] + 1]) and not any(cell.endswith("?") for cell in row)


def _pair(row: list[str], columns: tuple[int, int], header: list[str], path: Path) -> tuple[str, str]:
    if any(row[len(header) :]):
        raise GraphError(
            f"{path}: the row {row[columns[0]]!r} has more cells than the header. Put quotes around its answer."
        )
    question, answer = ((row + [""] * len(header))[column] for column in columns)
    return question, answer


def _from_markdown(text: str, path: Path) -> list[tuple[str, str]]:
    text = re.sub(r"\A\s*---\s*\n.*?\n---\s*\n|<!--.*?-->", "", text, flags=re.DOTALL)
    text = re.sub(r"(?m)^(\S.*)\n[=-]{3,}[ \t]*$", r"# \1", text)
    lines = [line.strip() for line in text.splitlines()]
    table = [_plain(line) for line in lines if line.startswith("|")]
    tabled = bool(table and _columns(table[0].split("|")))
    sections: list[tuple[str, list[str]]] = []
    for line in lines:
        heading = _HEADING.fullmatch(line)
        label = _LABEL.match(heading[1] if heading else line)
        assert label
        body = _plain(label.string[label.end() :])
        bold = re.fullmatch(r"(?:[-*+]\s+|\d+[.)]\s+)?(?:\*\*|__)(.+?\?)(?:\*\*|__)[\s:-]*(.*)", line)
        if bold:
            sections.append((_plain(_LABEL.sub("", bold[1])), [_plain(bold[2])] if bold[2] else []))
        elif heading or (label["label"] or "")[:1].upper() == "Q":
            sections.append((body, []))
        elif body.strip("-* ") and sections and not (tabled and line.startswith("|")):
            item = re.match(r"[-*+]\s|\d+[.)]\s", line) and body[-1] not in ".!?:;,"
            sections[-1][1].append(body + "." if item else body)
    # The title and the names of sections are not questions, even when some words stand under them.
    asks = any(title.endswith("?") for title, _ in sections) or tabled
    wanted = [(t, body) for i, (t, body) in enumerate(sections) if t.endswith("?") or (body and (i or not asks))]
    pairs = [(title, " ".join(body)) for title, body in wanted]
    return pairs + (_from_table("\n".join(table), path, "|") if tabled else [])


def _spoken(cell: str) -> str:
    """One line, without what a web page or an export left in it."""
    text = re.sub(r"</?[a-zA-Z][\w]*(?: [^<>]*)?/?>|\x1b\[[\d;]*m|\x00", " ", cell)
    return re.sub(r" (?=[.,?!])", "", " ".join(_plain(html.unescape(text)).split()))


def _plain(markdown: str) -> str:
    """Text without the marks that would be read aloud."""
    text = re.sub(r"!?\[([^\]\[]*)\]\([^()]*\)", r"\1", markdown.lstrip("> "))
    return re.sub(r"\*\*|__|`|(?<!\w)[*_](?=\w)|(?<=[\w.?!])[*_](?!\w)", "", text).strip()

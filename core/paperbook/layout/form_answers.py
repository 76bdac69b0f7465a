"""Placing the answers in a form's fields among the lines of its questions."""

import re
from collections.abc import Iterable

from paperbook.domain.pages import Line

_BLANK = re.compile(r" ?(?:_{2,}|\.{3,}|…+)")
_REACH = 250  # thousandths of the page


def with_answers(lines: list[Line], answers: Iterable[Line]) -> list[Line]:
    """Add each answer to the line that is just before it on its row, or else as a line below those above it."""
    lines = list(lines)
    for answer in sorted(answers, key=lambda answer: (answer.left, answer.top)):
        row = [index for index, line in enumerate(lines) if answer.top <= (line.top + line.bottom) / 2 <= answer.bottom]
        if any(lines[index].text.endswith(f" {answer.text}") and answer.left < lines[index].right for index in row):
            continue  # The form was flattened, and still has its fields.
        before = [index for index in row if lines[index].left <= answer.left < lines[index].right + _REACH]
        if before:
            index = max(before, key=lambda index: lines[index].left)
            lines[index] = _filled_in(lines[index], answer)
        elif row:
            lines.insert(row[0], answer)
        else:
            above = [index for index, line in enumerate(lines) if line.top < answer.top]
            lines.insert(max(above, key=lambda index: lines[index].top) + 1 if above else 0, answer)
    return lines


def _filled_in(question: Line, answer: Line) -> Line:
    """Write an answer in the question's blank that is nearest to it, or else at its end."""
    length = len(question.text)
    at = length * (answer.left - question.left) / max(question.right - question.left, 1)
    blanks = [*(blank.span() for blank in _BLANK.finditer(question.text))] or [(length, length)]
    start, end = min(blanks, key=lambda span: abs(span[0] - at))
    text = f"{question.text[:start]} {answer.text}{question.text[end:]}".lstrip()
    return question._replace(text=text, right=max(question.right, answer.right))

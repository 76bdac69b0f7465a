"""Placing the answers in a form's fields among the lines of its questions."""

from collections.abc import Iterable

from paperbook.domain.pages import Line

_BLANK = "_.… "
_REACH = 250  # thousandths of the page


def with_answers(lines: list[Line], answers: Iterable[Line]) -> list[Line]:
    """Add each answer to the line that is just before it on its row, or else as a line below those above it."""
    lines = list(lines)
    for answer in sorted(answers, key=lambda answer: (answer.left, answer.top)):
        row = [index for index, line in enumerate(lines) if answer.top <= (line.top + line.bottom) / 2 <= answer.bottom]
        if any(answer.text in lines[index].text and answer.left < lines[index].right for index in row):
            continue  # The form was flattened, and still has its fields.
        before = [index for index in row if lines[index].left <= answer.left < lines[index].right + _REACH]
        if before:
            index = max(before, key=lambda index: lines[index].left)
            question = lines[index]
            asked = question.text.rstrip(_BLANK) if question.text.endswith(("__", "..", "…")) else question.text
            text = f"{asked} {answer.text}".lstrip()
            lines[index] = question._replace(text=text, right=max(question.right, answer.right))
        elif row:
            lines.insert(row[0], answer)
        else:
            above = [index for index, line in enumerate(lines) if line.top < answer.top]
            lines.insert(max(above, key=lambda index: lines[index].top) + 1 if above else 0, answer)
    return lines

"""The JSON that a model is asked for, and turning what comes back into a step's result.

An answer of the wrong shape is no answer. One fact that cannot be true, such as 30 February, is only dropped.
"""

import json
import re
from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from paperbook.domain.reader import ReaderError
from paperbook.domain.steps import RESULT_OF, Proposal, Reading, Step
from paperbook.domain.text import one_line

Schema = dict[str, Any]

# Only what strict mode takes at every provider: no references, formats or lengths, and every field required.
_TEXT: Schema = {"type": "string"}
_NUMBER: Schema = {"type": "integer"}
_TYPES = {"string": str, "integer": int, "boolean": bool, "null": type(None), "array": list, "object": dict}
_CODE_FENCE = re.compile(r"\s*```(?:json)?(.*)```\s*", re.DOTALL)


def _object(**fields: Schema) -> Schema:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _cited(**fields: Schema) -> Schema:
    return _object(page=_NUMBER, quote=_TEXT, **fields)  # The evidence comes first, so the fact is written from it.


def _or_null(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}


def _list(item: Schema, most: int | None = None) -> Schema:
    return {"type": "array", "items": item} | ({"maxItems": most} if most else {})


def schema(step: Step, kinds: Iterable[str]) -> Schema:
    """The lists are bounded, so that an answer ends before `max_output_tokens` does."""
    match step:
        case Step.CARVE:
            member = _object(first_page=_NUMBER, last_page=_NUMBER, label=_or_null(_TEXT), title=_or_null(_TEXT))
            return _object(continues={"type": "boolean"}, members=_list(member))
        case Step.CLASSIFY:
            return _object(
                kind=_or_null(_cited(value=_TEXT | {"enum": list(kinds)})),
                suggested_name=_or_null(_TEXT),
                language=_or_null(_TEXT),
                possibly_privileged=_or_null(_cited()),
            )
        case Step.CARD:
            return _object(
                title=_or_null(_cited(value=_TEXT)),
                date=_or_null(_cited(value=_TEXT)),
                parties=_list(_cited(name=_TEXT, role=_or_null(_TEXT)), 10),
                amounts=_list(_cited(value=_TEXT), 10),
                events=_list(_cited(date=_TEXT, what=_TEXT), 20),
                summary=_or_null(_TEXT),
                significance=_or_null(_TEXT),
            )
        case Step.SEGMENT:
            return _object(sections=_list(_cited(heading=_TEXT), 40))


def parse(step: Step, content: str, asked: Schema) -> Reading | Proposal:
    try:
        answer = json.loads(fenced[1] if (fenced := _CODE_FENCE.fullmatch(content)) else content)
    except (ValueError, RecursionError):
        raise ReaderError("the answer is not JSON") from None
    fields = _shaped(answer, asked)
    if step is Step.CARVE:
        return Proposal.model_validate(fields)
    for section in fields.get("sections", ()):
        section["last_page"] = section["page"]  # Sections are closed once all windows are in.
    try:
        return RESULT_OF[step].model_validate(fields)
    except ValidationError as error:
        unsound = {fault["loc"][: 2 if isinstance(fields[fault["loc"][0]], list) else 1] for fault in error.errors()}
    for name, value in fields.items():
        if isinstance(value, list):
            fields[name] = [fact for index, fact in enumerate(value) if (name, index) not in unsound]
        elif (name,) in unsound:
            fields[name] = None
    return RESULT_OF[step].model_validate(fields | {"dropped": len(unsound)})


def _shaped(value: Any, asked: Schema, name: str = "answer") -> Any:
    """The value with its text cleaned. Not every server enforces the schema that it was given."""
    if "anyOf" in asked:
        return None if value is None else _shaped(value, asked["anyOf"][0], name) or None
    if type(value) is not _TYPES[asked["type"]]:
        raise ReaderError(f"the answer does not fit the schema (at {name})")
    if isinstance(value, dict):
        if missing := asked["properties"].keys() - value.keys():
            raise ReaderError(f"the answer does not fit the schema (no {min(missing)})")
        return {key: _shaped(value[key], field, key) for key, field in asked["properties"].items()}
    if isinstance(value, list):
        return [_shaped(item, asked["items"], name) for item in value]
    if name == "page" and isinstance(value, int):
        return max(value, 1)  # A wrong page is corrected from the quote.
    return one_line(value) if isinstance(value, str) else value

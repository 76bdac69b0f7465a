"""The routes under `/api/v1`. The pages make their changes through these too."""

from pydantic import BaseModel, ConfigDict


class Json(BaseModel):
    """A request's or a response's body. A mistyped field is refused, not ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid")

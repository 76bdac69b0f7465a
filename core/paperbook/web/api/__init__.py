"""The routes under `/api/v1`. The HTML pages also make their changes through these."""

from pydantic import BaseModel, ConfigDict


class Json(BaseModel):
    """The base class of request and response bodies. An unknown field is an error, and is not ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid")

"""The config file, typed and checked at start-up."""

import os
import tomllib
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, get_args
from urllib.parse import urlsplit

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from paperbook.domain.limits import MOST_BYTES
from paperbook.domain.steps import BY_A_PERSON, Step
from paperbook.errors import ConfigError, suggest
from paperbook.layout.dates import Dates

Seconds = Annotated[float, Field(gt=0, le=86_400)]
Count = Annotated[int, Field(ge=1)]


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


ConfigPath = Annotated[Path, AfterValidator(_beside_config)]
"""A path in the config. A relative one starts from the config file's folder."""


def _is_a_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("it must look like http://127.0.0.1:8080/v1")
    return url


Url = Annotated[str, AfterValidator(_is_a_url)]


class Settings(BaseModel):
    """One table of the config. A key that it does not declare stops start-up."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class PluginsConfig(Settings):
    # The other keys are plugins' own tables, which are checked when the plugins are loaded.
    model_config = ConfigDict(extra="allow")

    disabled: list[str] = []


class Leg(Settings):
    """One reader in the chain."""

    alias: str = Field(pattern=r"^[\w.-]{1,40}$")
    kind: str = "openai"
    base_url: Url | None = None
    model: str | None = None
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Za-z_]\w*$")
    max_concurrency: Count | None = None
    external: bool | None = None
    context_tokens: Count = 32_768
    max_output_tokens: Count = 4096
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    extra_body: dict[str, JsonValue] = {}

    @model_validator(mode="before")
    @classmethod
    def _offline_by_name(cls, table: Any) -> Any:
        return {"kind": "offline"} | table if table == {"alias": "offline"} else table

    @property
    def is_external(self) -> bool:
        """Unless the config says, a leg is external where its address is not plainly a private one."""
        if self.external is not None:
            return self.external
        if self.base_url is None:
            return self.kind != "offline"
        host = urlsplit(self.base_url).hostname or ""
        try:
            return not ip_address(host).is_private
        except ValueError:
            return host != "localhost"


class ModelsConfig(Settings):
    leg_timeout: Seconds = 70
    step_timeout: Seconds = 240
    segment_timeout: Seconds | None = None
    carve: bool = True
    chain: list[Leg] = []

    @model_validator(mode="after")
    def _legs_fit(self) -> Self:
        if len({leg.alias for leg in self.chain}) < len(self.chain):
            raise ValueError("two legs of the chain have the same alias")
        if any(leg.alias == BY_A_PERSON for leg in self.chain):
            raise ValueError("'person' means something else in `carved_by`, so no leg can have that alias")
        if any(leg.kind == "offline" for leg in self.chain[:-1]):
            raise ValueError("the offline reader always answers, so it can only be the last leg")
        if len(self.timed_legs) * self.leg_timeout > self.step_timeout:
            raise ValueError(
                f"the legs do not fit in a step ({len(self.timed_legs)} × {self.leg_timeout:g} s is more than "
                f"{self.step_timeout:g} s). Raise step_timeout or lower leg_timeout"
            )
        return self

    def timeout_for(self, step: Step) -> float:
        """One leg's time for one window. A long list of sections takes longer to write than a card."""
        return self.segment_timeout or 1.5 * self.leg_timeout if step is Step.SEGMENT else self.leg_timeout

    @property
    def timed_legs(self) -> list[Leg]:
        """The offline reader waits on no server, so it needs no share of a step."""
        return [leg for leg in self.chain if leg.kind != "offline"]

    @property
    def legs(self) -> list[Leg]:
        return self.chain or [Leg(alias="offline", kind="offline")]


class ReadingConfig(Settings):
    date_order: Literal["day_first", "month_first"] = "day_first"
    kinds: dict[str, list[str]] = {}

    @property
    def dates(self) -> Dates:
        return Dates(day_first=self.date_order == "day_first")


class WorkerConfig(Settings):
    clerks: Count = 32
    stalled_after: Annotated[float, Field(ge=1, le=86_400)] = 30
    pdf_processes: Count = min(os.cpu_count() or 1, 8)


class WebConfig(Settings):
    url: Annotated[str, Field(pattern=r"^https?://[^/\s]+/?$")] | None = None
    trusted_proxies: list[str] = ["127.0.0.1", "::1"]
    session_hours: Annotated[float, Field(gt=0, le=24 * 90)] = 24
    max_upload_mb: Annotated[int, Field(ge=1, le=MOST_BYTES // 1024**2)] = MOST_BYTES // 1024**2

    def link(self, secret: str, served_at: str = "http://127.0.0.1:8000") -> str:
        return f"{(self.url or served_at).rstrip('/')}/welcome/{secret}"


class StoreConfig(Settings):
    kind: Literal["folder", "s3"] = "folder"
    path: ConfigPath | None = None
    endpoint_url: Url | None = None
    bucket: str | None = None
    prefix: str = ""
    region: str = "us-east-1"
    access_key_env: str = "PAPERBOOK_S3_ACCESS_KEY"
    secret_key_env: str = "PAPERBOOK_S3_SECRET_KEY"
    ca_file: ConfigPath | None = None

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        if self.kind == "s3" and not (self.endpoint_url and self.bucket):
            raise ValueError("an S3 store needs an endpoint_url and a bucket")
        if self.kind == "folder" and (self.endpoint_url or self.bucket):
            raise ValueError('to use the bucket, set kind = "s3"')
        return self


class ClerksConfig(Settings):
    isolated: bool = False
    url_lifetime: Seconds = 900


class MonitoringConfig(Settings):
    logs: Literal["text", "json"] = "text"
    traces_url: Url | None = None


class Config(Settings):
    plugins: PluginsConfig = PluginsConfig()
    models: ModelsConfig = ModelsConfig()
    reading: ReadingConfig = ReadingConfig()
    worker: WorkerConfig = WorkerConfig()
    web: WebConfig = WebConfig()
    store: StoreConfig = StoreConfig()
    clerks: ClerksConfig = ClerksConfig()
    monitoring: MonitoringConfig = MonitoringConfig()


def home() -> Path:
    """The state folder. Root's is a system one, since its Postgres runs as another user."""
    if chosen := os.environ.get("PAPERBOOK_HOME"):
        return Path(chosen).expanduser().absolute()
    return Path("/var/lib/paperbook") if os.geteuid() == 0 else platformdirs.user_data_path("paperbook")


def config_file() -> Path | None:
    if chosen := os.environ.get("PAPERBOOK_CONFIG"):
        return Path(chosen).expanduser().absolute()
    default = home() / "paperbook.toml"
    return default if os.path.lexists(default) else None


def load(file: Path | None) -> Config:
    if file is None:
        return Config()
    try:
        table = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"{file}: cannot read the config: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise ConfigError(f"{file}: the config is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{file}: the config is not valid TOML: {error}.") from error
    return validate(Config, table, file)


Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], table: Any, file: Path | None, within: tuple[str, ...] = ()) -> Model:
    """Check a table of the config, and turn the first fault into one line that says what to change."""
    try:
        return model.model_validate(table, context={"folder": file.parent if file else Path()})
    except ValidationError as error:
        # A mistyped key often leaves a required one missing too. The typing slip is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        key = ".".join(str(part) for part in (*within, *fault["loc"]) if isinstance(part, str))
        if fault["type"] == "extra_forbidden":
            known = list(_model_at(model, fault["loc"][:-1]).model_fields)
            problem = f"unknown key '{key}'. {suggest(str(fault['loc'][-1]), known)}"
        else:
            problem = f"{key}: {fault['msg'].removeprefix('Value error, ')}."
        raise ConfigError(f"{file or 'config'}: {problem}") from error


def _model_at(model: type[BaseModel], path: tuple[int | str, ...]) -> type[BaseModel]:
    for part in path:
        if field := model.model_fields.get(str(part)):
            inner = (field.annotation, *get_args(field.annotation))
            model = next((t for t in inner if isinstance(t, type) and issubclass(t, BaseModel)), model)
    return model

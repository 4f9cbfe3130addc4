"""The bodies of requests and replies. Requests are read leniently: the platform never retries a 4xx."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    StrictBool,
    StrictStr,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from codemem.errors import InvalidInput
from codemem.model.episodes import Freshness, Outcome
from codemem.model.filters import Kind

DEFAULT_TOP_K = 10
MAX_TOP_K = 1_000
MAX_REPORTED_FIELDS = 5
MAX_NESTING = 100
_TOO_DEEP = f"body: Nesting deeper than {MAX_NESTING} levels"


def _scalar(value: object) -> object:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ValueError("Input should be a string")
    return value


def _filled(value: object) -> object:
    if value == "":  # It is the start of every id.
        raise ValueError("Input should not be empty")
    return _scalar(value)


_NAME = {"type": "string", "minLength": 1}
Id = Annotated[str | int, PlainValidator(_filled), WithJsonSchema(_NAME)]
# Kept as it came, number or lone surrogate included, so that it can be echoed exactly.
Text = Annotated[str | int, PlainValidator(_scalar), WithJsonSchema({"type": "string"})]

_MESSAGE_SCHEMA = {
    "type": "object",
    "properties": {
        "role": {"type": "string", "examples": ["user", "assistant"]},
        "content": {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "object"}}]},
        "timestamp": {"type": "integer", "description": "Unix milliseconds."},
    },
}
Message = Annotated[dict[Any, Any], WithJsonSchema(_MESSAGE_SCHEMA)]


_REPO_SCHEMA = {
    "type": "object",
    "properties": {name: {"type": ["string", "null"]} for name in ("name", "commit", "branch", "release")},
    "description": "The version of the code. What it leaves out is taken from the text.",
}
Repo = Annotated[Any, WithJsonSchema({"anyOf": [_REPO_SCHEMA, {"type": "string"}, {"type": "null"}]})]
Metadata = Annotated[
    Any,
    WithJsonSchema(
        {"anyOf": [{"type": "object", "additionalProperties": {"type": "string"}}, {"type": "null"}]}
    ),
]
_WHEN = "A date, an ISO 8601 time, words such as `yesterday` or `2 weeks ago`, or a release's tag."


def parse_object(body: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(body, strict=False)  # pydantic's own parser refuses lone surrogates.
    except json.JSONDecodeError as error:
        raise InvalidInput(f"body: Invalid JSON at character {error.pos}") from None
    except RecursionError:
        raise InvalidInput(_TOO_DEEP) from None
    except ValueError:
        raise InvalidInput("body: Invalid UTF-8 or an overlong number") from None
    if not isinstance(fields, dict):
        raise InvalidInput("body: Input should be a JSON object")
    if _is_too_deep(fields):
        raise InvalidInput(_TOO_DEEP)
    return fields


def _is_too_deep(fields: dict[str, Any]) -> bool:
    level: list[Any] = [fields]
    for _ in range(MAX_NESTING):
        contents = (parent.values() if isinstance(parent, dict) else parent for parent in level)
        if not (level := [child for values in contents for child in values if type(child) in (dict, list)]):
            return False
    return True


class Body(BaseModel):
    @classmethod
    def parse(cls, body: bytes) -> Self:
        """Raises `InvalidInput` that names the fields at fault and quotes none of the body."""
        fields = parse_object(body)
        if cls.model_config.get("extra") == "forbid" and (
            unknown := sorted(fields.keys() - cls.model_fields)
        ):
            raise InvalidInput(
                f"{unknown[0][:60]!a}: Unknown field. The fields are {', '.join(cls.model_fields)}"
            )
        try:
            return cls.model_validate({name: fields[name] for name in cls.model_fields if name in fields})
        except ValidationError as error:
            raise InvalidInput(_reason(error)) from None

    @model_validator(mode="before")
    @classmethod
    def _null_means_default(cls, fields: dict[str, Any]) -> dict[str, Any]:
        return {k: v for k, v in fields.items() if v is not None or cls.model_fields[k].is_required()}


class AddRequest(Body):
    request_id: Text | None = Field(None, description="Repeating it with the same body stores nothing new.")
    user_id: Text = Field(description="The only isolation boundary.")
    session_id: Text = Field("", description="Adds with the same id continue one session.")
    messages: list[Message] = Field(
        [], fail_fast=True, description="Objects with `role`, `content` and `timestamp` (Unix milliseconds)."
    )
    repo: Repo = Field(None, description="The version: any of `name`, `commit`, `branch` and `release`.")
    metadata: Metadata = Field(
        None, description="Names and values to filter on. They last for the rest of the session."
    )


class Filtered(Body):
    """All that is given must hold."""

    path: StrictStr | None = Field(None, description="A file, a folder, or a pattern as in .gitignore.")
    since: StrictStr | None = Field(None, description=_WHEN)
    until: StrictStr | None = Field(None, description=_WHEN)
    outcome: Outcome | None = None
    kind: Kind | None = None
    agent: StrictStr | None = None
    author: StrictStr | None = Field(None, description="Any part of the name or the address.")
    metadata: dict[StrictStr, StrictStr] | None = None

    @property
    def filters(self) -> dict[str, Any]:
        return {name: getattr(self, name) or None for name in Filtered.model_fields}


class SearchRequest(Filtered):
    query: Text | None
    user_id: Text
    top_k: int = Field(
        DEFAULT_TOP_K,
        ge=0,
        description=f"The most items: {DEFAULT_TOP_K} by default, and {MAX_TOP_K} at most.",
    )
    options: list[Text] = Field([], fail_fast=True, description="The choices of a multiple-choice query.")
    max_chars: int | None = Field(None, ge=1, description="The budget for all `content` together.")
    min_score: float | None = Field(
        None, allow_inf_nan=False, description="Return every match with this score, whatever its confidence."
    )
    explain: bool = Field(False, description="Add each signal's share of the score.")
    repo: Repo = Field(None, description="The version: any of `name`, `commit`, `branch` and `release`.")


class FeedbackRequest(Body):
    user_id: Text
    id: Id
    helpful: StrictBool = Field(description="False marks the memory misleading.")


def _only(name: str, schema: dict[str, Any]) -> dict[str, Any]:
    unset = {"id": {"type": "null"}, "session_id": {"type": "null"}, "all": {"enum": [False, None]}}
    return {"required": [name], "properties": unset | {name: schema}}


_ONE_TARGET: list[Any] = [_only("id", _NAME), _only("session_id", _NAME), _only("all", {"const": True})]


class ForgetRequest(Body):
    """Exactly one of `id`, `session_id` and `all`."""

    model_config = ConfigDict(json_schema_extra={"anyOf": _ONE_TARGET})

    user_id: Text
    id: Text | None = None
    session_id: Text | None = None
    all: StrictBool = False


class FeedbackReply(BaseModel):
    success: Literal[True]
    id: str


class ForgetReply(BaseModel):
    success: Literal[True]
    forgotten: int = Field(description="How many memories were removed.")


class AddReply(BaseModel):
    success: Literal[True]
    request_id: str | int
    user_id: str | int
    session_id: str | int


class Location(BaseModel):
    path: str
    symbol: str | None


class Card(BaseModel):
    id: str = Field(description="It outlasts a growing session, a reindex and an upgrade.")
    content: str = Field(description="The card: all that an agent needs.")
    score: float = Field(description="It sets the order.")
    created_at: str = Field(description="ISO 8601.")
    session_id: str = Field(description="Its session, or a commit's hash.")
    outcome: Outcome = Field(description="`passed`, `failed` or `unverified`.")
    locations: list[Location] = Field(description="Each `path` and `symbol` that the fix changed.")
    freshness: Freshness = Field(description="It needs a checkout, so over HTTP it is `unknown`.")


class Item(Card):
    confidence: float = Field(description="The chance that it is about the same problem or code.")
    signals: dict[str, float] | None = Field(None, description="Only with `explain`.")


class SearchReply(BaseModel):
    data: list[Item]


class Health(BaseModel):
    status: Literal["ok", "degraded", "unavailable"]
    embedding: Literal["ok", "failing", "off"]


class Reason(BaseModel):
    reason: str


class ErrorReply(BaseModel):
    detail: Reason


def _reason(error: ValidationError) -> str:
    return "; ".join(
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}"
        for fault in error.errors()[:MAX_REPORTED_FIELDS]
    )

"""What the HTTP API takes and returns. FastAPI checks requests against these, and describes them in OpenAPI."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from comicpage.devices import DEVICES, device_of
from comicpage.errors import require
from comicpage.formats.registry import WRITABLE, Output
from comicpage.page import Bounds
from komawari.models.table import MODELS

TEXT_FORMATS = {name: row for name, row in WRITABLE.items() if row.output is Output.TEXT}
Point = tuple[float, float]


def _one_of(names: Any, description: str, default: str | None = None) -> Any:
    return Field(default, description=description, json_schema_extra={"enum": list(names)})


def listed_model(name: str | None, option: str | None) -> str | None:
    """A request names a model from the table, never a path."""
    require(name is None or name in MODELS, f"{option} must be one of {', '.join(MODELS)}")
    return name


class _Options(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt option must not pass for a default

    @model_validator(mode="before")
    @classmethod
    def _as_on_the_command_line(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Take `min-score` for `min_score`, and a value in any letter case."""
        plain = {key: value for key, value in given.items() if "-" not in key}
        given = plain | {key.replace("-", "_"): value for key, value in given.items() if "-" in key}
        return {key: v.lower() if isinstance(v, str) and key != "name" else v for key, v in given.items()}


class ModelOptions(_Options):
    model: str | None = _one_of(MODELS, "By default, the one that the server was started with.")
    detector: str | None = _one_of(MODELS, "Another model for text, faces and bodies.")
    categories: list[str] | None = Field(None, description="Any of frame, text, face and body, with commas between.")
    read_text: bool = Field(False, description="Find texts too, and read their strings. Needs the ocr extra.")

    @field_validator("model", "detector")
    @classmethod
    def _listed(cls, name: str | None, about: ValidationInfo) -> str | None:
        return listed_model(name, about.field_name)

    @field_validator("categories")
    @classmethod
    def _split(cls, given: list[str] | None) -> list[str] | None:
        return given and ",".join(given).lower().replace(",", " ").split()


class PageOptions(_Options):
    direction: Literal["ltr", "rtl"] | None = Field(None, description="rtl for manga. By default, the server's: ltr.")
    order: Literal["rows", "columns"] | None = Field(None, description="columns for four-panel manga.")
    min_score: float | None = Field(None, ge=0, le=1, description="Drops what scores less.")
    format: str = _one_of(TEXT_FORMATS, "The format of the answer.", "json")
    name: str = Field("page", min_length=1, max_length=1000, description="What the answer calls the page.")
    screen: str | None = Field(None, description=f"Adds `views`. WIDTHxHEIGHT, or one of {', '.join(DEVICES)}.")

    @field_validator("format")
    @classmethod
    def _without_images(cls, name: str) -> str:
        require(name in TEXT_FORMATS, f"format must be one of {', '.join(TEXT_FORMATS)}")
        return name

    @model_validator(mode="after")
    def _with_room_for_views(self) -> "PageOptions":
        if self.screen is not None:
            device_of(self.screen)
            require(bool(TEXT_FORMATS[self.format].views), f"screen adds views, which {self.format} does not hold")
        return self

    @property
    def needs_views(self) -> bool:
        return bool(self.screen) or TEXT_FORMATS[self.format].views == "always"


class DetectOptions(PageOptions, ModelOptions):
    pass


class PointOptions(_Options):
    x: float = Field(description="Pixels from the left of the upright image.")
    y: float = Field(description="Pixels from its top.")


class Frame(BaseModel):
    corners: list[Point] = Field(description="In pixels of the upright image, clockwise from the top left.")
    score: float
    layer: int = Field(0, description="A higher one lies on top.")


class Line(BaseModel):
    corners: list[Point] = Field(description="Four, clockwise. The first edge runs the way the row or column is read.")
    text: str


class Box(BaseModel):
    category: Literal["text", "face", "body"]
    bounds: Bounds = Field(description="x0, y0, x1, y1")
    score: float
    frame: int | None = Field(description="Its frame's place in `frames`, from 0.")
    text: str | None = None
    kind: Literal["speech", "caption", "other"] | None = Field(None, description="Of a text.")
    character: str | None = Field(None, description="Who is shown, or speaks. An id holds within one frame.")
    balloon: list[Point] | None = Field(None, description="Of a text: its balloon's outline.")
    lines: list[Line] = Field([], description="Of a text that was read, in order.")
    unread: Literal["illegible", "unknown_script"] | None = Field(None, description="Why a text got no string.")


class Page(BaseModel):
    name: str
    width: int
    height: int
    direction: Literal["ltr", "rtl"]
    labelled: list[str] = Field(description="The categories that were sought.")
    frames: list[Frame] = Field(description="In reading order.")
    boxes: list[Box]
    confidence: float | None = Field(None, description="The chance that the whole page is right.")
    views: list[Bounds] | None = Field(None, description="With `screen`: what a reader steps through, in order.")


class Results(BaseModel):
    format_version: int
    pages: list[Page]


class Tile(BaseModel):
    bounds: Bounds = Field(description="What its embedding shows.")
    owns: Bounds = Field(description="The points for which it answers.")


class Prepared(BaseModel):
    id: str
    width: int
    height: int
    tiles: list[Tile] | None = Field(description="Null unless the model has a decoder for a browser.")


class Health(BaseModel):
    status: Literal["ok"]
    version: str
    requests: int = Field(description="Images that wait, or are being read.")
    pages: int = Field(description="Prepared pages in the cache.")


class Refusal(BaseModel):
    error: str = Field(description="One line that names the cause.")

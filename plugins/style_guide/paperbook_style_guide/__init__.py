"""The `style_guide` plugin: adds the firm's style guide to the prompt of the `card` step."""

from typing import Self

from pydantic import model_validator

from paperbook import api

PURPOSE = (
    "It is the firm's style guide. It governs only the wording of the summary and the significance, "
    "and never a title, a date, a quote or any other fact."
)
"""Tells the model what the block is, and what it may affect."""


class StyleGuide(api.Plugin):
    """Has a language model word summaries in the firm's style."""

    class Settings(api.Settings):
        """The style guide, as `text` or in a `file`. With neither, the plugin does nothing."""

        text: str | None = None
        file: api.ConfigPath | None = None

        @model_validator(mode="after")
        def _one_source(self) -> Self:
            if self.text is not None and self.file is not None:
                raise ValueError("give text or file, not both")
            return self

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        try:
            text = settings.file.read_text(encoding="utf-8-sig") if settings.file else settings.text
        except OSError as error:
            raise api.ConfigError(
                f"plugins.style_guide.file: cannot read {settings.file}: {error.strerror}."
            ) from error
        except UnicodeDecodeError as error:
            raise api.ConfigError(f"plugins.style_guide.file: {settings.file} is not UTF-8 text.") from error
        self._text = (text or "").strip()

    @api.hookimpl
    def prompt_block(self, step: api.Step) -> api.PromptBlock | None:
        # Only the card has a summary and a significance.
        if step is api.Step.CARD and self._text:
            return api.PromptBlock("style_guide", PURPOSE, self._text)
        return None

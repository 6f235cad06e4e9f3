"""The theme, and the controls' labels in Chinese and English."""

import json

import gradio as gr

from discern_core.render import PAGE

_LABELS = json.loads((PAGE / "labels.json").read_bytes())
_CHINESE, _ENGLISH = ({key: pair[language] for key, pair in _LABELS.items()} for language in (0, 1))
label = gr.I18n(en=_ENGLISH, **dict.fromkeys(("zh", "zh-TW"), _CHINESE))


def theme() -> gr.themes.Base:
    """Gradio's own controls, in the colours that base.css defines for light and dark, and in system fonts."""
    colours = json.loads((PAGE / "theme.json").read_bytes())
    base = gr.themes.Base(font=["system-ui"], font_mono=["monospace"], text_size="lg", radius_size="lg")
    dark = {f"{name}_dark": value for name, value in colours.items() if hasattr(base, f"{name}_dark")}
    return base.set(**colours, **dark)

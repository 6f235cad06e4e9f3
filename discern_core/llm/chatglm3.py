"""ChatGLM3's published files, read by transformers' own GLM code and plain sentencepiece."""

import re
from pathlib import Path
from typing import Any

from sentencepiece import SentencePieceProcessor
from transformers import GlmConfig, GlmForCausalLM
from transformers.conversion_mapping import register_checkpoint_conversion_mapping
from transformers.core_model_loading import Split, WeightConverter, WeightRenaming

# Their ids follow sentencepiece's last, in this order.
_COMMANDS = ("[MASK]", "[gMASK]", "[sMASK]", "sop", "eop", "system", "user", "assistant", "observation")
_RENAMED = {
    "transformer.embedding.word_embeddings": "model.embed_tokens",
    "transformer.encoder.final_layernorm": "model.norm",
    "transformer.output_layer": "lm_head",
    "transformer.encoder.layers": "model.layers",
    "self_attention.dense": "self_attn.o_proj",
    "mlp.dense_h_to_4h": "mlp.gate_up_proj",
    "mlp.dense_4h_to_h": "mlp.down_proj",
}
_NEXT_EXAMPLE = "\nInput:"


class ChatGLM3ForCausalLM(GlmForCausalLM):
    """The native network, under a name of its own for the conversion below."""

    _keys_to_ignore_on_load_unexpected = (r"rotary_pos_emb\.inv_freq",)


register_checkpoint_conversion_mapping(
    ChatGLM3ForCausalLM.__name__,
    [
        *(WeightRenaming(published, native) for published, native in _RENAMED.items()),
        *(
            WeightConverter(
                f"self_attention.query_key_value.{kind}",
                [f"self_attn.{part}_proj.{kind}" for part in "qkv"],
                [Split(0)],
            )
            for kind in ("weight", "bias")
        ),
    ],
    overwrite=True,
)


def native(config: dict[str, Any]) -> GlmConfig:
    """The publisher's config.json in transformers' terms."""
    return GlmConfig(
        vocab_size=config["padded_vocab_size"],
        hidden_size=config["hidden_size"],
        intermediate_size=config["ffn_hidden_size"],
        num_hidden_layers=config["num_layers"],
        num_attention_heads=config["num_attention_heads"],
        num_key_value_heads=config["multi_query_group_num"],
        head_dim=config["kv_channels"],
        max_position_embeddings=config["seq_length"],
        rms_norm_eps=config["layernorm_epsilon"],
        rope_parameters={
            "rope_type": "default",
            "rope_theta": 10000.0 * config.get("rope_ratio", 1),
            "partial_rotary_factor": 0.5,
        },
        pad_token_id=0,
        eos_token_id=2,
        dtype=config.get("torch_dtype", "float16"),
    )


class ChatDialect:
    """Turns marked by ids that no text can spell."""

    def __init__(self, folder: Path) -> None:
        self._pieces = SentencePieceProcessor(model_proto=(folder / "tokenizer.model").read_bytes())
        self._size = self._pieces.vocab_size()
        self._ids = {command: self._size + place for place, command in enumerate(_COMMANDS)}
        self._start = [self._ids["[gMASK]"], self._ids["sop"]]
        self.stops = frozenset((self._pieces.eos_id(), self._ids["user"], self._ids["observation"]))

    def encode(self, prompt: str) -> list[int]:
        """The user's role, an empty metadata line, the text, the assistant's role."""
        turn = [self._ids["user"], *self._pieces.encode("\n"), *self._pieces.encode(prompt)]
        return [*self._start, *turn, self._ids["assistant"]]

    def decode(self, ids: list[int]) -> tuple[str, bool]:
        """The reply so far; only a stop token ends it."""
        return self._pieces.decode([token for token in ids if token < self._size]), False


class BaseDialect(ChatDialect):
    """chatglm3-6b-base cannot chat: it continues the prompt, up to the next example that it makes up."""

    def encode(self, prompt: str) -> list[int]:
        """The prompt as plain text."""
        return [*self._start, *self._pieces.encode(prompt)]

    def decode(self, ids: list[int]) -> tuple[str, bool]:
        """The continuation, less an ending that may turn out to begin the next example."""
        text, marker, _ = super().decode(ids)[0].partition(_NEXT_EXAMPLE)
        before, newline, last = text.rpartition("\n")
        return (before if newline and _NEXT_EXAMPLE.startswith(newline + last) else text), bool(marker)


def dialect(name: str, folder: Path, config: dict[str, Any]) -> ChatDialect:
    """The two variants' files are alike, so only a name tells the base model from the chat model."""
    names = (Path(name).name, Path(config.get("_name_or_path", "")).name)
    is_base = any("base" in re.split(r"[^a-z]+", each.lower()) for each in names)
    return BaseDialect(folder) if is_base else ChatDialect(folder)

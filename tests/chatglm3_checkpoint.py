"""Random checkpoints in ChatGLM3's published layout, of any size, and that network written out plainly."""

import io
import itertools
import json

import sentencepiece
import torch
from safetensors.torch import load_file, save_file

from discern_core import semm, tfo

FULL_SIZE = {"layers": 28, "hidden": 4096, "ffn": 13696, "heads": 32, "head_size": 128, "vocabulary": 65024}
EMBEDDING = "transformer.embedding.word_embeddings.weight"
OUTPUT = "transformer.output_layer.weight"
_LAYERS_PER_SHARD = 4


def build(
    folder,
    *,
    layers=2,
    hidden=64,
    ffn=96,
    heads=4,
    head_size=16,
    groups=2,
    vocabulary=1024,
    context=8192,
    dtype="float16",
    weights="safetensors",
    texts=(),
    reply=None,
    base=False,
):
    """Write a checkpoint: `build(folder, **FULL_SIZE)` has ChatGLM3-6B's shape.

    The tokenizer has a piece for each character of `texts`. With `reply`, in which no piece may come twice,
    the embeddings are wired so that the model gives that reply to any prompt, at the usual cost.
    """
    folder.mkdir(parents=True, exist_ok=True)
    pieces = _train_tokenizer(folder, [*texts, reply or ""])
    assert pieces.vocab_size() + 9 <= vocabulary, "These texts need a larger vocabulary."
    config = {
        "_name_or_path": "THUDM/chatglm3-6b" + "-base" * base,
        "model_type": "chatglm",
        "architectures": ["ChatGLMModel"],
        "auto_map": {"AutoModelForCausalLM": "modeling_chatglm.ChatGLMForConditionalGeneration"},
        "num_layers": layers,
        "hidden_size": hidden,
        "ffn_hidden_size": ffn,
        "num_attention_heads": heads,
        "kv_channels": head_size,
        "multi_query_attention": True,
        "multi_query_group_num": groups,
        "padded_vocab_size": vocabulary,
        "seq_length": context,
        "layernorm_epsilon": 1e-5,
        "torch_dtype": dtype,
        "eos_token_id": 2,
        "pad_token_id": 0,
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "modeling_chatglm.py").write_text("raise SystemExit('The checkpoint ran its own code.')")
    generator = torch.Generator("cuda" if torch.cuda.is_available() else "cpu").manual_seed(0)

    def random(*shape, scale=None):
        values = torch.randn(shape, generator=generator, device=generator.device)
        return (values * (scale or shape[-1] ** -0.5)).to("cpu", getattr(torch, dtype))

    def layer(number):
        fused = (heads + 2 * groups) * head_size
        tensors = {
            "input_layernorm.weight": 1 + random(hidden, scale=0.1),
            "self_attention.query_key_value.weight": random(fused, hidden),
            "self_attention.query_key_value.bias": random(fused, scale=0.3),
            "self_attention.dense.weight": random(hidden, heads * head_size),
            "post_attention_layernorm.weight": 1 + random(hidden, scale=0.1),
            "mlp.dense_h_to_4h.weight": random(2 * ffn, hidden),
            "mlp.dense_4h_to_h.weight": random(hidden, ffn),
        }
        return {f"transformer.encoder.layers.{number}.{name}": tensor for name, tensor in tensors.items()}

    ends = {
        EMBEDDING: random(vocabulary, hidden, scale=0.02),  # Small, so that the norms' epsilon matters.
        "transformer.rotary_pos_emb.inv_freq": random(head_size // 4),
        "transformer.encoder.final_layernorm.weight": 1 + random(hidden, scale=0.1),
        OUTPUT: random(vocabulary, hidden),
    }
    if reply:
        user, assistant = pieces.vocab_size() + 6, pieces.vocab_size() + 7
        chain = [pieces.encode("Output:")[-1] if base else assistant, *pieces.encode(reply), user]
        # Each token of the chain drowns the layers' output on an axis of its own, which the next one reads.
        for axis, (token, following) in reversed(list(enumerate(itertools.pairwise(chain)))):
            ends[EMBEDDING][token] = 1000 * (torch.arange(hidden) == axis)
            ends[OUTPUT][following, axis] = 10
    stacks = (range(layers)[first : first + _LAYERS_PER_SHARD] for first in range(0, layers, _LAYERS_PER_SHARD))
    shards = ({name: tensor for number in stack for name, tensor in layer(number).items()} for stack in stacks)
    _save(folder, itertools.chain([ends], shards), 1 + -(-layers // _LAYERS_PER_SHARD), weights)
    return folder


def _train_tokenizer(folder, texts):
    lines = [*texts, tfo.prompt("", []), semm.prompt(""), "".join(map(chr, range(0x4E00, 0x4E00 + 650)))]
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter("\n".join(lines).splitlines()),
        model_writer=model,
        model_type="char",
        vocab_size=60000,
        hard_vocab_limit=False,
        character_coverage=1.0,
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        minloglevel=2,
    )
    (folder / "tokenizer.model").write_bytes(model.getvalue())
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())


def _save(folder, shards, count, weights):
    stem, write = ("model", save_file) if weights == "safetensors" else ("pytorch_model", torch.save)
    places = {}
    for number, shard in enumerate(shards, 1):
        name = f"{stem}-{number:05}-of-{count:05}.{weights}"
        write(shard, folder / name)
        places |= dict.fromkeys(shard, name)
    (folder / f"{stem}.{weights}.index.json").write_text(json.dumps({"metadata": {}, "weight_map": places}))


def reference_logits(folder, ids):
    """Each position's logits, from the files alone in double precision, with no transformers code."""
    config = json.loads((folder / "config.json").read_text())
    shards = [*map(load_file, folder.glob("*.safetensors")), *map(torch.load, folder.glob("*.bin"))]
    state = {name: tensor.double() for shard in shards for name, tensor in shard.items()}
    heads, groups, size = (config["num_attention_heads"], config["multi_query_group_num"], config["kv_channels"])
    count, half = len(ids), size // 2
    angles = torch.outer(torch.arange(count).double(), 10000 ** -(torch.arange(0, half, 2).double() / half))

    def norm(x, weight):
        return x / (x.square().mean(-1, keepdim=True) + config["layernorm_epsilon"]).sqrt() * weight

    def rotated(x):
        pairs = torch.complex(x[..., 0:half:2], x[..., 1:half:2]) * torch.exp(1j * angles)[:, None]
        return torch.cat([torch.view_as_real(pairs).flatten(-2), x[..., half:]], -1)

    x = state[EMBEDDING][ids]
    for number in range(config["num_layers"]):
        prefix = f"transformer.encoder.layers.{number}."
        w = {name.removeprefix(prefix): tensor for name, tensor in state.items()}
        fused = norm(x, w["input_layernorm.weight"]) @ w["self_attention.query_key_value.weight"].T
        fused = (fused + w["self_attention.query_key_value.bias"]).view(count, -1, size)
        q, k, v = fused.split([heads, groups, groups], 1)
        k, v = (each.repeat_interleave(heads // groups, 1) for each in (rotated(k), v))
        scores = torch.einsum("ihd,jhd->hij", rotated(q), k) / size**0.5
        scores = scores + torch.full((count, count), -torch.inf).triu(1)
        x = x + torch.einsum("hij,jhd->ihd", scores.softmax(-1), v).flatten(1) @ w["self_attention.dense.weight"].T
        gate, up = (norm(x, w["post_attention_layernorm.weight"]) @ w["mlp.dense_h_to_4h.weight"].T).chunk(2, -1)
        x = x + (gate * gate.sigmoid() * up) @ w["mlp.dense_4h_to_h.weight"].T
    return norm(x, state["transformer.encoder.final_layernorm.weight"]) @ state[OUTPUT].T

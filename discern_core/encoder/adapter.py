"""Our own weights on a published encoder: LoRA, saved in files small enough for plain git."""

import hashlib
from pathlib import Path

import torch
from huggingface_hub import save_torch_state_dict
from safetensors.torch import load_file

from discern_core.encoder.hub import fetch_encoder
from discern_core.errors import DiscernError

_LINEAR_LAYERS = ("query", "key", "value", "dense")


def pretrained(name: str, layers: int | None = None) -> torch.nn.Module:
    """A published encoder's lowest `layers` blocks, or all of them."""
    import transformers

    transformers.logging.set_verbosity_error()
    options = {"num_hidden_layers": layers} if layers else {}
    encoder = transformers.AutoModel.from_pretrained(fetch_encoder(name), dtype=torch.float32, **options)
    encoder.pooler = None
    return encoder


def attach(encoder: torch.nn.Module, rank: int) -> None:
    """Freeze `encoder` but for its biases, its norms and a new LoRA pair on each linear layer."""
    from peft import LoraConfig, inject_adapter_in_model

    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=_LINEAR_LAYERS), encoder)
    for parameter in encoder.parameters():
        parameter.requires_grad |= parameter.ndim == 1


def merge(encoder: torch.nn.Module) -> None:
    """Fold each LoRA pair into its layer, leaving a plain encoder."""
    for name, module in list(encoder.named_modules()):
        if hasattr(module, "base_layer"):
            module.merge()
            encoder.set_submodule(name, module.base_layer)


def trained(model: torch.nn.Module) -> dict[str, torch.nn.Parameter]:
    """The parameters that training changes."""
    return {name: parameter for name, parameter in model.named_parameters() if parameter.requires_grad}


def save(model: torch.nn.Module, folder: Path) -> None:
    """Write the trained parameters in half precision, each file under 10 MiB."""
    folder.mkdir(parents=True, exist_ok=True)
    state = {name: parameter.detach().half().cpu() for name, parameter in trained(model).items()}
    save_torch_state_dict(state, folder, max_shard_size="10MB", filename_pattern="adapter{suffix}.safetensors")
    (folder / "adapter.safetensors.index.json").unlink(missing_ok=True)


def restore(model: torch.nn.Module, folder: Path) -> None:
    """Read what `save` wrote into a model built the same way."""
    state: dict[str, torch.Tensor] = {}
    for path in folder.glob("adapter*.safetensors"):
        state |= load_file(path)
    if missing := trained(model).keys() - state.keys():
        raise DiscernError(f"{folder} 中的权重不完整（缺少 {min(missing)} 等 {len(missing)} 项），请重新下载或训练。")
    model.load_state_dict(state, strict=False)


def digest(folder: Path) -> str:
    """A short name for the weights in `folder`, which keys whatever is cached from them."""
    total = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.suffix in (".safetensors", ".bin"):
            with path.open("rb") as file:
                total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()[:16]

"""Reading a checkpoint in torch's pre-zip format, which `torch.load(weights_only=True)` refuses."""

import io
import pickle
from collections import OrderedDict
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from safetensors.torch import save_file


class _Discarded:
    """Stands in for the NumPy arrays of the trainer's state, which we do not need, so that NumPy never sees them."""

    def __init__(self, *arguments: object) -> None: ...
    def __setstate__(self, state: object) -> None: ...


_ALLOWED: dict[str, Any] = {
    "collections.OrderedDict": OrderedDict,
    "torch._utils._rebuild_tensor_v2": torch._utils._rebuild_tensor_v2,
    **dict.fromkeys(["numpy.ndarray", "numpy.dtype", "_codecs.encode"], _Discarded),
    **{
        f"numpy.{core}.multiarray.{name}": _Discarded
        for core in ("core", "_core")
        for name in ("_reconstruct", "scalar")
    },
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """torch resolves its storage types itself, and asks here for every other name."""
        if (found := _ALLOWED.get(f"{module}.{name}")) is None:
            raise pickle.UnpicklingError(f"it names {module}.{name}, which is not allowed")
        return found


def convert(checkpoint: Path, out: Path) -> None:
    """Save the tensors under the checkpoint's key `model` as safetensors."""
    restricted = SimpleNamespace(
        __name__=__name__, Unpickler=_Unpickler, load=lambda file, **options: _Unpickler(file, **options).load()
    )
    # Given a real file, torch would also try to unpack it as a tar archive.
    content = torch.load(io.BytesIO(checkpoint.read_bytes()), "cpu", restricted, weights_only=False)
    save_file({name: tensor.contiguous().clone() for name, tensor in content["model"].items()}, out)

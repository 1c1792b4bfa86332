"""Where the networks run: the device, the precision, and the threads that feed it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import torch
from joblib import cpu_count

from movielights.clc_model.config import Config
from movielights.storage.errors import MovieLightsError, UsageError
from movielights.tasks.progress import console

_CPU = torch.device("cpu")


@cache
def choose_devices(name: str) -> tuple[torch.device, ...]:
    """The devices that a `device` setting stands for. "auto" and "cuda" mean every GPU that works.

    If none does, "auto" means the processor, and a GPU that was asked for is an error.
    """
    if name == "cpu":
        return (_CPU,)
    present = [torch.device("cuda", index) for index in range(torch.cuda.device_count())]
    wanted = [gpu for gpu in present if name in ("auto", "cuda", str(gpu))]
    if not wanted and name != "auto":
        raise UsageError(f"There is no device {name!r} here. {_what_there_is(present)}")
    faults = {gpu: f"The GPU {gpu} cannot be used: {fault}" for gpu in wanted if (fault := _fault_of(gpu))}
    working = tuple(gpu for gpu in wanted if gpu not in faults)
    if not working and name != "auto":
        raise MovieLightsError("\n".join([*faults.values(), "To use the processor, give `--device cpu`."]))
    if faults:
        console.print("\n".join([*faults.values(), f"Using {', '.join(map(str, working)) or 'the processor'}."]))
    if working:  # or torch compiles Triton kernels for some matrix products, which takes a C compiler
        torch.backends.python_native.triton.enabled = False  # type: ignore[attr-defined]
    return working or (_CPU,)


def _what_there_is(gpus: list[torch.device]) -> str:
    if gpus:
        return f"Choose from: auto, cpu, cuda, {', '.join(map(str, gpus))}."
    if not torch.backends.cuda.is_built():
        return f"torch {torch.__version__} was built without CUDA. Install a CUDA build, or give `--device cpu`."
    return "torch finds no GPU. Check `nvidia-smi` and CUDA_VISIBLE_DEVICES, or give `--device cpu`."


def _fault_of(gpu: torch.device) -> str | None:
    """Why a GPU does not work, if it does not. torch also counts those whose driver or model is too old for it."""
    try:
        ones = torch.ones(1, 1, 3, 3, device=gpu)  # the next line needs both cuBLAS and cuDNN
        torch.nn.functional.conv2d(ones @ ones, ones).item()
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        return str(error).strip().partition("\n")[0] or repr(error)  # the other lines are hints for debugging
    return None


@contextmanager
def training_on(device: str, config: Config) -> Iterator[str]:
    """Gives the first device of a `device` setting, and meanwhile suits torch's threads to the detector.

    A narrow one gains little from more than one, and on a busy machine they mostly wait for each other.
    """
    before = torch.get_num_threads()
    torch.set_num_threads(max(1, min(config.width // 128, cpu_count())))
    try:
        yield str(choose_devices(device)[0])
    finally:
        torch.set_num_threads(before)


def best_precision(device: torch.device) -> torch.dtype:
    """Half precision where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


class Compute:
    """One device and a pool of threads that run networks on it.

    On a processor each thread has a core and a batch to itself. That beats spreading one batch over
    the cores, whose threads would spin while they wait for the one that ffmpeg has displaced.
    """

    def __init__(self, device: torch.device, precision: str = "auto") -> None:
        self.device = device
        self.dtype: torch.dtype = best_precision(device) if precision == "auto" else getattr(torch, precision)
        self.on_gpu = device.type == "cuda"
        self.threads = 2 if self.on_gpu else cpu_count()
        self._pool = ThreadPoolExecutor(self.threads, "network", torch.set_num_threads, (1,))

    def submit[Item, Result](self, work: Callable[[Item], Result], item: Item) -> Future[Result]:
        return self._pool.submit(work, item)

    def map[Item, Result](
        self, work: Callable[[Item], Result], items: Iterable[Item], *, ahead: int = 8
    ) -> Iterator[Result]:
        """`work` on each item in the pool, in order, holding no more than `ahead` items at a time."""
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(self.submit(work, item))
            while pending and (pending[0].done() or len(pending) > min(ahead, 2 * self.threads)):
                yield pending.popleft().result()
        yield from (future.result() for future in pending)

    def upload(self, tensor: torch.Tensor) -> torch.Tensor:
        """The tensor on the device, by way of pinned memory if that is a GPU."""
        return tensor.pin_memory().to(self.device, non_blocking=True) if self.on_gpu else tensor


def in_fitting_batches[Item](embed: Callable[[Sequence[Item]], torch.Tensor], items: Sequence[Item]) -> torch.Tensor:
    """`embed(items)`, with a row per item, in halves for as long as the device runs out of memory."""
    try:
        return embed(items)
    except torch.OutOfMemoryError:
        if len(items) == 1:
            raise
    middle = len(items) // 2
    return torch.cat([in_fitting_batches(embed, items[:middle]), in_fitting_batches(embed, items[middle:])])

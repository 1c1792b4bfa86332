"""Choosing a device on machines whose GPUs torch counts, but may not be able to use."""

import pytest
import torch

from movielights.storage.errors import MovieLightsError, UsageError
from movielights.tasks.encoders.compute import choose_devices

OLD_CARD = "CUDA error: no kernel image is available for execution on the device\nFor debugging consider passing..."
OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 12020)."


@pytest.fixture
def gpus(monkeypatch):
    """Simulates GPUs, each with an error or None. Gives the list of those that get tried."""

    def install(*errors):
        tried, real = [], torch.ones

        def ones(*shape, device):
            tried.append(device.index)
            if errors[device.index]:
                raise RuntimeError(errors[device.index])
            return real(*shape)

        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(errors))
        monkeypatch.setattr(torch, "ones", ones)
        return tried

    choose_devices.cache_clear()
    yield install
    choose_devices.cache_clear()


def chosen(name):
    return [str(each) for each in choose_devices(name)]


@pytest.mark.parametrize("error", [OLD_CARD, OLD_DRIVER])
def test_auto_takes_the_processor_and_says_why_once(gpus, capsys, error):
    gpus(error)
    assert chosen("auto") == chosen("auto") == ["cpu"]
    assert capsys.readouterr().err == f"The GPU cuda:0 cannot be used: {error.splitlines()[0]}\nUsing the processor.\n"


@pytest.mark.parametrize("name", ["auto", "cuda"])
def test_only_the_gpus_that_work_are_used(gpus, capsys, name):
    gpus(OLD_CARD, None, None)
    assert chosen(name) == ["cuda:1", "cuda:2"]
    assert "cuda:0 cannot be used" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["cuda", "cuda:0"])
def test_a_gpu_that_was_asked_for_must_work(gpus, name):
    gpus(OLD_DRIVER)
    with pytest.raises(MovieLightsError, match=r"(?s)too old.*--device cpu"):
        choose_devices(name)


@pytest.mark.parametrize(("count", "advice"), [(0, "--device cpu"), (2, "cuda:0, cuda:1")])
def test_a_gpu_that_is_not_there_is_wrong_usage(gpus, capsys, count, advice):
    gpus(*[None] * count)
    with pytest.raises(UsageError, match=advice):
        choose_devices("cuda:2")
    assert len(chosen("auto")) == max(1, count)
    assert not capsys.readouterr().err


def test_no_other_gpu_is_touched(gpus):
    tried = gpus(OLD_CARD, None)
    assert (chosen("cpu"), chosen("cuda:1"), tried) == (["cpu"], ["cuda:1"], [1])


def test_torch_needs_no_compiler_once_cuda_is_chosen(gpus):
    gpus(None)
    with torch.backends.python_native.triton.disabled():  # which restores the setting
        torch.backends.python_native.triton.enabled = True
        choose_devices("auto")
        assert not torch.backends.python_native.triton.enabled

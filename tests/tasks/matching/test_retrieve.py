import faiss
import numpy as np
import pytest
import torch

from movielights.tasks.matching.retrieve import _faiss_works_on, _index

pytestmark = pytest.mark.skipif(not hasattr(faiss, "StandardGpuResources"), reason="Faiss was built without CUDA")
ITEMS = np.random.default_rng(0).standard_normal((5000, 256), np.float32)


@pytest.fixture(autouse=True)
def fresh_trials():
    yield _faiss_works_on.cache_clear()
    _faiss_works_on.cache_clear()


def test_faiss_that_would_abort_searches_on_the_processor(tmp_path, monkeypatch, capsys):
    """The driver is simulated."""
    (tmp_path / "faiss.py").write_text(
        "import os, sys\nprint('CUDA error 803', file=sys.stderr)\nget_num_gpus = os.abort"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(faiss, "get_num_gpus", lambda: pytest.fail("this process would have been aborted"))
    for _ in range(2):
        assert _index(ITEMS, gpu=0).search(ITEMS[:3], 1)[1].tolist() == [[0], [1], [2]]
    assert capsys.readouterr().err.count("CUDA error 803") == 1


def test_faiss_says_nothing_where_there_is_no_card(capsys):
    assert isinstance(_index(ITEMS, gpu=99), faiss.IndexFlat)
    assert not capsys.readouterr().err


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_a_gpu_that_torch_also_uses_finds_the_same_neighbours():
    queries = torch.from_numpy(ITEMS[:1000]).cuda().roll(1, dims=1).cpu().numpy()
    index = _index(ITEMS, gpu=0)
    assert not isinstance(index, faiss.IndexFlat)
    (products, items), expected = index.search(queries, 8), _index(ITEMS).search(queries, 8)
    assert np.allclose(products, expected[0], atol=1e-3)
    assert (items == expected[1]).mean() > 0.999  # rounding may swap two that are equally near

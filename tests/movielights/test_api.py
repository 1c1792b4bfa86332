import numpy as np
import pytest
from torch.utils.data import DataLoader

import movielights


def test_a_film_loads_with_a_row_per_shot(built):
    store = movielights.FeatureStore(built.store.path)
    film = store.film("a")
    assert (film.split, film.visual.shape, film.audio.shape) == (
        "test",
        (len(film.start_s), 512),
        (len(film.start_s), 256),
    )
    assert np.linalg.norm(film.visual, axis=1) == pytest.approx(1, abs=1e-5)
    assert film.trailer_labels.sum() == built.positives()["A"]
    assert np.array_equal(film.labels, film.people_labels)
    assert (store.film("B").people_labels == -1).all()
    assert store.table("videos").num_rows == 8
    with pytest.raises(movielights.MovieLightsError, match="nearest is 'A'"):
        store.film("A (1999)")


def test_the_dataset_batches_films_in_worker_processes(built):
    films = movielights.FilmDataset(built.store.path, split="train")
    [batch] = DataLoader(films, 2, collate_fn=films.collate, num_workers=1, multiprocessing_context="spawn")
    assert batch["mask"].sum(dim=1).tolist() == [len(films[0]["labels"]), len(films[1]["labels"])]
    assert ((batch["labels"] == -1) == ~batch["mask"]).all()
    assert batch["visual"].shape == (*batch["mask"].shape, 512)


def test_predict_scores_each_shot_and_its_moments_can_be_written(built, tmp_path):
    prediction = movielights.predict(built.library / "A/A.mp4", built.store.path)
    assert np.array_equal(prediction.start_s, movielights.FeatureStore(built.store.path).film("A").start_s)
    assert len(set(prediction.scores)) > 1
    best = movielights.predict(prediction.video_id, built.store.path, count=1, max_clip_s=4)
    [moment] = best.moments
    assert 2 <= moment.end_s - moment.start_s <= 4
    movielights.write(best, tmp_path / "best.csv")
    assert len((tmp_path / "best.csv").read_text().splitlines()) == 2

"""The trained tag models in a store, each in `tag_models/<model_id>/`."""

from storage.errors import MovieLightsError
from storage.models import StoredModel
from storage.store import Store


class StoredTagModel(StoredModel):
    """`card` says what the model was trained on: its members' settings, encoders, tags and films."""

    def __init__(self, store: Store, model_id: str) -> None:
        super().__init__(store, model_id)
        self.folder = store.path / "tag_models" / model_id
        self.weights = self.folder / self.weights.name

    def put_in_use(self) -> None:
        """The rows in `tags` of the model before it go first."""
        if self._store.manifest().get("tag_model_id") != self.model_id:
            for key in self._store.keys("tags"):
                self._store.remove("tags", key)
            self._store.remember(tag_model_id=self.model_id)


def tag_model_in_use(store: Store) -> StoredTagModel:
    if not (model_id := store.manifest().get("tag_model_id")):
        raise MovieLightsError(f"{store.path} has no tag model yet. Run `movielights tag train`.")
    return StoredTagModel(store, model_id)

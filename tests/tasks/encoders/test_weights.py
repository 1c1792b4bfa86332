import http.server
import threading

import pytest
from huggingface_hub import constants

from movielights.storage.errors import MovieLightsError
from movielights.tasks.encoders.weights import clip_weights
from movielights.tasks.settings import Settings


def test_a_hub_that_lacks_the_weights_is_named_even_with_an_endless_time_out(monkeypatch, tmp_path):
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        template = f"http://127.0.0.1:{hub.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**10)
        with pytest.raises(MovieLightsError, match="Set `clip_weights`"):
            clip_weights(Settings())
        hub.shutdown()

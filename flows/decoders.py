"""Where videos are decoded: on this machine, or on the workers of a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from movielights.flows.stages import say
from movielights.tasks.plan.plan import Plan
lazy from movielights.flows.cluster import ClusterDecoder, connect
lazy from movielights.tasks.ingest.features import Decoder
lazy from movielights.tasks.ingest.ingester import Ingester


@contextmanager
def decoder_for(plan: Plan) -> Iterator[Decoder]:
    """With all the networks that the plan needs, so that missing weights stop a run before any decoding."""
    settings, audio_encoder = plan.project.settings, plan.project.audio_encoder
    say("Loading the networks. Their weights are downloaded the first time.")
    if settings.dask_scheduler:
        with connect(settings) as cluster:
            yield ClusterDecoder(cluster, settings, audio_encoder)
    else:
        ingester = Ingester(settings)
        ingester.load_audio_encoder(audio_encoder)
        if plan.pictures():
            ingester.load_picture_networks()
        yield ingester

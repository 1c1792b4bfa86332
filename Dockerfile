# One image for the MovieLights service, the Prefect server and Dask, so that their versions agree.
# It needs no CUDA base: torch brings its own libraries, and the host's driver is mounted in.
FROM python:3.15-slim

COPY . /source
RUN pip install --no-cache-dir "/source[dask]" \
    && useradd --create-home --uid 1000 movielights \
    && install --directory --owner movielights /store /weights /overlay

USER movielights
WORKDIR /home/movielights
ENV XDG_CACHE_HOME=/weights \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility,video \
    PYTHONUNBUFFERED=1
CMD ["movielights", "--help"]

"""From a video file to its shots, embeddings, fingerprints and thumbnails."""

"""Reading video files: PyAV looks at them, and ffmpeg decodes them as a stream."""

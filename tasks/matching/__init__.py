"""Finding where each shot of a trailer lies in its film, or why it does not."""

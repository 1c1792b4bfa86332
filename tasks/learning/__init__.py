"""Training, comparing and evaluating models, for highlights and tags alike."""

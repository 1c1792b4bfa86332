"""The pipeline's steps, and working out which have work to do."""

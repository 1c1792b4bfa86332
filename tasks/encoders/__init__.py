"""The pretrained networks and their weights, rearranged to run fast."""

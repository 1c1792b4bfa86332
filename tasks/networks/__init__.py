"""The pretrained networks, rearranged to run fast with their published weights."""

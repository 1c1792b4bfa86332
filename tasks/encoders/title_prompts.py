"""A logistic regression on CLIP's logits for some prompts, which tells titles and credits from signs and footage.

`benchmarks/titles.py --fit` fits it, to synthetic text over real frames. The prompts are the most useful of 38.
"""

TITLE_WEIGHTS = {
    "the end credits of a movie, a list of names": 0.29,
    "a movie title over a scene": 0.28,
    "a title screen": 0.48,
    "text overlaid on a photo": 0.32,
    "directed by": 0.31,
    "a movie poster with its title": 0.37,
    "a movie scene with subtitles": 0.29,  # real subtitles are cropped off first
    "a still from a movie": -0.28,
    "a scene from an animated film": -0.31,
    "a photo of a person": -0.25,
    "a photo of the sky": -0.24,
    "a street sign in a movie scene": -0.36,
    "a photo of a signboard": -0.34,
    "a picture with no text": -0.23,
}
TITLE_BIAS = -10.03

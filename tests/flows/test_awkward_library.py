"""Awkward files and folders, through a whole build."""

import shutil

import pytest
from helpers import Site

from benchmarks.harness import ffmpeg

HDR = "setparams=color_trc=bt709:color_primaries=bt709:colorspace=bt709,zscale=t=smpte2084:p=bt2020:m=2020_ncl:npl=203"
COPIES = {
    "broadcast.ts": "-vf fps=50,scale=360:288,interlace -flags +ilme+ildct -q:v 3 -c:a ac3 -ac 6 -output_ts_offset 900",
    "-50%: [диск].mkv": f"-vf {HDR},format=yuv420p10le,fps=60 -preset ultrafast -crf 15",
}
SHOTS = "select end_s, in_trailer, label from labels join shots using (video_id, shot) join videos using (video_id)"


def test_awkward_copies_get_the_clean_copys_labels(site):
    for name, options in COPIES.items():
        path = site.library / "C" / f"C - {name}"
        ffmpeg("-i", site.library / "C/C.mp4", "-threads", 1, *options.split(), f"file:{path}")
    site.build()
    clean = site.sql(f"{SHOTS} where path like '%/C.mp4' order by shot")
    assert {label for *_, label in clean} == {0, 1}
    for name in COPIES:
        shots = site.sql(f"{SHOTS} where ends_with(path, '{name}') order by shot")
        assert [shot[0] for shot in shots] == pytest.approx([shot[0] for shot in clean], abs=1 / 24 + 1e-3)
        assert [shot[1:] for shot in shots] == [shot[1:] for shot in clean]


def test_a_series_is_one_film_whose_trailer_labels_several_episodes(site):
    (season := site.library / "Show/Season 01").mkdir(parents=True)
    clips = [site.library / title / "trailers/trailer.mp4" for title in "BC"]
    ffmpeg("-i", clips[0], "-i", clips[1], "-filter_complex", "concat", "-an", season.parent / "trailer.mp4")
    for episode, title in enumerate("BC", 1):
        (site.library / title / f"{title}.mp4").rename(season / f"S01E0{episode}.mp4")
        shutil.rmtree(site.library / title)
    site.build()
    counts = "count(distinct video_id), count(distinct film_id)"
    assert site.sql(f"select {counts} from labels join videos using (video_id) where title = 'Show'") == [(2, 1)]


def test_the_choice_of_sound_is_recorded_and_a_setting_overrides_it(built, tmp_path):
    (site := Site(tmp_path)).library.mkdir()
    inputs = ["-t", 1, "-i", built.library / "A/A.mp4", "-f", "lavfi", "-i", "anullsrc=d=1", "-map", 1, "-map", 0]
    ffmpeg(*inputs, "-disposition:a:0", "comment", site.library / "Film.mkv")
    heard = "select audio_track, max(loudness_db) > -60 from videos join audio_features using (video_id) group by 1"
    site.build(audio_encoder="logmel")
    assert site.sql(heard) == [(1, True)]
    site.set("[audio_tracks]\nFilm = 0")
    site.build(yes=True)
    assert site.sql(heard) == [(0, False)]

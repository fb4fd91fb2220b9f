import imageio_ffmpeg
import numpy as np
import pygame
import pytest
from PIL import Image

from crosslight.agents import Policy
from crosslight.cli import main
from crosslight.experiments.evaluation import evaluate
from crosslight.experiments.recording import camera_pictures
from crosslight.experiments.watching import recordings
from crosslight.reports.playback.window import Player
from crosslight.scene.scene import pixels

SIZE = (1000, 600)


def player(controllers=("fixed", "actuated"), **settings):
    return Player(recordings([], controllers, **{"episode_seconds": 300} | settings), SIZE)


def press(player, key, text="", frames=30):
    player.handle(pygame.Event(pygame.KEYDOWN, key=key, unicode=text, mod=0))
    for _ in range(frames):
        player.tick(0)


def picture(player):
    surface = pygame.Surface(player.size)
    player.draw(surface)
    return pixels(surface)


def test_what_is_watched_is_an_episode_of_the_evaluation(tiny_run):
    settings = {"seed": 3, "episode_seconds": 300}
    table = evaluate(tiny_run, ["actuated-tuned"], ["bursts"], episodes=3, progress_bar=False, **settings).table
    watched = recordings([tiny_run], None, "bursts", episode=2, **settings)
    assert [each.at(10**6).delay_mean for each in watched] == table.query("episode == 2")["delay_mean"].tolist()
    assert [each.at(50).decision.values is not None for each in watched] == [True, False]


def test_a_recording_keeps_what_the_cameras_saw():
    seen = []
    spy = Policy(lambda observation: seen.append(observation) or 0, "camera")
    pictures = camera_pictures(recordings([], [spy], "heavy")[0].at(41).decision)
    assert pictures.any()
    assert np.array_equal(pictures[1].transpose(2, 0, 1), seen[20]["camera_2"])


def test_pause_step_speed_and_seek():
    shown = player()
    shown.tick(0), shown.tick(0.05)
    assert shown.time == pytest.approx(0.2)
    press(shown, pygame.K_UP), shown.tick(0.05)
    assert shown.time == pytest.approx(0.6)
    press(shown, pygame.K_PERIOD), shown.tick(0.05)
    assert (shown.time, shown.paused) == (1, True)
    early = picture(shown)
    press(shown, pygame.K_RIGHT)
    assert shown.time == 11
    shown.handle(pygame.Event(pygame.MOUSEBUTTONDOWN, button=1, pos=shown.board.bar.center))
    press(shown, pygame.K_COMMA)
    assert shown.time == 149
    press(shown, pygame.K_END)
    assert all(each.ended for each in shown.recordings)
    assert shown.time == max(len(each.seconds) for each in shown.recordings) > 300
    assert not np.array_equal(picture(shown), early)
    press(shown, pygame.K_HOME), press(shown, pygame.K_PERIOD)
    assert np.array_equal(picture(shown)[:500], early[:500])


def test_a_person_takes_over_where_the_first_controller_was_and_gets_a_score():
    shown = player()
    shown.seek(200), press(shown, pygame.K_SPACE)
    shown.seek(40), shown.tick(0)
    press(shown, pygame.K_1, "1")
    you, fixed, actuated = shown.recordings
    assert you.name == "you"
    assert you.at(40).delay_mean == fixed.at(40).delay_mean
    assert (you.at(41).phase, fixed.at(41).phase) == (0, 1)
    shown.seek(120), press(shown, pygame.K_0)
    own, reference = you.at(120).delay_mean, actuated.at(120).delay_mean
    assert f"you: mean delay {own:.1f} s, score {own / reference:.2f}" in shown.summary()
    shown.seek(60), shown.tick(0), press(shown, pygame.K_2, "2")  # a second try undoes the first
    assert (you.at(60).phase, you.at(61).phase, len(shown.recordings)) == (0, 1, 3)


@pytest.mark.parametrize("controllers", [["sotl"], ["human", "fixed", "greedy", "sotl"]])
@pytest.mark.parametrize("demand", ["no-traffic", "oversaturated"])
def test_any_window_size_and_zoom_draws(controllers, demand):
    shown = player(controllers, demand=demand)
    shown.handle(pygame.Event(pygame.WINDOWSIZECHANGED, x=640, y=420))
    for key in [pygame.K_END, *[pygame.K_MINUS] * 8, *[pygame.K_PLUS] * 12]:
        press(shown, key)
        assert len(np.unique(picture(shown)[100:200, :150])) > 3


def play(*arguments):
    return main(["play", "--controllers", "fixed,sotl", "--quiet", *map(str, arguments)])


def test_out_writes_png_gif_and_mp4(tmp_path):
    assert play("--out", tmp_path / "still.PNG", "--start", 32) == 0
    for name in ("clip.gif", "-clip.mp4"):
        assert play("--out", tmp_path / name, "--start", 30, "--seconds", 4) == 0
    still, clip = np.array(Image.open(tmp_path / "still.PNG")), Image.open(tmp_path / "clip.gif")
    assert clip.n_frames == 20
    reader = imageio_ffmpeg.read_frames(str(tmp_path / "-clip.mp4"))
    width, height = next(reader)["size"]
    video = np.array([np.frombuffer(frame, np.uint8).reshape(height, width, 3) for frame in reader])
    assert len(video) == 30
    assert np.abs(video[:, :500] - still[:500].astype(np.int16)).mean(axis=(1, 2, 3)).argmin() == 15
    assert sorted(path.name for path in tmp_path.iterdir()) == ["-clip.mp4", "clip.gif", "still.PNG"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--out mine.gif", "already exists"),
        ("--out a.avi", ".gif, .mp4, .png"),
        ("--out a.gif --seconds 3000", "2,000 frames"),
        ("--out a.gif --speed 0", "speed"),
        ("--out a.png --start 9999", "start"),
        ("--out a.gif --controllers human", "needs the window"),
        ("--out a.gif --controllers greedy,webster,actuated", "1 to 4"),
    ],
)
def test_bad_input_writes_nothing(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.gif").write_text("mine")
    assert play(*arguments.split()) == 2
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]

"""Drawn shapes, and users' folders of images."""

import random
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import write

from refgame import InputError
from refgame.datasets.drawing import draw
from refgame.datasets.images import read_picture
from refgame.datasets.load import load_pictured_task, load_task


def save(path, colour, size=(20, 20), mode="RGB"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.new(mode, size, colour).save(path)


def test_every_item_of_shapes_looks_different_and_is_jittered():
    task = load_task("shapes")
    items = task.practice + task.heldout
    assert len({draw(item, random.Random(0), 32).tobytes() for item in items}) == 1280
    assert len({draw(items[0], random.Random(seed), 32).tobytes() for seed in range(5)}) == 5


def test_a_drawing_has_its_colour_and_its_size():
    def circle(size):
        return draw({"size": size, "colour": "blue", "shape": "circle", "pattern": "solid"}, random.Random(0), 64)

    assert circle("large")[32, 32].argmax() == 2
    assert (circle("large")[..., 0] < 128).mean() == pytest.approx(np.pi * 0.43**2, rel=0.2)
    assert (circle("tiny")[..., 0] < 128).mean() == pytest.approx(np.pi * 0.22**2, rel=0.25)


def test_subfolders_are_labels_and_some_pictures_of_each_are_held_out():
    for shade in range(8):
        save(f"pets/cat/{shade}.PNG", (shade, 0, 0))
        save(f"pets/dog/more/{shade}.bmp", (0, 0, 200 + shade))
    save("pets/cat/copy.png", (0, 0, 0))
    write("pets/cat/.DS_Store", "")
    write("pets/dog/notes.txt", "")
    notes = []
    task, pictures = load_pictured_task("pets", note=notes.append)
    assert task.practice == ({"label": "cat"}, {"label": "dog"})
    assert pictures.items.tolist() == [0] * 8 + [1] * 8
    assert (pictures.pixels[:, 16, 16, 2] >= 200).tolist() == [False] * 8 + [True] * 8
    assert np.bincount(pictures.items[pictures.heldout]).tolist() == [2, 2]
    assert "passed over 1 files" in notes[0]


def test_a_table_gives_fields_and_pictures_follow_their_items():
    rows = ["File;red;blue"]
    for red in range(4):
        for blue in range(4):
            save(f"set/img/{red}{blue}.png", (red, 0, blue))
            rows.append(f"img\\{red}{blue}.png;{red};{blue}")
    write("set/labels.csv", "\n".join(rows))
    task, pictures = load_pictured_task("set")
    shown = [(task.practice + task.heldout)[number] for number in pictures.items]
    assert shown == [{"red": str(red), "blue": str(blue)} for red, _, blue in pictures.pixels[:, 16, 16]]
    assert pictures.heldout.tolist() == [item in task.heldout for item in shown]
    assert len(task.heldout) == 4


@pytest.mark.parametrize(
    ("mode", "colour", "expected"),
    [
        ("RGBA", (9, 9, 9, 0), [255] * 3),
        ("L", 100, [100] * 3),
        ("I;16", 0x6400, [100] * 3),
        ("RGB", "red", [255, 0, 0]),
    ],
)
def test_any_picture_becomes_a_padded_rgb_square(mode, colour, expected):
    save("p.png", colour, (80, 40), mode)
    pixels = read_picture(Path("p.png"), 32)
    assert (pixels.shape, pixels[16, 16].tolist(), pixels[0, 16].tolist()) == ((32, 32, 3), expected, [255] * 3)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a/1.png": "junk", "b/1.png": "junk"}, "Cannot read .* as a picture"),
        ({"notes.txt": ""}, "give each label a subfolder"),
        ({"t.csv": "file,kind\ngone.png,a"}, "line 2: there is no picture 'gone.png'"),
        ({"t.csv": "file,kind\n../outside.png,a"}, "line 2: there is no picture"),
        ({"t.csv": "name,kind\nx,a"}, "one column of file names"),
    ],
)
def test_a_faulty_folder_is_refused(files, words):
    save("outside.png", "red")
    for name, text in files.items():
        Path("set", name).parent.mkdir(parents=True, exist_ok=True)
        write(f"set/{name}", text)
    with pytest.raises(InputError, match=words):
        load_pictured_task("set")


def test_only_shapes_can_be_drawn():
    with pytest.raises(InputError, match="has no pictures"):
        load_pictured_task("attributes:2x5")

import json
import struct
import zlib
from pathlib import PureWindowsPath

import numpy as np
import pytest
from helpers import box, draw_page
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO

from comicpage import Box, KomawariError, Page
from comicpage.datasets.labelled import read_labelled
from comicpage.formats.coco import to_coco
from comicpage.formats.reading import read_label_file
from comicpage.io.files import replacing, write_json
from comicpage.io.images import list_images, read_rgb
from comicpage.io.names import from_common_folder

GREY = draw_page().convert("L").resize((80, 114))


def turned(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    GREY.transpose(Image.Transpose.ROTATE_90).save(path, "PNG", exif=exif)


def ink_on_glass(path):
    Image.merge("LA", [Image.new("L", GREY.size), GREY.point(lambda level: 255 - level)]).save(path, "PNG")


SAVERS = {
    "grey": lambda path: GREY.save(path, "PNG"),
    "palette": lambda path: GREY.convert("P").save(path, "GIF"),
    "cmyk": lambda path: GREY.convert("CMYK").save(path, "TIFF"),
    "16-bit": lambda path: Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257).save(path, "PNG"),
    "float": lambda path: Image.fromarray(np.asarray(GREY, np.float32) / 255).save(path, "TIFF"),
    "exif": turned,
    "transparent": ink_on_glass,
}


@pytest.mark.parametrize("way", SAVERS)
def test_every_way_of_saving_gives_the_same_pixels(way, tmp_path):
    SAVERS[way](tmp_path / "page.JPG")
    with Image.open(tmp_path / "page.JPG") as image:
        for source in (tmp_path / "page.JPG", image):
            assert np.array_equal(read_rgb(source), np.asarray(GREY.convert("RGB")))


def test_arrays():
    levels = np.asarray(GREY)
    for array in (levels, levels[..., None], levels / 255, np.asarray(GREY.convert("RGBA"))):
        assert np.array_equal(read_rgb(array), np.asarray(GREY.convert("RGB")))
    with pytest.raises(KomawariError, match="height, width"):
        read_rgb(np.zeros((3, 50, 50), np.uint8))


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    GREY.save(tmp_path / "huge.png")
    content = bytearray((tmp_path / "huge.png").read_bytes())
    content[16:24] = struct.pack(">II", 20_000, 20_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "huge.png").write_bytes(content)
    with pytest.raises(KomawariError, match=r"huge\.png.*178 megapixels"):
        read_rgb(tmp_path / "huge.png")


def test_folders_are_listed_in_natural_order_without_strays(tmp_path):
    wanted = ["Ch 6/2.PNG", "Ch 6/2a.png", "Ch 6/10.jpg", "Ch 6 (2)/1.png", "ch 10/1.webp"]
    for name in [*wanted, "Ch 6/._2.PNG", "__MACOSX/1.png", ".cache/1.png", "Thumbs.db"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list_images(tmp_path) == [tmp_path / name for name in wanted]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "results.json"
    path.write_text("old")
    with pytest.raises(KomawariError, match="No space"), replacing(path) as scratch:
        scratch.write_text("half")
        raise OSError(28, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


bounds = st.tuples(*[st.integers(0, 400)] * 2, *[st.integers(401, 800)] * 2)
boxes = st.builds(
    Box, st.sampled_from(["text", "face", "body"]), bounds, st.just(0.5), st.none() | st.text(), st.none() | st.text()
)


@pytest.mark.slow
@given(
    st.lists(bounds, max_size=5),
    st.lists(boxes, max_size=5),
    st.lists(bounds, max_size=2),
    st.sampled_from(["ltr", "rtl"]),
)
def test_coco_round_trip(tmp_path_factory, frames, boxes, ignore, direction):
    page = Page(800, 900, [box(*b) for b in frames], boxes, direction, "巻/1.png", ("frame", "text"), ignore)
    path = tmp_path_factory.mktemp("coco") / "labels.json"
    coco = to_coco([page])
    coco["annotations"][: len(frames)] = coco["annotations"][: len(frames)][::-1]  # `order` must carry the order
    write_json(path, coco)
    (again,) = read_label_file(path).pages
    assert [frame.bounds for frame in again.frames] == frames
    assert vars(again) | {"frames": None} == vars(page) | {"frames": None}


@pytest.mark.slow
def test_pycocotools_reads_generated_labels(pages):
    coco = COCO(pages / "shard-00000" / "annotations.json")
    frames = coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds(catNms=["frame"])))
    assert len(frames) > 5
    for frame in frames:
        assert coco.annToMask(frame).sum() == pytest.approx(frame["area"], rel=0.05)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_another_tools_coco(tmp_path, encoding):
    coco = {
        "images": [{"id": 7, "file_name": "a\\b.png", "width": 50, "height": 60}],
        "categories": [{"id": 9, "name": "Frame"}, {"id": 1, "name": "balloon"}],
        "annotations": [{"image_id": 7, "category_id": c, "bbox": [1, 2, 30, 40], "segmentation": []} for c in (9, 1)],
    }
    (tmp_path / "labels.json").write_text(json.dumps(coco), encoding=encoding)
    (page,) = read_label_file(tmp_path / "labels.json").pages
    assert (page.name, page.labelled, [f.bounds for f in page.frames]) == ("a/b.png", ("frame",), [(1, 2, 31, 42)])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "not valid JSON"),
        ("[]", "holds no pages"),
        ('{"info": {"format_version": 99}}', "format version 99"),
        ('{"info": {"format_version": "1"}}', "must be a whole number, not '1'"),
        (json.dumps(to_coco([Page(9, 9, name="../secret.png")])), "which is not in"),
    ],
)
def test_bad_labels_are_named(tmp_path, content, cause):
    (tmp_path / "images").mkdir()
    (tmp_path / "secret.png").touch()
    (tmp_path / "annotations.json").write_text(content)
    with pytest.raises(KomawariError, match=f"annotations.json.*{cause}"):
        read_labelled(tmp_path)


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["C:/a/b", "D:/a/b", "//nas/comics/b"], ["C/a/b", "D/a/b", "nas/comics/b"]),
        (["C:/a/b", "c:/A/c/d", "C:/a"], ["b", "c/d", "."]),
    ],
)
def test_names_start_from_the_common_folder_or_else_the_drive(paths, names):
    assert list(map(str, from_common_folder(list(map(PureWindowsPath, paths))))) == names

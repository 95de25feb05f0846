"""Tables of credits, as spreadsheets and people save them."""

from unicodedata import normalize

import pytest

from comicpage import KomawariError
from procgen.credits import read_credits

PLAIN = 'file,author,licence\nhill.jpg,Zoë,CC0\nnew/Été.png,"Bo, Li",CC BY\n'
WANTED = {"art/hill.jpg": ("Zoë", "CC0"), "art/new/Été.png": ("Bo, Li", "CC BY")}


@pytest.fixture
def credited(tmp_path):
    (tmp_path / "scenes" / "new").mkdir(parents=True)
    for name in ("hill.jpg", "new/Été.png"):
        (tmp_path / "scenes" / name).touch()

    def read(text, encoding="utf-8", name="scenes/credits.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return {key: (row["author"], row["licence"]) for key, row in read_credits({"art": tmp_path / "scenes"}).items()}

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace("\n", "\r"),
        "sep=;\r\nFile;Author;Licence\r\nhill.jpg;Zoë;CC0\r\nnew\\Été.png;Bo, Li;CC BY\r\n",
        "Credits, by file and author,,\n,,\n" + PLAIN + ",,\n",
        'author\t"FILE"\tlicence\t\nZoë\t./HILL.JPG\tCC0\t\nBo, Li\tC:\\me\\Scenes\\new\\été.png\tCC BY\t\n',
        'licence, author, file \nCC0, Zoë, scenes/hill.jpg\nCC BY, "Bo, Li", ' + normalize("NFD", "new/Été.png"),
    ],
)
def test_every_form_gives_the_same_credits(credited, text, encoding):
    assert credited(text, encoding) == WANTED


def test_the_table_above_names_files_by_their_folder(credited):
    table = "file,author,licence\nscenes/hill.jpg,Zoë,CC0\nnew/Été.png,Not,ours\nold/scenes/new/Été.png,Nor,this\n"
    assert credited(table, name="Credits.CSV") == {"art/hill.jpg": ("Zoë", "CC0")}
    assert credited("month,sum\n1,2\n", name="Credits.CSV") == {}


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        (PLAIN, "cp1252", "is not UTF-8"),
        (PLAIN.replace("file", "image"), "utf-8", "no column called file"),
        (PLAIN.replace('Li"', "Li"), "utf-8", "line 3: not valid CSV"),
        ("file,author\nhill,Zoë\n", "utf-8", "names no file of its folder; the first that it names is hill"),
    ],
)
def test_a_table_that_would_credit_nobody_or_wrongly_is_refused(credited, text, encoding, cause):
    with pytest.raises(KomawariError, match=cause):
        credited(text, encoding)

"""The command line. Each command imports what it needs when it runs, so that start-up stays short.

Nothing heavy is imported before `main` is there to catch Ctrl-C.
"""

import argparse
import io
import os
import pkgutil
import re
import sys
from pathlib import Path
from typing import NoReturn

HYDRA_COMMANDS = {
    "index": "embed a folder of art with CLIP",
    "generate": "write labelled synthetic pages",
    "train": "train a model on labelled pages",
    "bench": "score models and baselines on labelled pages",
}
HANDLERS = {
    "demo": "komawari.cli.demo:demo",
    "sheet": "komawari.cli.sheet:sheet",
    "detect": "komawari.cli.detect:detect",
    "library": "komawari.cli.library:library",
    "query": "komawari.cli.detect:query",
    "convert": "komawari.cli.convert:convert",
    "serve": "komawari.web.server:serve",
    "export": "komawari.cli.export:export",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see --help\n")


def _share(text: str) -> float:
    if not 0 <= (value := float(text)) <= 1:
        raise argparse.ArgumentTypeError("must be from 0 to 1")
    return value


def _screen(text: str) -> object:
    from comicpage.devices import device_of
    from comicpage.errors import KomawariError

    try:
        return device_of(text)
    except KomawariError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def _names(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def _parser() -> argparse.ArgumentParser:
    from comicpage.devices import DEVICES
    from comicpage.formats.registry import WRITABLE

    parser = _Parser(prog="komawari", description="Find the frames of comic pages.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    model = _Parser(add_help=False)
    model.add_argument("--model", metavar="NAME|PATH", help="fast (the default), sam, ssd, or a checkpoint")
    direction = _Parser(add_help=False)
    direction.add_argument(
        "--direction",
        choices=("ltr", "rtl"),
        type=str.lower,
        help="rtl for manga; default: what the book says or its lettering shows, or else ltr",
    )
    reading = _Parser(add_help=False, parents=[model, direction])
    reading.add_argument(
        "--strip",
        action=argparse.BooleanOptionalAction,
        help="whether the images are the slices of a webtoon; default: their seams tell",
    )
    reading.add_argument("--order", choices=("rows", "columns"), default="rows", help="columns for four-panel manga")
    reading.add_argument("--detector", metavar="NAME|PATH", help="what finds text, faces and bodies; default: fast")
    finding = _Parser(add_help=False, parents=[reading])
    finding.add_argument("--categories", type=_names, metavar="LIST", help="any of frame,text,face,body")
    finding.add_argument("--min-score", type=_share, metavar="SCORE", help="default: the model's own cut")
    finding.add_argument("--read-text", action="store_true", help="find texts and read them; needs the ocr extra")
    finding.add_argument("--recogniser", type=Path, metavar="FILE", help="read texts with another RapidOCR recogniser")
    force = _Parser(add_help=False)
    force.add_argument("--force", action="store_true", help="replace an output that is not as Komawari wrote it")
    classes = _Parser(add_help=False)
    classes.add_argument("--classes", metavar="THEIRS=OURS,...", help="OURS is frame, text, face, body or none")
    writing = _Parser(add_help=False, parents=[force])
    formats = "; ".join(f"{row.name} (no {row.loses})" if row.loses else row.name for row in WRITABLE.values())
    formats += ". Default: json"
    writing.add_argument("--format", choices=WRITABLE, type=str.lower, metavar="NAME", help=formats)
    writing.add_argument(
        "--screen",
        type=_screen,
        metavar="WxH|DEVICE",
        help=f"fit views to a screen; a book gets one a page. Devices: {', '.join(DEVICES)}",
    )
    writing.add_argument("--language", metavar="TAG", help="of an EPUB, such as en or ja; default: the book's own")
    writing.add_argument("--join", action="store_true", help="make one CBZ, EPUB or PDF of several books")
    writing.add_argument("--overlay", type=Path, metavar="DIR", help="also draw the frames on each page")
    writing.add_argument("--crops", type=Path, metavar="DIR", help="also write each frame as an image")
    writing.add_argument("--grow", action="store_true", help="let a crop take in the balloons that overhang it")

    output = _Parser(add_help=False, parents=[writing])
    output.add_argument(
        "-o", "--output", type=Path, metavar="PATH", help="its suffix may choose the format; default: standard output"
    )

    demo = commands.add_parser("demo", parents=[finding, force], help="find frames on sample pages, and draw them")
    demo.add_argument("inputs", nargs="*", type=Path, metavar="PAGE", help="your own pages, in place of generated ones")
    demo.add_argument("-o", "--output", type=Path, default=Path("demo"), metavar="DIR", help="default: demo")

    detect = commands.add_parser("detect", parents=[finding, output], help="find every frame, in reading order")
    detect.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="images, folders, archives, PDF or EPUB")
    detect.add_argument("--labels", type=Path, metavar="DIR", help="take these corrections in place of detections")

    library = commands.add_parser("library", parents=[finding, writing], help="detect in every book under a folder")
    library.add_argument("books", type=Path, metavar="IN", help="a folder of archives, PDFs and folders of images")
    out = library.add_argument("out", type=Path, metavar="OUT", help="gets a result for each book, in the same tree")
    out.required = False  # with nargs="?", Python 3.11 would refuse a flag between IN and OUT
    sidecars = " or ".join(row.name for row in WRITABLE.values() if row.sidecar)
    library.add_argument(
        "--beside", action="store_true", help=f"put each {sidecars} file beside its book; OUT is then optional"
    )
    library.add_argument("--workers", type=int, metavar="N", help="processes; default: one for each usable core")
    library.add_argument(
        "--engine",
        choices=("local", "ray"),
        default="local",
        help="ray uses the cluster at $RAY_ADDRESS, if that is set",
    )

    convert = commands.add_parser(
        "convert", parents=[direction, classes, output], help="write labels in another format"
    )
    convert.add_argument("labels", type=Path, metavar="LABELS", help="a file of labels, a data set, or a CBZ with ACBF")
    convert.add_argument("--images", type=Path, metavar="BOOK", help="the pages, unless they lie with the labels")

    serve = commands.add_parser("serve", parents=[reading], help="read and correct a book in a browser; or an HTTP API")
    serve.add_argument(
        "book", nargs="?", type=Path, metavar="BOOK", help="an image, folder, archive, PDF or EPUB; none for the API"
    )
    serve.add_argument("--labels", type=Path, metavar="DIR", help="where corrections are kept; default: BOOK.labels")
    serve.add_argument("--port", type=int, help="default: 8765, or any free one if that is taken")
    serve.add_argument("--host", default="127.0.0.1", help="0.0.0.0 to read on a phone; the address then has a token")

    serve.add_argument(
        "--allow-host",
        type=_names,
        action="extend",
        default=[],
        metavar="NAME,...",
        help="further names of this server",
    )
    serve.add_argument(
        "--allow-origin",
        type=_names,
        action="extend",
        default=[],
        metavar="URL,...",
        help="sites whose pages may call it, such as http://localhost:3000",
    )

    query = commands.add_parser("query", parents=[model], help="print the frame under each point")
    query.add_argument("image", type=Path, metavar="IMAGE")
    query.add_argument("points", nargs=argparse.ONE_OR_MORE, metavar="X,Y", help="in pixels from the top left")

    sheet = commands.add_parser("sheet", parents=[classes, force], help="draw a contact sheet of labelled pages")
    sheet.add_argument("data", type=Path, metavar="DIR")
    sheet.add_argument(
        "-o", "--output", type=Path, default=Path("sheet.jpg"), metavar="FILE", help="default: sheet.jpg"
    )
    sheet.add_argument("--count", type=int, default=24, help="default: 24")
    sheet.add_argument("--plain", action="store_true", help="leave the labels off")

    export = commands.add_parser("export", parents=[model, force], help="write a model as ONNX, to run without torch")
    export.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")

    for name, purpose in HYDRA_COMMANDS.items():
        commands.add_parser(name, help=f"{purpose} (takes OPTION=VALUE)")
    return parser


def _run(arguments: list[str]) -> int:
    if arguments and arguments[0] in HYDRA_COMMANDS:
        from komawari.jobs.dispatch import run_job

        return run_job(arguments[0], arguments[1:])
    if arguments[:1] == ["query"]:  # argparse would take -5,10 for a flag, and it is a point off the page
        arguments = [re.sub(r"^(?=-[\d.].*,)", " ", argument) for argument in arguments]
    options = _parser().parse_args(arguments)
    return pkgutil.resolve_name(HANDLERS[options.command])(options)


def _reporting(arguments: list[str]) -> int:
    from comicpage.errors import KomawariError, first_line

    try:
        return _run(arguments)
    except KomawariError as error:
        print(f"komawari: {error}", file=sys.stderr)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again as it exits
    except OSError as error:
        print(f"komawari: {error.filename or 'error'}: {first_line(error)}", file=sys.stderr)
    return 1


def _is_interrupt(error: BaseException | None) -> bool:
    """Ctrl-C inside a compiled module's import, or a class's creation, comes out as the cause of another error."""
    return bool(error and (isinstance(error, KeyboardInterrupt) or _is_interrupt(error.__cause__ or error.__context__)))


def main(arguments: list[str] | None = None) -> int:
    """Run a command, by default the one in `sys.argv`. Returns 0, 1 if anything failed, or 130 after Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may have letters that the console's code page lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _reporting(sys.argv[1:] if arguments is None else arguments)
    except (KeyboardInterrupt, Exception) as error:
        if _is_interrupt(error):
            sys.unraisablehook = lambda _: None  # a ZipFile that was stopped in mid-write complains as it is collected
            return 130
        raise

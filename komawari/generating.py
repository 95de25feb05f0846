"""Joins the generator to its art, its index and its output folder."""

import hashlib
from contextlib import suppress
from dataclasses import asdict, fields, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from comicpage.errors import KomawariError, require
from comicpage.extras import missing_extra
from comicpage.formats.coco import to_coco
from comicpage.io.files import read_json
from comicpage.runtime.engines import ENGINES, Workers
from comicpage.runtime.progress import notify
from komawari.index.picker import NeighbourPicker
from komawari.index.store import NeighbourTable
from komawari.jobs.options import GenerateOptions, PageOptions
from komawari.jobs.overrides import compose
from procgen.art import ArtPicker, RandomPicker, load_scene, names_in
from procgen.art_labels import ArtLabels, read_art_labels
from procgen.card import Part, write_card
from procgen.credits import Credit, read_credits
from procgen.encoding import PageEncoder
from procgen.figures.characters import CharacterPool
from procgen.generator import Generator
from procgen.lettering.typesetting import TextSource
from procgen.panels import PanelPool
from procgen.shards import SHARD_FORMATS, generator_version, holding_run, shards_of, write_shards
from procgen.tally import Tally

PARTS = "parts"
PART_SEEDS = 2**32  # apart, so that no two parts have the same layouts, nor do those of sets with nearby seeds


def load_generator(*overrides: str) -> Generator:
    """The page generator that `komawari generate` would use with these options. It needs no torch.

    Args:
        overrides: Hydra overrides, as on the command line, such as "style=manga", "seed=1" or "art=my/scenes".

    Returns:
        A generator whose `page(number)` gives an RGB array (height, width, 3) of uint8, and its `Page` in pixels.

    Example:
        >>> pixels, page = load_generator("style=manga", "seed=1").page(0)
    """
    return build_generator(compose("generate", ["out=unused", *overrides]))


def build_generator(options: PageOptions) -> Generator:
    art = _absolute(options.art)
    picker: ArtPicker | None = None
    if options.index:
        table = NeighbourTable.load(Path(options.index))
        art = art or Path(table.art)
        picker = NeighbourPicker(Path(options.index), table, names_in(art, options.split))
    elif art:
        names = names_in(art, options.split)
        if all(load_scene(art / name) is None for name in names):
            raise KomawariError(f"{art}: none of its images can be read")
        picker = RandomPicker(names)
    characters = CharacterPool(_absolute(options.characters), options.split)
    text_source = TextSource(_absolute(options.fonts), _absolute(options.text))
    named = {"art": art, "panels": _absolute(options.panels), "real": _absolute(options.real)}
    folders = {option: folder for option, folder in named.items() if folder}
    panels = PanelPool(named["panels"], named["real"], options.split)
    labels = {source: sample.page for source, sample in panels.samples.items()}
    labels |= _boxed_art(Path(options.people), folders) if options.people else {}
    return Generator(
        options.style, options.seed, folders, picker, characters, text_source, panels, labels, options.reprints
    )


def _boxed_art(people: Path, folders: dict[str, Path]) -> ArtLabels:
    images = {
        f"{option}/{name}": folders[option] / name
        for option in folders.keys() - {"real"}
        for name in names_in(folders[option], "all")
    }
    return read_art_labels(people, images)


def generate(options: GenerateOptions) -> None:
    require(options.engine in ENGINES, f"engine must be {' or '.join(ENGINES)}, not {options.engine}")
    shard_format, out = SHARD_FORMATS[options.format], Path(options.out)
    if shard_format.library and not find_spec(shard_format.library):
        raise missing_extra("shards", f"format={options.format}")
    sets = {name: (part, build_generator(part)) for name, part in _parts_of(options).items()}
    first, generator = sets["train"]
    folders = generator.folders | ({"characters": cut_outs} if (cut_outs := generator.characters.folder) else {})
    for folder in folders.values():
        if out.resolve().is_relative_to(folder):
            raise KomawariError(f"{out}: lies inside {folder}, where its pages would be taken for art")
    credits = read_credits(folders)
    with ENGINES[options.engine](options.workers) as workers:
        if len(sets) == 1:
            _write_set("train", options, generator, workers, credits)
            return
        counts = {name: part.count for name, (part, _) in sets.items()}
        identity = _set_identity(first, generator) | {"split": options.split, PARTS: counts}
        with holding_run(out, identity):
            parts = [_write_set(name, *sets[name], workers, credits) for name in sets]
            write_card(out, parts, identity, credits)


def _parts_of(options: GenerateOptions) -> dict[str, GenerateOptions]:
    """Both held-out parts are made of the works of split=test, so they suit any model that saw only split=train."""
    if not (options.validation_count or options.test_count):
        return {"train": options}
    parts = [
        ("train", options.count, "train"),
        ("validation", options.validation_count, "test-1"),
        ("test", options.test_count, "test-2"),
    ]
    plain = replace(options, validation_count=0, test_count=0)
    return {
        name: replace(plain, out=str(Path(plain.out, name)), count=count, split=split, seed=plain.seed + n * PART_SEEDS)
        for n, (name, count, split) in enumerate(parts)
        if count
    }


def _write_set(
    name: str, options: GenerateOptions, generator: Generator, workers: Workers, credits: dict[str, Credit]
) -> Part:
    out, shard_format = Path(options.out).absolute(), SHARD_FORMATS[options.format]  # workers may start elsewhere
    shards, identity = (
        shards_of(out, options.count, options.shard_size, shard_format),
        _set_identity(options, generator),
    )
    with holding_run(Path(options.out), identity):
        written = write_shards(shards, shard_format, PageEncoder(generator, options.quality), workers)
        part = Part(name, Path(options.out), Tally.sum_of(shard.tally for shard in shards))
        write_card(part.folder, [part], identity, credits)
    notify(f"{options.out}: {options.count} pages, {written} of them new")
    return part


def _set_identity(options: GenerateOptions, generator: Generator) -> dict[str, Any]:
    identity = {"count": options.count, "shard_size": options.shard_size, "format": options.format}
    return identity | identity_of(options, generator) | {"generator": generator_version()}


def part_of(folder: Path, name: str) -> Path | None:
    """The train, validation or test part of a set that was generated in parts, if it has that one."""
    with suppress(KomawariError, LookupError, TypeError):
        if name in read_json(folder / "run.json")["config"][PARTS]:
            return folder / name
    return None


def _absolute(path: str | None) -> Path | None:
    return Path(path).resolve() if path else None


def identity_of(options: PageOptions, generator: Generator) -> dict[str, Any]:
    """The options that decide the pages. Inputs count by what they hold, not by where they lie."""
    values = asdict(options)
    identity = {option.name: values[option.name] for option in fields(PageOptions)}
    art, characters, picker = generator.folders.get("art"), generator.characters, generator.picker
    panels, samples = generator.folders.get("panels"), generator.panels.samples
    contents = {
        "art": art and [(name, (art / name).stat().st_size) for name in names_in(art, options.split)],
        "index": isinstance(picker, NeighbourPicker) and picker.fingerprint(),
        "characters": characters.folder
        and [(n, (characters.folder / n).stat().st_size, characters.faces[n]) for n in characters.names],
        "panels": panels and [(name, (panels / name).stat().st_size) for name in names_in(panels, options.split)],
        "real": samples and to_coco(sample.page for sample in samples.values()),
        "people": options.people
        and to_coco(page for source, page in generator.labels.items() if source not in samples),
        "fonts": [(font.name, font.stat().st_size) for font in generator.text_source.font_files],
        "text": options.text and generator.text_source.lines,
    }
    for key, content in contents.items():
        identity[key] = hashlib.sha256(ascii(content).encode()).hexdigest()[:16] if content else None
    return identity

"""The `cardioid` command, which renders .blend files on the bpy module."""

import argparse
import re
import signal
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import bpy
from tqdm import tqdm

from ..engine import MAX_SAMPLES, Progress, SceneError, Store, check_pixels
from . import register, unregister
from .final_render import describe
from .render_engine import CardioidEngine

FORMATS = {
    ".png": "PNG",
    ".exr": "OPEN_EXR",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
}
SIDES = range(4, 65537)  # pixels, as Blender allows


def _samples(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= MAX_SAMPLES):
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 to {MAX_SAMPLES}")
    return int(text)


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d+\.?\d*|\.\d+", text):
        raise argparse.ArgumentTypeError("expected seconds, 0 or more")
    return float(text)


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)x(\d+)", text)
    if not (match and int(match[1]) in SIDES and int(match[2]) in SIDES):
        raise argparse.ArgumentTypeError(f"expected WIDTHxHEIGHT, each from {SIDES[0]} to {SIDES[-1]}")
    return int(match[1]), int(match[2])


def _frames(text: str) -> range | str:
    match = re.fullmatch(r"(\d{1,6})(?:(?:\.\.|-)(\d{1,6}))?", text)
    if frames := match and range(int(match[1]), int(match[2] or match[1]) + 1):
        return frames
    if text != "all":
        raise argparse.ArgumentTypeError("expected a frame, FIRST..LAST or all")
    return text


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="cardioid", description="A render engine for glass and caustics.")
    render = parser.add_subparsers(dest="command", required=True).add_parser(
        "render", help="render a .blend file"
    )
    render.add_argument("file", type=Path, help="a .blend file, which is never changed")
    render.add_argument(
        "-o", "--output", type=Path, required=True, help=f"{', '.join(FORMATS)}; #### stands for the frame"
    )
    render.add_argument("--samples", type=_samples, help="for each pixel")
    render.add_argument(
        "--time-limit", type=_seconds, metavar="SECONDS", help="of sampling a frame; 0 for none"
    )
    render.add_argument("--size", type=_size, metavar="WIDTHxHEIGHT")
    render.add_argument("--scene", metavar="NAME", help="by default, the active one")
    render.add_argument("--frames", type=_frames, help="N, FIRST..LAST or all; by default, the current frame")
    return parser


def _open_scene(given: argparse.Namespace) -> bpy.types.Scene:
    if given.output.suffix.lower() not in FORMATS:
        raise SceneError(f"The output must end in one of {', '.join(FORMATS)}")
    bpy.ops.wm.open_mainfile(filepath=str(given.file.absolute()), load_ui=False, use_scripts=False)
    scene = bpy.data.scenes.get(given.scene) if given.scene else bpy.context.scene
    if scene is None:
        raise SceneError(f'There is no scene "{given.scene}", only: {", ".join(bpy.data.scenes.keys())}')
    if not scene.camera and not any(item.type == "CAMERA" for item in scene.objects):
        raise SceneError(f'Scene "{scene.name}" has no camera')
    return scene


def _configure(scene: bpy.types.Scene, given: argparse.Namespace) -> None:
    render = scene.render
    render.engine = CardioidEngine.bl_idname
    if bpy.app.version >= (5, 0):
        render.image_settings.media_type = "IMAGE"
    render.image_settings.file_format = FORMATS[given.output.suffix.lower()]
    if given.size:
        check_pixels(*given.size)
        (render.resolution_x, render.resolution_y), render.resolution_percentage = given.size, 100
    if given.time_limit is not None:
        scene.cardioid.time_limit = given.time_limit
    if given.samples:
        scene.cardioid.samples = given.samples
        for layer in scene.view_layers:
            layer.samples = 0


def _frame_path(output: Path, frame: int, is_sequence: bool) -> Path:
    stem = output.stem + "####" * (is_sequence and "#" not in output.stem)
    return output.with_stem(re.sub(r"#+(?=[^#]*$)", lambda run: f"{frame:0{len(run[0])}}", stem)).absolute()


def _render_frame(scene: bpy.types.Scene, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=path.parent).close()  # fail now, not after the render
    shape = f"Frame {scene.frame_current}" + " {percentage:3.0f}%|{bar:20}| {desc}"
    with tqdm(total=1.0, bar_format=shape, disable=None) as bar:

        def show(progress: Progress) -> None:
            bar.set_description_str(describe(progress), refresh=False)
            bar.update(progress.share - bar.n)

        CardioidEngine.watchers[:] = [show]
        bpy.ops.render.render(scene=scene.name)
    result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
    result.save_render(str(path), scene=scene)


def _render(given: argparse.Namespace) -> None:
    scene = _open_scene(given)
    frames = given.frames or [scene.frame_current]
    if frames == "all":
        frames = range(scene.frame_start, scene.frame_end + 1, scene.frame_step)
    _configure(scene, given)
    stores = [Store()] * (len(frames) > 1)
    for frame in frames:
        scene.frame_set(frame)
        CardioidEngine.stores[:] = stores
        _render_frame(scene, _frame_path(given.output, frame, len(frames) > 1))


def main(arguments: Sequence[str] | None = None) -> int:
    given = _parser().parse_args(arguments)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Blender would swallow it, and save the unfinished frame
    register()
    try:
        _render(given)
    except (SceneError, OSError, RuntimeError) as error:  # Blender's operators raise RuntimeError
        print("cardioid:", str(error).removeprefix("Error: ").splitlines()[0], file=sys.stderr)
        return 1
    finally:
        unregister()
    return 0


if __name__ == "__main__":
    sys.exit(main())

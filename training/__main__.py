"""The command that fits the models."""

import time
from pathlib import Path

import click

from stream_seg.errors import StreamSegError
from stream_seg.models import write_model
from training import auto, beats, content, programmes, sections
from training.cache import Cache
from training.material import gather
from training.stage import Job

# In the order in which they are fitted: the section networks hear the beat tracker.
STAGES = {
    "content": content.STAGE,
    "beats": beats.STAGE,
    "sections": sections.STAGE,
    "programmes": programmes.STAGE,
    "auto": auto.STAGE,
}
_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("folders", nargs=-1, required=True, type=_FOLDER)
@click.option("--out", required=True, type=_FOLDER, help="Where the models are written.")
@click.option("--only", multiple=True, type=click.Choice(list(STAGES)), help="Fit only this stage. May be repeated.")
@click.option("--cache", default="build/training", show_default=True, type=_FOLDER, help="Where examples are kept.")
@click.option("--effort", default=1.0, type=click.FloatRange(0.001, 100), help="Scales the examples and the updates.")
@click.option("--seed", default=0, type=click.IntRange(0), help="Another gives other fits to the same examples.")
@click.option("--leave-out", multiple=True, metavar="TEXT", help="Do not fit on files with this in their name.")
def main(
    folders: tuple[Path, ...],
    out: Path,
    only: tuple[str, ...],
    cache: Path,
    effort: float,
    seed: int,
    leave_out: tuple[str, ...],
) -> None:
    """Fit stream-seg's models to the audio and labels in and below FOLDERS. See docs/research/models.md."""
    try:
        job = Job(gather(folders, leave_out), Cache(cache), out, effort, seed)
        wanted = {name: stage for name, stage in STAGES.items() if name in only or not only}
        lacking = {name: stage.needs for name, stage in wanted.items() if not stage.can_fit(job.material)}
        causes = "; ".join(f"{name} needs {needs}" for name, needs in lacking.items())
        if lacking and (only or len(lacking) == len(wanted)):
            raise click.ClickException(causes)
        if lacking:
            print(f"Not fitted: {causes}")
        out.mkdir(parents=True, exist_ok=True)
        for name, stage in wanted.items():
            if name not in lacking:
                start = time.process_time()
                for model in stage.fit(job):
                    write_model(model, out)
                    print(f"{name}: wrote {model.name}, after {time.process_time() - start:.0f} s of CPU", flush=True)
    except (StreamSegError, OSError) as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()

"""`stream-seg demo`"""

import tempfile
from pathlib import Path

import click


@click.command("demo", short_help="Play a short piece through the whole pipeline.")
@click.argument("source", required=False)
@click.option("--fast", is_flag=True, help="Run at full speed.")
@click.option("--json", "as_json", is_flag=True, help="Print each event that the subscriber receives, as it is.")
@click.option("--osc", metavar="HOST:PORT", help="Also send pulses to a lighting desk.")
@click.option("--play", is_flag=True, help="Also sound the piece.")
def command(source: str | None, fast: bool, as_json: bool, osc: str | None, play: bool) -> None:
    """Play a synthesised piece, or SOURCE, and show what an MQTT subscriber receives.

    It needs no sound card and no broker, and ends by itself.
    """
    from stream_seg.cli.run import create_outputs
    from stream_seg.config.load import load_settings
    from stream_seg.demo import piece
    from stream_seg.demo.subscriber import Subscriber
    from stream_seg.pipeline import Pipeline
    from stream_seg.pipeline.process import run_process
    from stream_seg.timecode import clock

    flags = {
        "node": "demo",
        "mqtt": {"broker": "embedded", "embedded_port": 0},
        "journal": {"path": "none"},
        "show": {"osc": osc},
    }
    # Windows cannot delete a file that a thread has not closed yet.
    with tempfile.TemporaryDirectory(prefix="stream-seg-", ignore_cleanup_errors=True) as folder:
        settings = load_settings(None, [source or str(piece.write(Path(folder, "piece.wav")))], flags)
        pipeline = Pipeline(
            settings, lambda hub: [*create_outputs(hub, play=play), Subscriber(hub, as_json=as_json)], fast=fast
        )
        if not source:
            plan = ", ".join(f"{name} at {clock(start)}" for name, start in piece.STARTS.items())
            click.echo(f"The piece: {plan}. Each line below has come through the broker.", err=True)
        run_process(pipeline)

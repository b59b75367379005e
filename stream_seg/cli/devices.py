"""`stream-seg devices`"""

import click

from stream_seg import system
from stream_seg.config.names import DEVICE_PREFIX
from stream_seg.sources.device.lookup import Device, list_inputs, list_playback


def _facts(device: Device) -> str:
    if device.obstacle:
        return device.obstacle
    if device.output:
        kind = "what this computer plays" if device.follows_default else "what plays on this output"
    else:
        kind = f"{device.host}, the default" if device.is_default else device.host
    return f"{device.channels} channel{'s' * (device.channels != 1)}, {device.rate} Hz, {kind}"


@click.command("devices", short_help="List the audio inputs.")
def command() -> None:
    """List the audio inputs and what the computer plays, as `run` takes them. A part of a name is enough there."""
    devices = list_inputs() + list_playback()
    if not devices:
        click.echo("No audio input was found. `stream-seg run` also takes a file, a URL, or - for standard input.")
    names = [system.command_line([DEVICE_PREFIX + device.name]) for device in devices]
    for name, device in zip(names, devices, strict=True):
        click.echo(f"{name:{max(map(len, names))}}  {_facts(device)}")

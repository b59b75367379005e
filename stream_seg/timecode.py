"""Times in a stream or a recording, written for people."""


def clock(seconds: float, decimals: int = 1) -> str:
    """Such as 1:05.2, or 2:01:05.2."""
    ticks_per_second = 10**decimals
    minutes, ticks = divmod(round(max(seconds, 0.0) * ticks_per_second), 60 * ticks_per_second)
    hours, minutes = divmod(minutes, 60)
    lead = f"{hours}:{minutes:02}" if hours else f"{minutes}"
    return f"{lead}:{ticks / ticks_per_second:0{3 + decimals if decimals else 2}.{decimals}f}"

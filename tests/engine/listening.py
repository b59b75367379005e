from stream_seg import Segmenter


def listen(samples, **options):
    segmenter = Segmenter(**options)
    return segmenter.push(samples) + segmenter.finish()


def of(kind, events):
    return [event for event in events if isinstance(event, kind)]


def times(events):
    return [event.time for event in events]

"""A sound card. Capture runs in a child process, because PortAudio can hang for good when its device goes away."""

"""A sound card, or what the computer plays. Capture runs in a child process, since a driver can hang for good."""

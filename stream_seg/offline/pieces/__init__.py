"""The parts of `split_recording`: cutting samples or packets, and naming and tagging what is cut."""

"""The live page, the labelling page, and the server that both use."""

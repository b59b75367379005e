"""One file per kind of input; each yields chunks with its own rate and channels."""

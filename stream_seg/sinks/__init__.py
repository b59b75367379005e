"""One file per kind of output; each has its own bounded queue."""

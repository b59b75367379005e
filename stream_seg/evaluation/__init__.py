"""How good a segmentation is: DS tables, reference metrics, statistics and listeners' consensus."""

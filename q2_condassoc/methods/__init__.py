"""The four tests. Each is a function from inputs, settings and a share of the taxa to a result."""

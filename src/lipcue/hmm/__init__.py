"""Multi-stream mixtures, trees, graphs, training and search."""

"""The trained detector: whether a sentence is faulty, where, how, and the smallest fix."""

"""The Gymnasium env, single and vectorised, and the batch of junctions beneath both."""

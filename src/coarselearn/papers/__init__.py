"""The methods of the two source papers: PLLOG and Q-GP, each with its variant."""

"""What a fitted model has learnt, how well it does on new rows, and which rows to label next."""

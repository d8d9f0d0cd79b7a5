"""What a fit leaves behind, as plain records, and how they are saved."""

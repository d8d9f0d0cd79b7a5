"""Tables of subgroups × classes from group totals, with their bounds and intervals."""
